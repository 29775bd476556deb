import pytest

from tests.cohort.steps import enter
from tests.labelled import timeline
from trocar import UsageError
from trocar.store import outside


@pytest.fixture
def three(library):
    enter(library, "b", ("Präparation", 20), ("ClippingCutting", 20, "model"), surgeon="B")
    enter(library, "a", ("Präparation", 10), ("ClippingCutting", 30), surgeon="A")
    enter(library, "c", ("G1", 10), ("G10", 30), surgeon="A")
    for case in library.cases():
        outside.write_survey(library.store, case, outside.Survey(0.0, []), outline=[])
    library.set_labels("a", timeline((12, 15, "Clipper"), (30, 33, "Hook")), track="tools")
    library.add_note("b", time=40, text="The clip slipped")
    return library


def found(library, name, **filters):
    return [(hit.case, hit.start_s, hit.end_s, hit.label) for hit in library.find(name, **filters)]


def notes_on(library, name, **filters):
    library.find(name, on_note=(notes := []).append, **filters)
    return notes


def test_phases_tools_and_notes_are_found_by_part_of_a_name(three):
    assert [hit[:6] for hit in three.find("CLIP")] == [
        ("a", 10, 40, "ClippingCutting", "person", "phase"),
        ("a", 12, 15, "Clipper", "person", "tools"),
        ("b", 20, 40, "ClippingCutting", "model", "phase"),
        ("b", 39, 40, "The clip slipped", "person", "note"),
    ]
    for typed in ("clipping cutting", "cutting, clipping", "clipping_cutting", "prapa", "PRÄP"):
        assert [hit.case for hit in three.find(typed)] == ["a", "b"]
    assert found(three, "g1") == [("c", 0, 10, "G1")]
    assert found(three, "%") == found(three, ".*") == []
    with pytest.raises(UsageError, match="give a name"):
        three.find(" ")


def test_a_partly_corrected_stretch_is_one_hit_and_is_a_persons_only_if_all_of_it_is(three):
    parts = [("Close", 5), ("Close", 20, "model"), ("Close", 3), ("Open", 4), ("Close", 8)]
    enter(three, "d", *parts)
    outside.write_survey(three.store, three.case("d"), outside.Survey(0.0, []), outline=[])
    assert [(hit.start_s, hit.end_s, hit.source) for hit in three.find("close")] == [
        (0, 28, "model"),
        (32, 40, "person"),
    ]


def test_filters_narrow_the_hits(three):
    assert len(three.find("clip", fields={"surgeon": ["b", "x"]})) == 2
    assert found(three, "p", within="A", phases="präparation") == [("a", 0, 10, "Präparation")]


def test_what_is_hidden_is_cut_out_at_once(three):
    assert len(three.find("clip", within="a")) == 2
    three.correct_outside("a", start=11, end=20, outside=True)
    three.correct_outside("b", start=20, end=40, outside=True)
    assert found(three, "clip") == [
        ("a", 10, 11, "ClippingCutting"),
        ("a", 20, 40, "ClippingCutting"),
    ]
    assert found(three, "outside") == []


def test_cases_that_were_never_judged_for_a_label_are_counted(three):
    assert notes_on(three, "hook", within="a") == []
    assert notes_on(three, "hook") == [
        "2 of 3 cases were never judged for Hook, by a person or a model."
    ]
    three.set_labels("b", timeline((1, 2, "Grasper")), track="tools")
    assert notes_on(three, "hook", within="b") == []
    assert "The labels are: Clipper, " in notes_on(three, "stapler")[0]


def test_the_command_prints_hits_collects_them_and_says_what_was_never_judged(three, trocar):
    hit = trocar("find", "hook", "--json", "--collect", "Hooks").json["hits"][0]
    assert hit.items() >= {"case": "a", "start_s": 30, "end_s": 33, "label": "Hook"}.items()
    assert [one.start_s for one in three.collection("Hooks").moments] == [30]
    unjudged = trocar("find", "hook", "--field", "surgeon=B")
    assert (unjudged.code, unjudged.out) == (0, "")
    assert unjudged.err.startswith("1 of 1 case was never judged for Hook")
