"""Editing notes, and the order of lists, through every interface."""

import pytest

from tests.serving import BENCH, JANE, RICHARD
from trocar import UsageError


def test_an_edited_note_is_signed_anew_and_is_logged_as_sharing_is(ward):
    library = ward.library
    [private], [shared] = library.notes("Mrs"), library.notes("critical")

    def edit(note, **change):
        return ward.owner.patch(f"/api/notes/{note.id}", json=change).status_code

    def read_by_viewers():
        return [note["text"] for note in ward.viewer.get("/api/notes").json()["notes"]]

    assert edit(private, text=" Ring  Mr Doe ") == edit(shared, text="Safe view") == 204
    assert read_by_viewers() == ["Safe view"]
    assert edit(private, text=" ", shared=True) == 400
    assert edit(shared, text="Mrs Doe's view", shared=False) == 204
    assert read_by_viewers() == []
    [edited] = library.notes("ring")
    assert (edited.text, edited.author, edited.time_s) == ("Ring Mr Doe", "owner", 3)
    assert private.author != "owner"
    assert [(one.action, one.detail) for one in library.audit() if "edited" in one.detail] == [
        ("edit", "edited a note"),
        ("access", "edited a shared note"),
        ("access", "edited a note, and stopped sharing it"),
    ]
    assert library.edit_note(edited.id, text=edited.text) == edited  # the same words
    with pytest.raises(UsageError, match="no note 99"):
        library.edit_note(99, text="Gone")


def test_names_sort_by_their_numbers_and_dates_as_dates(ward):
    library, names = ward.library, ["op 1", "Op 2", "op 10"]
    dates = ["02/01/2025", "13/12/2024", "9/3/2024"]
    for case, name, day in zip((RICHARD, BENCH, JANE), names, dates, strict=True):
        library.rename_case(case, to=name)
        library.set_fields(name, {"date": day})
        library.add_note(name, time=1, text="Sorted")
        library.collect(name, moments=[(name, 0, 1)])
        library.add_user(name, role="viewer")

    def listed(path, key):
        return [one["case"] for one in ward.owner.get(f"/api/{path}").json()[key]]

    assert [case.name for case in library.cases()] == list(library.fields()) == names
    assert list(library.aliases().values()) == [user.name for user in library.users()] == names
    assert [one.name for one in library.collections()][-3:] == names
    assert [hit.case for hit in library.find("sorted")] == names
    assert listed("cases", "cases") == listed("notes?words=sorted", "notes") == names
    assert listed("cases?sort=field:date", "cases") == names[::-1]
    assert [case.name for case in library.cases(sort="date")] == names[::-1]
