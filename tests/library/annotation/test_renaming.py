"""New names for cases, phases and fields' values, which hold wherever the old ones did."""

import pytest

from tests.footage import scenes_clip
from tests.labelled import rows_of, saved
from trocar import Library, LibraryError, Span, UsageError
from trocar.library.aliases import alias_of
from trocar.library.colours import colour_order, settle_colours


def test_a_cases_new_name_outlasts_add_and_restore_and_its_old_one_pairs(library, trocar, tmp_path):
    parts = [scenes_clip(tmp_path / "in" / f"{name}.mp4", [n]) for n, name in enumerate("abc")]
    library.add(parts[:2], case="Video 07")
    library.add(parts[2])
    alias = alias_of(library.case("Video 07"))
    library.backup(tmp_path / "before.zip")
    assert trocar("cases", "--rename", "Video 07", "Teaching case").code == 0
    library.rename_case("c", to="C")
    with pytest.raises(UsageError, match="there is a case C already"):
        library.rename_case("Teaching case", to="c")

    library.add(tmp_path / "in")
    library.restore(tmp_path / "before.zip")
    library.backup(tmp_path / "after.zip")
    restored = Library(tmp_path / "restored")
    restored.restore(tmp_path / "after.zip")
    labels = saved(tmp_path / "video7-phase.csv", "label,start,end\nOpen,0,2")
    fields = saved(tmp_path / "list.csv", "Film;Room\nvideo 07;4")
    for each in (library, restored):
        assert [case.name for case in each.cases()] == ["C", "Teaching case"]
        assert alias_of(each.case("Teaching case")) == alias
        assert [one.case for one in each.import_labels(labels).imported] == ["Teaching case"]
        assert each.import_fields(fields, case_column="film").cases == ["Teaching case"]

    library.rename_case("C", to="Video 07")
    assert [one.case for one in library.import_labels(labels).imported] == ["Video 07"]
    notes = trocar("cases", "--phase", "open")
    assert "never judged" not in notes.err
    library.clear_labels("Video 07")
    assert "a person or a model: Video 07;" in trocar("cases", "--phase", "open").err


def test_a_phase_is_renamed_and_merged_in_labels_history_models_and_colours(trained, tmp_path):
    def predicted(library):
        return [span.label for span in library.phases("unlabelled")]

    settle_colours(trained.store, trained.timelines().phases)
    first = trained.label_history("patient-one")[-1].number
    trained.set_labels("patient-one", [Span(0, 9, "Open"), Span(9, 28, "Close")])
    trained.rename_label("Close", to="Finish")
    trained.rename_label("Finish", to="FINISH it")
    assert predicted(trained) == ["Open", "Dissect", "FINISH it"]
    assert colour_order(trained.store) == list(trained.timelines().phases) == predicted(trained)
    assert trained.restore_labels("patient-one", revision=first).labels[-1] == "FINISH it"

    trained.rename_label("Open", to="dissect")
    merged = [(0, 20, "Dissect"), (20, 28, "FINISH it")]
    assert rows_of(trained.labels("patient-two")["phase"]) == merged
    trained.backup(tmp_path / "backup.zip")
    restored = Library(tmp_path / "restored")
    restored.restore(tmp_path / "backup.zip")
    for each in (trained, restored):
        assert predicted(each) == ["Dissect", "FINISH it"]
        assert [one.phases for one in each.procedures()] == [["Dissect", "FINISH it"]]
    assert {event.label for event in trained.live(trained.recordings("unlabelled")[0])} <= {
        *predicted(trained),
        None,
    }
    assert trained.restore_labels("patient-two").labels[0] == "Open"

    with Library(trained.path).store.models_lock(), pytest.raises(LibraryError, match="try again"):
        trained.rename_label("Dissect", to="Cut")


def test_a_fields_value_is_respelled_only_by_a_case_that_has_it(trained):
    def surgeons():
        return [fields.get("surgeon") for fields in trained.fields().values()]

    trained.set_fields(["patient-one", "patient-three"], {"surgeon": "surgeon a"})
    trained.set_fields("patient-two", {"surgeon": "SURGEON A"})
    assert surgeons() == [*["surgeon a"] * 3, None]
    trained.set_fields("patient-two", {"surgeon": "SurgeonA"})
    assert surgeons() == [*["SurgeonA"] * 3, None]
