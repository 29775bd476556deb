import io

import pytest

from tests.footage import counter_clip
from tests.labelled import catalogue, rows_of, saved, timeline
from trocar.cli.advice import advised
from trocar.errors import UsageError
from trocar.labels import read_all

HEADER = "label,start,end\n"


@pytest.fixture(autouse=True)
def _two_cases(library):
    for name in ("op1", "op2"):
        catalogue(library, name, duration_s=60)


def outcomes(report):
    assert not report.failures
    return [one.outcome for one in report.imported]


def test_importing_twice_changes_nothing_and_undoes_no_correction(library, tmp_path):
    file = saved(tmp_path / "op1.csv", HEADER + "a,0,10")
    assert outcomes(library.import_labels(file)) == ["added"]
    assert outcomes(library.import_labels(file)) == ["unchanged"]
    assert len(library.label_history("op1")) == 1

    library.set_labels("op1", corrected := timeline((0, 12, "a")))
    assert outcomes(library.import_labels(file)) == ["unchanged"]
    assert library.labels("op1") == {"phase": corrected}


def test_replaced_and_cleared_labels_come_back(library, tmp_path):
    library.import_labels(saved(tmp_path / "op1.csv", HEADER + "a,0,10"))
    report = library.import_labels(saved(tmp_path / "op1.csv", HEADER + "b,0,20"))
    assert outcomes(report) == ["replaced"]
    assert "restore op1 --revision 1" in advised(report.notes[0])
    assert library.restore_labels("op1").timeline == timeline((0, 10, "a"))

    library.clear_labels("op1")
    assert library.labels("op1") == {}
    library.restore_labels("op1", revision=2)
    assert library.labels("op1") == {"phase": timeline((0, 20, "b"))}


@pytest.mark.parametrize("bad_row", ["op2,a,0,900", "op2,a,x,1", "op3,a,0,1"])
def test_a_file_imports_wholly_or_not_at_all_and_the_batch_goes_on(library, tmp_path, bad_row):
    bad = saved(tmp_path / "all.csv", f"case,{HEADER}op1,a,0,10\n{bad_row}")
    report = library.import_labels([bad, saved(tmp_path / "op2.csv", HEADER + "b,0,10")])
    assert report.failures[0].startswith(f"{bad}, row 3: ")
    assert [one.case for one in library.label_sets()] == ["op2"]


@pytest.mark.parametrize("option", [{"skip_unknown": True}, {"case": "op1"}])
def test_part_of_a_table_can_be_asked_for(library, tmp_path, option):
    file = saved(tmp_path / "all.csv", f"case,{HEADER}op1,a,0,10\nop3,b,0,10")
    assert outcomes(library.import_labels(file, **option)) == ["added"]
    assert library.labels("op1")["phase"].labels == ("a",)


def test_spellings_are_one_label_and_labels_are_renamed_and_merged(library):
    library.set_labels("op1", timeline((0, 5, "ClippingCutting"), (5, 9, "Wash")))
    library.set_labels("op2", timeline((0, 5, " clipping  cutting"), (5, 9, "Rinse")))
    assert library.label_names()["phase"]["ClippingCutting"] == 2

    assert library.rename_label("clippingcutting", to="Clipping cutting") == ["op1", "op2"]
    assert library.rename_label("rinse", to="wash") == ["op2"]
    assert library.label_names() == {"phase": {"Clipping cutting": 2, "Wash": 2}}
    with pytest.raises(UsageError, match="the labels are: Clipping cutting, Wash"):
        library.rename_label("Wash", "Rinse", to="x")


def test_several_people_are_all_kept_with_one_reference(library, tmp_path):
    for person, end_s in (("A", 10), ("B", 20)):
        library.import_labels(saved(tmp_path / "op1.csv", f"{HEADER}a,0,{end_s}"), annotator=person)
    assert library.labels("op1")["phase"].end_s == 10
    library.choose_reference("op1", annotator="b")
    assert [one.annotator for one in library.label_sets()] == ["B", "A"]


def test_files_of_one_call_do_not_replace_each_other(library, tmp_path):
    folder = tmp_path / "labels"
    saved(folder / "a/op1.csv", HEADER + "a,0,10")
    saved(folder / "b/op1.csv", HEADER + "a,0,20")
    saved(folder / "c/op1.csv", HEADER + "smoke,0,20")
    for expected in ("added", "unchanged"):
        report = library.import_labels(folder)
        assert [one.outcome for one in report.imported] == [expected] * 2
        assert "--track" in advised(report.failures[0])
    assert [one.timeline.end_s for one in library.label_sets()] == [10, 20]


def test_overlaps_have_a_track_until_the_file_is_mended(library, tmp_path):
    file = saved(tmp_path / "op1.csv", HEADER + "a,0,30\nb,10,20")
    library.import_labels(file)
    assert rows_of(library.labels("op1")["overlaps"]) == [(10, 20, "b")]
    library.import_labels(file, track="Events")
    library.import_labels(saved(file, HEADER + "a,0,10\nb,10,20"))
    assert {track: len(one) for track, one in library.labels("op1").items()} == {
        "phase": 2,
        "events": 2,
    }


@pytest.mark.parametrize("format", ["csv", "xlsx", "json", "vtt", "cholec80"])
def test_an_export_imports_into_another_library(library, make_library, tmp_path, format):
    library.set_labels("op1", timeline((0, 5, "=1+1"), (7, 60, "b")))
    library.set_labels("op1", timeline((0, 5, "Hook"), (2, 9, "Bag")), track="tools")
    library.set_labels("op2", timeline((1, 5, "Smoke")), track="my events")
    library.set_labels("op2", timeline((1, 5, "b")))
    if format in ("csv", "xlsx", "json"):
        library.set_labels("op2", timeline((1, 6, "b", 0.5, "model")), annotator="B")
        library.choose_reference("op2", annotator="B")
    other = make_library(tmp_path / "other")
    for name in ("op1", "op2"):
        catalogue(other, name, duration_s=60)

    files = library.export_labels(tmp_path / "out", format=format)

    assert set(outcomes(other.import_labels(files))) == {"added"}
    assert other.label_sets() == library.label_sets()
    assert set(outcomes(library.import_labels(files))) == {"unchanged"}


def test_a_folder_for_each_class(library, tmp_path):
    for number, action in enumerate(["cutting", "knotting"]):
        (tmp_path / "clips" / action).mkdir(parents=True)
        counter_clip(tmp_path / "clips" / action / "clip.mp4", duration_s=2 + number)
    library.add([tmp_path / "clips"])
    assert outcomes(library.import_labels(tmp_path / "clips")) == ["added"] * 2
    found = sorted(rows_of(one.timeline) for one in library.label_sets())
    assert found == [[(0, 2, "cutting")], [(0, 3, "knotting")]]


def test_every_public_label_file(library, real_data):
    folder = real_data / "label-formats"
    anvil_video = read_all([folder / "anvil"]).annotations[0].case.removesuffix(".mp4")
    lengths_s = {anvil_video: 4400, "case_269": 589.36, "BBP09": 4704, "SBP05": 4406}
    for name, duration_s in (lengths_s | {"opossum_snow_short": 2}).items():
        catalogue(library, name, duration_s=duration_s)

    report = library.import_labels(folder)

    assert (report.failures, len(report.unpaired)) == ([], 100)
    people = library.label_sets(cases=[anvil_video])
    assert [one.annotator for one in people] == ["OM", "DAH", "tmw"]
    assert rows_of(people[0].timeline)[0] == (726, 744, "submuc_inject")
    cataract = rows_of(library.labels("case_269")["phase"])
    assert (cataract[0], cataract[-1][:2]) == ((2.72, 41.72, "Incision"), (584.92, 589.36))
    assert library.fields()["case_269"] == {"surgeon": "4", "experience": "1"}
    bypass = library.labels("BBP09")
    assert {track: len(one) for track, one in bypass.items()} == {
        "phase": 10,
        "overlaps": 5,
        "out-of-body": 9,
        "steps": 42,
    }
    assert rows_of(bypass["phase"])[0] == (0, 713.274, "gastric_pouch_creation")
    studio = sorted(
        row for one in library.labels("opossum_snow_short").values() for row in rows_of(one)
    )
    assert studio == [(0, 0.4, "Car"), (0.16, 0.6, "croquet_ball")]


def test_a_named_case_does_not_swallow_the_files_of_others(library, tmp_path):
    files = [saved(tmp_path / f"op{n}.csv", f"{HEADER}a,0,{n}") for n in (1, 2)]
    assert "its name says op1" in library.import_labels(files, case="op2").failures[0]
    assert library.labels("op2") == {"phase": timeline((0, 2, "a"))}


@pytest.mark.parametrize(
    ("label", "track"),
    [("face", "out_of_body"), ("face", "Out of body"), ("Outside", None), ("out_of_body", None)],
)
def test_out_of_body_labels_reach_the_track_that_hides(library, tmp_path, label, track):
    library.set_labels("op1", phases := timeline((0, 60, "a")))
    library.import_labels(saved(tmp_path / "op1.csv", f"{HEADER}{label},5,9"), track=track)
    assert library.labels("op1") == {"phase": phases, "out-of-body": timeline((5, 9, label))}
    assert len(library.label_sets(track="OutOfBody")) == 1


def test_an_import_shows_nothing_that_a_person_hid(library, tmp_path):
    library.correct_outside("op1", start=20, end=30, outside=True)
    file = saved(tmp_path / "op1.csv", HEADER + "outside,5,9\ninside,28,40")
    assert "stays hidden from 0:28 to 0:30" in library.import_labels(file).notes[0]
    expected = timeline((5, 9, "outside"), (20, 30, "outside"), (30, 40, "inside"))
    assert library.labels("op1") == {"out-of-body": expected}
    assert outcomes(library.import_labels(file)) == ["unchanged"]


def test_two_spellings_of_a_case_in_one_table_are_named(library, tmp_path):
    file = saved(tmp_path / "all.csv", f"case,{HEADER}OP 01,a,0,5\nop1.mp4,b,5,9")
    assert "row 3: 'OP 01' and 'op1.mp4' both fit op1" in library.import_labels(file).failures[0]


@pytest.mark.parametrize("ending", ["csv", "xlsx", "json", "vtt"])
def test_importing_an_export_replaces_nothing(library, tmp_path, ending):
    library.set_labels("op1", timeline((41 / 30, 191 / 30, "G1"), (191 / 30, 1000 / 30, "G4")))
    files = library.export_labels(tmp_path / f"op1.{ending}")
    assert outcomes(library.import_labels(files)) == ["unchanged"]


def test_python_callers_may_give_a_lone_name_a_list_of_spans_and_a_number(library):
    for name in ("1", "2", "12"):
        catalogue(library, name)
        library.set_labels(name, list(timeline((0, 5, "a"))))
    library.set_endoscopic(False, cases="12")
    library.set_fields("12", {"year": 2026, "surgeon": None})
    assert [one.case for one in library.label_sets(cases="12")] == ["12"]
    fields = {case: found for case, found in library.fields().items() if found}
    assert fields == {"12": {"year": "2026"}}


def test_an_imported_prediction_never_replaces_a_persons_labels(library, tmp_path):
    library.set_labels("op1", theirs := timeline((0, 60, "a")))
    file = saved(tmp_path / "op1.csv", "label,start,end,source\nb,0,60,model")
    assert "--annotator" in advised(library.import_labels(file).notes[0])
    assert outcomes(library.import_labels(file, annotator="model")) == ["added"]
    assert library.labels("op1") == {"phase": theirs}


def test_a_file_that_fails_after_some_of_it_was_written_leaves_nothing(library, tmp_path):
    files = [
        saved(tmp_path / "op2.csv", HEADER + "a,0,10"),
        saved(tmp_path / "two.csv", f"case,{HEADER}op1,a,0,10\nop2,smoke,0,10"),
        saved(tmp_path / "z/op1.csv", HEADER + "b,0,20"),
    ]
    report = library.import_labels(files)
    assert (len(report.failures), report.notes) == (1, [])
    assert [one.timeline for one in library.label_history("op1")] == [timeline((0, 20, "b"))]


@pytest.mark.parametrize(
    ("heading", "track"),
    [("Tool", "tools"), ("Instrument name", "tools"), ("EVENT", "events"), ("Events", "events")],
)
def test_a_sheet_of_tools_or_events_is_not_phases(library, tmp_path, heading, track):
    library.set_labels("op1", phases := timeline((0, 60, "a")))
    file = saved(tmp_path / "op1.csv", f"{heading},start,end\nb,5,9")
    library.import_labels(file)
    assert library.labels("op1") == {"phase": phases, track: timeline((5, 9, "b"))}
    assert outcomes(library.import_labels(file, track="phase")) == ["replaced"]


def test_a_dry_run_reports_what_the_import_would_and_stores_nothing(library, tmp_path):
    library.set_labels("op1", timeline((0, 60, "a")))
    files = [saved(tmp_path / f"op{n}.csv", HEADER + "b,5,9") for n in (1, 2)]
    before = library.label_sets()
    preview = library.import_labels(files, dry_run=True)
    assert library.label_sets() == before
    replaced = [(one.replaced_revision, one.replaced_labels) for one in preview.imported]
    assert replaced == [(1, ("a",)), (None, ())]
    assert library.import_labels(files) == preview


@pytest.mark.parametrize(("answer", "label"), [("n", "a"), ("y", "b")])
def test_a_terminal_is_asked_before_labels_are_replaced(
    library, trocar, tmp_path, monkeypatch, answer, label
):
    library.set_labels("op1", timeline((0, 60, "a")))
    monkeypatch.setattr("trocar.cli.labels._has_terminal", lambda: True)
    monkeypatch.setattr("sys.stdin", io.StringIO(f"{answer}\n"))
    ran = trocar("labels", "import", saved(tmp_path / "op1.csv", HEADER + "b,5,9"))
    assert "op1.csv would replace the phase labels of op1: a" in ran.err
    assert library.labels("op1")["phase"].labels == (label,)
