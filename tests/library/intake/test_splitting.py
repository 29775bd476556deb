"""Joins happen only when asked for, in the order asked for, and can be undone."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.deliveries import write_parts
from tests.footage import counter
from trocar import InputError, Span, Timeline, UsageError
from trocar.store.retiming import Retiming


@pytest.fixture
def parts(tmp_path):
    """Of 2, 3 and 4 s."""
    paths = [tmp_path / "op" / f"{name}.mp4" for name in "abc"]
    return write_parts(paths, counter(), [0, 2, 5, 9], fps=2)


def spans(timeline):
    return [(span.start_s, span.end_s, span.label) for span in timeline]


def work_in(library):
    names = {case.id: case.name for case in library.cases()}
    return {
        "aliases": library.aliases(),
        "recordings": {name: library.recordings(name) for name in names.values()},
        "labels": {name: library.labels(name) for name in names.values()},
        "history": {n: [one.timeline for one in library.label_history(n)] for n in names.values()},
        "hidden": {name: library.privacy(name).hidden for name in names.values()},
        "endoscopic": {name: library.privacy(name).is_endoscopic for name in names.values()},
        "fields": library.fields(),
        "notes": {(names[note.case_id], note.time_s, note.text) for note in library.notes()},
        "moments": [
            (names[moment.case_id], moment.start_s, moment.end_s)
            for one in library.collections()
            for moment in one.moments
        ],
    }


@pytest.fixture
def two_patients(library, parts):
    library.add(parts[:2], case="Doe")
    library.add(parts[2], case="Roe")
    library.set_labels("Doe", [Span(1, 4, "Open")])
    library.set_labels("Roe", [Span(0, 1, "Guess")], annotator="B")
    library.set_labels("Roe", [Span(1, 4, "Close")], annotator="B")
    library.set_labels("Roe", [Span(0, 4, "Close")], annotator="")
    library.correct_outside("Roe", start=3, end=4, outside=True)
    library.set_fields("Doe", {"id": "1", "site": "north"})
    library.set_fields("Roe", {"id": "2"})
    library.set_endoscopic(False, cases=["Doe"])
    library.add_note("Roe", time=0, text="clip")
    library.collect("best", moments=[("Roe", 1, 2), ("Doe", 0, 5)])
    return work_in(library)


def test_a_join_is_undone_exactly(trocar, library, parts, two_patients):
    library.add(parts[2], *parts[:2], case="both")
    assert trocar("split", "both", "--json").json == {"cases": ["Roe", "Doe"]}
    assert work_in(library) == two_patients
    assert len(list(library.path.glob("cases/*"))) == 2
    assert library.split("Doe") == ["a", "b"]
    assert spans(library.labels("b")["phase"]) == [(0, 2, "Open")]
    with pytest.raises(UsageError, match="only one part"):
        library.split("a")


def test_a_join_can_be_undone_from_a_backup(library, parts, two_patients, make_library, tmp_path):
    library.add(parts, case="both")
    library.backup(tmp_path / "saved")
    (new := make_library(tmp_path / "new")).restore(tmp_path / "saved")
    new.split("both")
    assert work_in(new) == two_patients
    assert "has been split" in new.restore(tmp_path / "saved").notes[0]
    assert work_in(new) == two_patients


def test_work_done_since_the_join_goes_to_its_own_pictures(library, parts):
    library.add(parts[1:], case="op")
    library.correct_outside("op", start=2, end=4, outside=True)
    library.add_note("op", time=3, text="on the cut")
    library.set_fields("op", {"surgeon": "A"})
    library.collect("best", moments=[("op", 2, 5)])
    library.split("op")
    work = work_in(library)
    assert [spans(work["hidden"][name]) for name in "bc"] == [
        [(2, 3, "outside")],
        [(0, 1, "outside")],
    ]
    assert work["notes"] == {("c", 0, "on the cut")}
    assert work["fields"] == {"b": {"surgeon": "A"}, "c": {"surgeon": "A"}}
    assert work["moments"] == [("b", 2, 3), ("c", 0, 2)]


def test_a_split_that_lacks_a_recording_changes_nothing(library, parts):
    library.add(parts, case="op")
    parts[1].unlink()
    with pytest.raises(InputError, match="no longer at"):
        library.split("op")
    assert library.recordings("op") == parts


def test_the_typed_order_holds_until_another_is_typed(trocar, library, parts):
    a, b, c = parts
    trocar("add", "--case", "op", c, a)
    library.set_labels("op", [Span(3, 5, "Open")])
    library.add(a.parent, case="op")
    assert library.recordings("op") == [c, a, b]
    assert library.add(a.parent, case="op")[0].status == "unchanged"
    library.add(parts, case="op")
    assert library.recordings("op") == parts
    assert spans(library.labels("op")["phase"]) == [(0, 1, "Open"), (8, 9, "Open")]


@given(st.lists(st.integers(1, 9000), min_size=1, max_size=6), st.randoms())
def test_a_label_on_one_part_comes_back_through_any_order(frames, random):
    old_s = [count / 29.97 for count in frames]
    order = random.sample(range(len(old_s)), len(old_s))
    new_s = [old_s[old] for old in order]
    labels = Timeline(
        Span(sum(old_s[:n]) + old_s[n] / 4, sum(old_s[:n]) + old_s[n] / 2, str(n)) for n in order
    )
    joined = Retiming.between(old_s, new_s, {old: new for new, old in enumerate(order)})
    for new, old in enumerate(order):
        (span,) = Retiming.between(new_s, [new_s[new]], {new: 0}).timeline(joined.timeline(labels))
        assert (span.label, span.start_s) == (str(old), pytest.approx(old_s[old] / 4, abs=1e-4))
