"""Tags: taught by marks, found everywhere, and kept like any other work."""

import pytest

from tests.presence import agreement, film, moments
from trocar import UsageError
from trocar.library.presence.judging import Judge
from trocar.library.presence.tracks import presence_of


def teach(library, cases, name="Bleeding"):
    right, wrong = ([m for case in cases for m in moments(case, of)] for of in ([1], [0, 2]))
    return library.teach_tag(name, right=right, wrong=wrong)


def found_in(library, case, name="Bleeding"):
    return agreement(library.presence(case)["tags"], case, name, like="Hook")


def test_a_tag_is_found_in_other_cases_and_scored_once_two_have_marks(library, tmp_path):
    first = teach(library, "a")
    assert (first.right, first.wrong, first.is_learnt, first.estimate) == (2, 2, True, None)
    second = teach(library, "b", name="bleeding ")
    assert (second.name, second.cases, second.estimate["AP"]) == ("Bleeding", 2, 100)
    assert library.tags() == [second]
    library.add(film(tmp_path, "later"))
    assert min(found_in(library, case) for case in ("c", "d", "later")) > 0.85
    assert library.labels("c") == {}
    assert library.check() == []


def test_a_tag_with_no_wrong_mark_is_kept_and_not_looked_for(library):
    tag = library.teach_tag("Bleeding", right=library.search("a", start=6, end=12, top=2))
    assert (tag.right, tag.is_learnt) == (2, False)
    assert not presence_of(library.store, library.case("a")).is_judged("tags", "Bleeding")


def test_a_correction_moves_nothing_else_until_the_tag_is_taught_again(library):
    teach(library, "a")
    before = library.presence("d")
    library.edit_labels("c", edit=Judge(0, 6, "Bleeding"), track="tags")
    assert library.presence("d") == before
    library.teach_tag("Bleeding")
    assert library.presence("d") != before


def test_a_tag_keeps_to_the_procedures_of_its_marks(library):
    for name, procedure in {"a": "Gallbladder", "c": "Gallbladder", "d": "Hernia"}.items():
        library.set_fields(name, {"procedure": procedure})
    teach(library, "a")
    assert found_in(library, "c") > 0.85
    assert library.presence("d") == {}


def test_marks_come_back_from_a_backup_and_follow_a_renaming(library, make_library, tmp_path):
    teach(library, "ab")
    library.rename_label("Bleeding", to="Oozing")
    library.backup(tmp_path / "backup.zip")
    restored = make_library(tmp_path / "restored")
    restored.restore(tmp_path / "backup.zip")
    assert restored.tags() == library.tags()
    assert restored.presence("c") == library.presence("c")
    assert found_in(restored, "c", "Oozing") > 0.85


def test_marks_follow_their_pictures_through_a_join_and_a_split(library):
    library.teach_tag("Bleeding", right=[("a", 6, 12)], wrong=[("b", 6, 12)])
    library.set_labels("a", library.labels("a")["tags"], track="events")
    library.add([*library.recordings("a"), *library.recordings("b")], case="a")
    joined = presence_of(library.store, library.case("a"))
    assert [(span.start_s, span.end_s) for span in joined.absent("tags")] == [(36, 42)]
    assert joined.saved_on("events").judged.end_s == 30
    library.split("a")
    absent = presence_of(library.store, library.case("b")).absent("tags")
    assert [(span.start_s, span.end_s) for span in absent] == [(6, 12)]


def test_a_tag_goes_with_its_last_case(library):
    library.teach_tag("Doe's bleed", right=[("a", 6, 12)], wrong=[("b", 6, 12)])
    with pytest.raises(UsageError, match="labels"):
        library.remove("b")
    for name in "ab":
        library.remove(name, with_labels=True)
    assert (library.tags(), library.presence("c")) == ([], {})
    assert not any(b"Doe's" in f.read_bytes() for f in library.path.rglob("*") if f.is_file())


@pytest.mark.parametrize(
    ("name", "marks", "cause"),
    [
        (" ", {"right": [("a", 6, 12)]}, "no name"),
        ("New", {"wrong": [("a", 6, 12)]}, "marked right"),
        ("New", {"right": [("a", 6, 12), ("b", 99, 100)]}, "b ends at"),
        ("New", {"right": [("a", 6, 12)], "wrong": [("a", 6, 12)]}, "both right and wrong"),
    ],
)
def test_bad_marks_save_nothing(library, name, marks, cause):
    with pytest.raises(UsageError, match=cause):
        library.teach_tag(name, **marks)
    assert library.label_history("a") == []


def test_tags_on_the_command_line(library, trocar):
    marks = ["--right", "a@6-12", "--wrong", "a@0:12-0:24"]
    assert "1 right and 1 wrong" in trocar("tags", "teach", "Bleeding", *marks).out
    assert [tag["name"] for tag in trocar("tags", "--json").json["tags"]] == ["Bleeding"]
    assert "model" in trocar("presence", "c").out
    assert trocar("tags", "remove", "bleeding").code == 0
    assert (library.tags(), library.presence("c")) == ([], {})
    library.restore_labels("a", track="tags")
    assert library.tags()[0].is_learnt
