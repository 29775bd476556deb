"""What Trocar 0.1.0 stored opens whole. Only public verbs are used, so no redesign excuses it."""

import pytest

from tests.serving import client_of, serving
from trocar import Library
from trocar.library.annotation.edit_kinds import Mark, Undo

PATIENT = "Müller 1954"


def rows(timeline):
    return [[span.start_s, span.end_s, span.label, span.source] for span in timeline]


def persons(timeline):
    return rows(span for span in timeline if span.source == "person")


def rows_with_marks(revision):
    """As 0.1.0 gave them, which stored a phase with no end yet as a span of 0.03 s."""
    marks = [[time_s, time_s + 0.03, label, "person"] for time_s, label in revision.marks]
    return sorted(rows(revision.timeline) + marks)


def assert_whole(library, expected):
    assert {case.name for case in library.cases()} == expected["cases"].keys()
    for name, was in expected["cases"].items():
        assert library.case(name).duration_s == was["duration_s"]
        assert library.aliases(was["alias"]) == {was["alias"]: name}
        assert [path.name for path in library.recordings(name)] == was["recordings"]
        if name != "unfinished":
            assert rows(library.phases(name)) == was["phases"]
        history = [
            [one.track, one.annotator, one.saved_at, one.origin, rows_with_marks(one)]
            for one in library.label_history(name)
        ]
        assert history == was["history"]

    assert {(one.track, one.annotator) for one in library.label_sets(cases=["first"])} == {
        ("phase", ""),
        ("phase", "B"),
        ("tools", ""),
    }
    assert persons(library.phases("unfinished")) == [[1, 9, "Open", "person"]]
    assert library.label_history("unfinished")[-1].marks == ((9, "Dissect"),)
    steps = library.edit_state("accepted")
    assert (steps.can_undo, steps.can_redo) == (True, True)

    assert [library.privacy(PATIENT).hides(t) for t in (4, 6.5, 9, 15)] == [1, 0, 1, 0]
    assert library.privacy(PATIENT).hides(19.5)  # by a second annotator
    assert [library.privacy("in parts").hides(t) for t in (3, 4, 5)] == [0, 1, 0]
    assert [library.privacy(name).is_endoscopic for name in ("first", PATIENT)] == [False, True]

    typed = {"surgeon": "A", "procedure": "Drawn", "date": "2026-03-01"}
    assert library.fields()["first"].items() >= typed.items()
    assert library.fields()[PATIENT] == {"surgeon": "B", "remark": "=1+1"}

    names = {case.id: case.name for case in library.cases()}
    assert {(names[n.case_id], n.time_s, n.text, n.shared) for n in library.notes()} == {
        ("first", 4, "Shared with trainees", True),
        ("in parts", 6, "In the second part, and private", False),
    }
    assert [
        (one.name, one.shared, [(names[m.case_id], m.start_s, m.end_s) for m in one.moments])
        for one in library.collections()
    ] == [
        ("Openings", True, [("second", 0, 8), ("first", 0, 8)]),
        ("Private", False, [("uploaded", 1, 3), ("in parts", 5, 7)]),
    ]

    for task in ("phases", "search"):
        assert_serves(library, expected["models"][f"{task}-default"])


def assert_serves(library, was):
    model = next(one for one in library.models() if one.id == was["id"])
    assert (model.active, model.labels, model.estimate) == (True, was["labels"], was["estimate"])
    if "phases" in was:
        assert rows(library.phases("unfinished", predicted=True)) == was["phases"]
    else:
        hits = library.search("first", start=10, end=14, top=3, within=["second", "accepted"])
        assert [hit.score for hit in hits] == pytest.approx([h[3] for h in was["hits"]], abs=0.02)


def test_the_library_opens_whole(released, expected):
    assert_whole(Library(released / "library"), expected)


def test_its_recordings_are_known_again_where_they_now_lie(released, expected):
    library = Library(released / "library")
    library.add(released / "recordings", released / "library" / "recordings")
    assert_whole(library, expected)
    assert [finding for finding in library.check() if not finding.mended] == []
    assert library.clip("in parts", output=released / "clip.mp4").duration_s == 8


def test_its_upload_has_moved_with_it(released):
    library = Library(released / "library")
    assert library.recordings("uploaded")[0].is_relative_to(library.path)
    assert library.clip("uploaded", output=released / "clip.mp4").duration_s == 6


def test_its_tokens_still_open_the_web_app(released, expected):
    with serving(Library(released / "library")) as server:
        address = server.owner_url.partition("?")[0]
        for role, token in expected["tokens"].items():
            with client_of(f"{address}?token={token}") as client:
                assert client.get("/api/library").json()["role"] == role


def test_its_unfinished_mark_can_be_finished_or_undone(released):
    library = Library(released / "library")
    library.edit_labels("unfinished", edit=Mark(20))
    assert persons(library.phases("unfinished"))[1:] == [[9, 20, "Dissect", "person"]]
    for _ in range(2):
        library.edit_labels("unfinished", edit=Undo())
    assert persons(library.phases("unfinished")) == []
    assert library.label_history("unfinished")[-1].marks == ((1, "Open"),)


def test_it_can_be_refitted_quickly(released):
    library = Library(released / "library")
    library.rename_label("Close", to="Finish")
    (trained,) = library.train("phases", quick=True)
    assert set(trained.model.labels) == {"Open", "Dissect", "Finish"}
    assert trained.model.id != trained.previous.id


def test_the_backup_restores_whole(released, expected):
    library = Library(released / "restored")
    recordings = released / "recordings", released / "library" / "recordings"
    assert library.restore(released / "backup.zip", *recordings).missing == {}
    assert_whole(library, expected)


@pytest.mark.parametrize(
    "name", ["phases-default", "phases-paper", "search-default", "search-paper"]
)
def test_a_model_file_gives_the_results_that_it_gave(released, expected, name):
    library = Library(released / "library")
    library.import_model(released / "models" / f"{name}.trocar")
    assert_serves(library, expected["models"][name])
