"""A person's hide applies whatever route it came by, and only a show or a reset ends it."""

import pytest

from tests.labelled import rows_of, saved, timeline
from tests.theatre import bag, operation_clip
from trocar import UsageError
from trocar.library.annotation.edit_kinds import Paint, Redo, Undo

TRACK = "out-of-body"
DETECTED_S, HIDDEN_S = 2, 9


@pytest.fixture
def library(library, tmp_path):
    """One case, with a trip that the detector finds, and a person's hide from 8 s to 10 s."""
    library.add(operation_clip(tmp_path / "op.mp4", [(1, 3)], fps=2))
    library.correct_outside("op", start=0, end=0.5, outside=False)
    library.correct_outside("op", start=8, end=10, outside=True)
    return library


def hidden(library, *times_s):
    assert library.privacy_of_all()["op"] == library.privacy("op")
    return [library.privacy("op").hides(time_s) for time_s in times_s]


def test_no_field_switches_the_detector_off(library, tmp_path):
    library.import_fields(saved(tmp_path / "list.csv", "case,Endoscopic\nop,No"))
    assert library.fields() == {"op": {"endoscopic": "No"}}
    assert hidden(library, DETECTED_S) == [True]
    library.set_endoscopic(False, cases=["op"])
    library.set_fields("op", {"endoscopic": "yes"})
    assert hidden(library, DETECTED_S, HIDDEN_S) == [False, True]


def test_no_change_of_labels_ends_a_hide(library, tmp_path):
    def rows(text, **options):
        file = saved(tmp_path / "op.csv", f"label,start,end,source\n{text}")
        assert not library.import_labels(file, track=TRACK, **options).failures

    for change in [
        lambda: rows("outside,7,11,model"),
        lambda: rows("inside,0,12,model"),
        lambda: rows("inside,0,12,person"),
        lambda: rows("inside,6,12,person", annotator="B"),
        lambda: library.choose_reference("op", annotator="B", track=TRACK),
        lambda: library.restore_labels("op", revision=1),
        lambda: library.set_labels("op", timeline((8, 10, "inside")), track=TRACK),
        lambda: library.clear_labels("op", track=TRACK),
        lambda: library.rename_label("outside", to="face"),
    ]:
        change()
        assert hidden(library, 8, 9.99) == [True, True]
        assert not library.privacy("op").shown.within(8, 10)
    with pytest.raises(UsageError, match="would show what people hid"):
        library.rename_label("face", to="Inside")


def test_a_models_rows_hide_and_show_nothing_over_a_person_or_the_detector(library, tmp_path):
    text = "label,start,end,source\noutside,0,1,model\ninside,1,4,model\noutside,5,7,model"
    library.import_labels(saved(tmp_path / "op.csv", text))
    assert hidden(library, 0.2, DETECTED_S, 6) == [False, True, True]


def test_one_show_ends_everybodys_hides_and_one_undo_brings_them_back(library):
    library.set_labels("op", timeline((5, 9, "face")), track=TRACK, annotator="B")
    assert hidden(library, 5.5, 7, 8.5, 9.5) == [True] * 4
    library.edit_labels("op", edit=Paint(6, 9, "inside"), track=TRACK)
    for step, is_hidden in [(Undo(), True), (Redo(), False), (Undo(), True), (Redo(), False)]:
        library.edit_labels("op", edit=step)
        assert hidden(library, 5.5, 7, 8.5, 9.5) == [True, is_hidden, is_hidden, True]
    assert rows_of(library.privacy("op").shown) == [(0, 0.5, "inside"), (6, 9, "inside")]
    library.correct_outside("op", start=5, end=6, outside=None)
    assert hidden(library, 5.5) == [False]


def test_two_files_of_hides_for_one_case_both_apply(library, tmp_path):
    files = [
        saved(tmp_path / f"{label}/op.csv", f"label,start,end\n{label},{start},{start + 1}")
        for label, start in [("face", 5), ("badge", 11)]
    ]
    assert not library.import_labels(files, track=TRACK).failures
    assert hidden(library, 5.5, HIDDEN_S, 11.5) == [True] * 3


def test_a_backups_hides_apply_beside_the_cases_own(library, tmp_path):
    library.backup(tmp_path / "backup.zip")
    library.remove("op", with_labels=True)
    library.add(tmp_path / "op.mp4")
    library.correct_outside("op", start=5, end=6, outside=True)
    library.restore(tmp_path / "backup.zip")
    assert hidden(library, 5.5, HIDDEN_S) == [True, True]
    library.correct_outside("op", start=8, end=10, outside=False)
    library.restore(tmp_path / "backup.zip")
    assert hidden(library, 5.5, HIDDEN_S) == [True, False]


def test_a_join_teaches_the_detector_nothing(library, tmp_path):
    other = operation_clip(tmp_path / "other.mp4", [(1, 4, bag)], duration_s=8, fps=2)
    library.add(other, part := operation_clip(tmp_path / "part.mp4", [(2, 5, bag)], fps=2))
    library.correct_outside("part", start=1, end=6, outside=False)
    library.add([tmp_path / "op.mp4", part], case="joined")
    assert library.privacy("other").hides(2)
    assert "other" in library.learn_outside()
