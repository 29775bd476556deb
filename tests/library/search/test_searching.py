import shutil
from concurrent.futures import ThreadPoolExecutor
from itertools import combinations

import pytest
from PIL import Image

from tests.advice import raises_advised
from tests.footage import scenes, scenes_clip, write_still, write_video
from trocar import InputError, Library, LibraryError, Span, Timeline, UsageError
from trocar.store import index

SCENE_S = 12
SCRIPTS = {"a": [0, 1, 2, 3], "b": [2, 3, 0, 1], "c [2]": [1, 0, 3, 2]}
SCENE_2 = {"query": "a", "start": 26, "end": "0:34"}


def scene_of(hit):
    return SCRIPTS[hit.case][int((hit.start_s + hit.end_s) / 2 // SCENE_S)]


def painter(case):
    return scenes(SCRIPTS[case], scene_s=SCENE_S, seed=list(SCRIPTS).index(case))


@pytest.fixture(scope="module")
def three(make_library, tmp_path_factory):
    folder = tmp_path_factory.mktemp("searching")
    library = make_library(folder / "library")
    for name, script in SCRIPTS.items():
        library.add(write_video(folder / f"{name}.mp4", painter(name), fps=5, duration_s=48))
        spans = (Span(n * SCENE_S, (n + 1) * SCENE_S, f"P{s}") for n, s in enumerate(script))
        library.set_labels(name, Timeline(spans))
    library.set_labels("b", Timeline([Span(14, 30, "Hook")]), track="tools")
    library.set_fields("b", {"surgeon": "Lee"})
    return library


@pytest.fixture
def copy(three, tmp_path):
    return Library(shutil.copytree(three.path, tmp_path / "copy"))


@pytest.fixture(scope="module")
def excerpt(tmp_path_factory):
    """Seconds 19.4 to 29.4 of b, smaller and coarser."""
    paint = scenes(SCRIPTS["b"], scene_s=SCENE_S, seed=1, size=(120, 96))
    file = tmp_path_factory.mktemp("excerpt") / "excerpt.mp4"
    return write_video(file, lambda s: paint(s + 19.4), fps=5, duration_s=10, options={"crf": "28"})


def test_hits_are_distinct_moments_of_other_cases_as_long_as_the_query(three):
    hits = three.search(**SCENE_2)
    assert [(scene_of(hit), hit.phase) for hit in hits[:2]] == [(2, "P2")] * 2
    assert {hit.case for hit in hits} == {"b", "c [2]"}
    assert {hit.end_s - hit.start_s for hit in hits} == {8}
    assert [hit.score for hit in hits] == sorted((hit.score for hit in hits), reverse=True)
    for one, other in combinations(hits, 2):
        assert one.case != other.case or abs(one.start_s - other.start_s) >= 16


def test_with_its_own_case_a_moment_finds_itself_first(three):
    first = three.search(**SCENE_2, same_case=True)[0]
    assert (first.case, first.start_s, first.end_s, first.same_footage) == ("a", 26, 34, True)


@pytest.mark.parametrize(
    ("bounds", "length_s"),
    [({}, 48), ({"start": 5}, 10), ({"end": 4}, 4), ({"start": 45, "end": 99}, 3)],
)
def test_a_missing_or_late_end_is_filled_in(three, bounds, length_s):
    hit = three.search("a", **bounds)[0]
    assert hit.end_s - hit.start_s == length_s


def test_an_excerpt_and_a_still_find_their_source_before_and_after_training(
    copy, excerpt, tmp_path
):
    still = write_still(tmp_path / "still.PNG", painter("c [2]")(30.0))
    for _ in ("stock", "trained"):
        for query, case, start_s in [(excerpt, "b", 19.4), (str(still), "c [2]", 30)]:
            first = copy.search(query)[0]
            assert (first.case, first.same_footage) == (case, True)
            assert first.start_s == pytest.approx(start_s, abs=2)
        assert copy.search(excerpt, start=4, end=9)[0].start_s == pytest.approx(23.4, abs=2)
        copy.train("search", settings={"tune": "off", "members": "1", "updates": "20"})


def test_a_still_from_between_frames_is_looked_for_in_the_recording(library, tmp_path):
    def paint(time_s):  # every kept frame is the same, and one stretch between them is not
        return scenes([0])(0.6 if 6.3 < time_s < 6.7 else 0)

    library.add(recording := write_video(tmp_path / "calm.mp4", paint, fps=10, duration_s=10))
    still = write_still(tmp_path / "still.png", paint(6.5))
    assert library.search(still)[0].start_s == pytest.approx(6.5, abs=0.2)
    recording.unlink()
    assert library.search(still)[0].same_footage


def test_a_source_obeys_the_filters(three, excerpt):
    assert {hit.case for hit in three.search(excerpt, within="a")} == {"a"}
    assert {hit.phase for hit in three.search(excerpt, phases="P1")} == {"P1"}


@pytest.mark.parametrize(
    ("filters", "cases"),
    [
        ({"within": "C*"}, {"c [2]"}),
        ({"within": ["c [2]", "z*"]}, {"c [2]"}),
        ({"fields": {"Surgeon": "lee"}}, {"b"}),
        ({"fields": {"surgeon": "Other"}}, set()),
        ({"within": "a"}, set()),
        ({"case_ids": [1, 3]}, {"c [2]"}),
        ({"case_ids": []}, set()),
    ],
)
def test_cases_are_filtered(three, filters, cases):
    assert {hit.case for hit in three.search(**SCENE_2, **filters)} == cases


def test_a_label_that_a_case_was_never_judged_for_is_told_of(three, trocar):
    ran = trocar("search", "b", "--label", "hook", "--within", "a", "--library", three.path)
    assert ran.err.startswith("1 of 1 case was never judged for Hook")
    assert "No hits" not in ran.err


def test_phases_are_alternatives_and_labels_must_all_hold(three):
    assert {hit.phase for hit in three.search(**SCENE_2, phases=["p0", "P2"])} == {"P0", "P2"}
    (hit,) = three.search(**SCENE_2, labels=["hook", "P0"])
    assert hit.case == "b"
    assert 24 <= (hit.start_s + hit.end_s) / 2 < 30


def test_hits_are_capped(three):
    assert len(three.search(**SCENE_2, top=3)) == 3
    assert sorted(hit.case for hit in three.search(**SCENE_2, per_case=1)) == ["b", "c [2]"]


def test_marks_refine_a_search(three):
    first = three.search(**SCENE_2)[0]
    for hit in three.search(**SCENE_2, wrong=[first]):
        assert hit.case != first.case or hit.start_s >= first.end_s or hit.end_s <= first.start_s
    of_scene_3 = [("b", 14, 22), ("a", "0:38", "0:46"), ("b", 13, 21)]
    assert scene_of(three.search(**SCENE_2, right=of_scene_3, within="c*")[0]) == 3


def test_a_stretch_outside_the_body_is_never_part_of_a_hit(copy, excerpt):
    copy.correct_outside("b", start=0, end=25, outside=True)
    hits = copy.search(**SCENE_2, within="b") + copy.search(excerpt, within="b")
    assert min(hit.start_s for hit in hits) >= 25
    assert not any(hit.same_footage for hit in hits)

    copy.correct_outside("b", start=22, end=25, outside=False)
    first = copy.search(excerpt)[0]
    assert (first.case, first.start_s, first.same_footage) == ("b", 22, True)


def test_a_sheet_shows_the_query_beside_its_hits(three, tmp_path):
    three.search(**SCENE_2, top=4, sheet=tmp_path / "sheet.png")
    sheet = Image.open(tmp_path / "sheet.png")

    def colour(column, row):
        left, top = 12 + 492 * column, 52 + 212 * row
        return sheet.crop((left, top, left + 480, top + 160)).resize((1, 1)).getpixel((0, 0))

    def unlike_query(place):
        return sum(abs(a - b) for a, b in zip(colour(0, 0), colour(*place), strict=True))

    assert sheet.size == (1488, 436)
    assert unlike_query((1, 0)) < unlike_query((0, 1))


def test_a_long_lived_library_sees_what_others_add_and_remove(copy, tmp_path, monkeypatch):
    monkeypatch.setattr(index, "_SHARD_IDS", 2)
    before = copy.search(**SCENE_2), copy.store.cached(index.Index).snapshot().shards
    other = Library(copy.path)
    other.add(scenes_clip(tmp_path / "short.mp4", [2], scene_s=0.4))
    (short,) = copy.search(**SCENE_2, within="short")
    assert (short.start_s, short.end_s) == pytest.approx((0, 0.4))
    assert copy.store.cached(index.Index).snapshot().shards[:2] == before[1]  # not read again
    other.remove("short")
    assert copy.search(**SCENE_2) == before[0]


def test_threads_search_while_a_case_goes(copy):
    with ThreadPoolExecutor(4) as pool:
        searches = [pool.submit(copy.search, **SCENE_2, phases="P2") for _ in range(40)]
        Library(copy.path).remove("b", with_labels=True)
        assert all("c [2]" in {hit.case for hit in each.result()} for each in searches)
    assert {hit.case for hit in copy.search(**SCENE_2)} == {"c [2]"}


def test_a_case_that_goes_in_the_middle_of_a_search_is_no_error(copy, monkeypatch):
    snapshot = index.Index.snapshot

    def then_remove(self):
        monkeypatch.undo()
        taken = snapshot(self)
        Library(copy.path).remove("b", with_labels=True)
        return taken

    monkeypatch.setattr(index.Index, "snapshot", then_remove)
    assert {hit.case for hit in copy.search(**SCENE_2)} == {"c [2]"}


@pytest.mark.parametrize("size", [0, 100, 2000])
def test_a_damaged_index_names_its_cure(copy, size):
    model = copy.store.models.active()["search"]
    file = copy.store.files(copy.store.cases["b"]).results_file(model)
    file.write_bytes(file.read_bytes()[:size])
    with raises_advised(LibraryError, match="trocar check"):
        copy.search(**SCENE_2)
    copy.check()
    assert scene_of(copy.search(**SCENE_2)[0]) == 2


@pytest.mark.parametrize(
    ("call", "message"),
    [
        ({"query": "bb"}, "no case 'bb'; the closest are b"),
        ({"query": "."}, "is a folder"),
        ({"start": 48, "end": 50}, "a ends at 0:48"),
        ({"end": 26}, "must come after"),
        ({"start": "soon"}, "not a time"),
        ({"top": 0}, "top is from 1 to 1000"),
        ({"per_case": 0}, "per_case is from 1"),
        ({"within": "z*"}, "no case matches"),
        ({"phases": "Hook"}, "no phase 'Hook'; the library has: P0, P1"),
        ({"fields": {"ward": "3"}}, "surgeon"),
        ({"right": [("z", 0, 1)]}, "no case 'z'"),
        ({"sheet": "hits.pdf"}, "ends in .png"),
    ],
)
def test_a_wrong_call_says_what_is_allowed(three, call, message):
    with pytest.raises(UsageError, match=message):
        three.search(**SCENE_2 | call)


@pytest.mark.parametrize("name", ["gone.mp4", "gone.png", "empty.mp4", "empty.jpg"])
def test_a_file_that_cannot_be_read_is_named(three, tmp_path, name):
    if name.startswith("empty"):
        (tmp_path / name).touch()
    with pytest.raises(InputError, match=name):
        three.search(str(tmp_path / name))


def test_an_empty_library_has_no_hits(library, excerpt):
    assert library.search(excerpt) == []
