"""Authors of people's work, undo of one's own, and labelling apart."""

import pytest

from tests.labelled import rows_of
from tests.theatre import operation_clip
from trocar import Library, Span, Timeline, UsageError
from trocar.actor import Actor, acting_as
from trocar.library.annotation.edit_kinds import Check, Paint, Redo, Undo
from trocar.library.presence.judging import Judge
from trocar.metrics import agreement
from trocar.metrics.annotators import Disagreement, compare_annotators

CASE = "unlabelled"


def editor(number):
    return acting_as(Actor(f"editor-{number}", "web"))


def edit(library, number, change, *, case=CASE, **options):
    with editor(number):
        library.edit_labels(case, edit=change, **options)


def test_undo_takes_back_ones_own_change_and_names_who_is_in_its_way(trained):
    predicted = trained.phases(CASE)
    edit(trained, 1, Paint(0, 4, "Rinse"))
    edit(trained, 2, Paint(4, 6, "Rinse"))
    edit(trained, 1, Undo())
    assert [s for s in trained.phases(CASE) if s.source == "person"] == [Span(4, 6, "Rinse")]
    assert trained.phases(CASE).label_at(1) == predicted.label_at(1)
    with pytest.raises(UsageError, match="you have nothing to undo"):
        edit(trained, 1, Undo())
    edit(trained, 1, Redo())
    edit(trained, 2, Paint(2, 3, "Open"))
    with pytest.raises(UsageError, match="editor-2 changed the same stretch since, at 0:02"):
        edit(trained, 1, Undo())


def test_undo_never_shows_what_a_colleague_hid_too(trained):
    edit(trained, 1, Paint(2, 10, "outside"), track="out-of-body")
    edit(trained, 2, Paint(4, 6, "outside"), track="out-of-body")
    with pytest.raises(UsageError, match="editor-2"):
        edit(trained, 1, Undo())
    edit(trained, 2, Undo())
    assert trained.privacy(CASE).hides(5)
    edit(trained, 1, Undo())
    assert not trained.privacy(CASE).hides(5)


def test_authors_outlast_a_renaming_a_join_a_split_and_a_backup(library, tmp_path):
    parts = [operation_clip(tmp_path / f"{n}.mp4", duration_s=n, fps=2) for n in (6, 8)]
    library.add(parts)
    edit(library, 1, Paint(0, 3, "Open"), case="8")
    edit(library, 2, Paint(3, 5, "Open"), case="8")
    edit(library, 1, Judge(1, 2, "Smoke"), case="8", track="tags")
    with editor(2):
        library.correct_outside("8", start=6, end=7, outside=True)
        library.add_note("8", time=1, text="Look")
        library.draw_box("8", (0, 0, 0.5, 0.5))
        library.set_fields("8", {"site": "North"})

    def authors(opened):
        labelled = [
            (one.track, one.start_s, one.author)
            for one in opened.label_authors("8")
            if one.track != "phase" or one.label == "Access"
        ]
        rest = {(c.kind, c.author) for c in opened.case_history("8") if c.kind != "labels"}
        return sorted(labelled), rest

    with editor(3):
        library.rename_label("Open", to="Access")
        library.set_fields("8", {"site": "North"})
        wanted = authors(library)
        assert wanted == (
            [
                ("out-of-body", 6, "editor-2"),
                ("phase", 0, "editor-1"),
                ("phase", 3, "editor-2"),
                ("tags", 0, "editor-1"),
            ],
            {("note", "editor-2"), ("box", "editor-2"), ("field", "editor-2")},
        )
        library.add(parts, case="both")
        joined = [
            (a.start_s, a.author) for a in library.label_authors("both") if a.label == "Access"
        ]
        assert joined == [(6, "editor-1"), (9, "editor-2")]
        library.split("both")
        assert authors(library) == wanted
        library.backup(tmp_path / "work.zip")
        restored = Library(tmp_path / "restored")
        restored.restore(tmp_path / "work.zip")
        assert authors(restored) == wanted


def test_sets_labelled_apart_count_only_once_chosen(trained, trocar):
    predicted = trained.phases(CASE)
    for number, boundary_s in ((1, 10), (2, 15)):
        edit(trained, number, Paint(0, boundary_s, "Open"), apart=True)
        edit(trained, number, Paint(boundary_s, 20, "Close"), apart=True)
    edit(trained, 1, Check(), apart=True)
    assert (trained.agreement(CASE).pairs, trained.agreement(CASE).unfinished) == ({}, ["editor-2"])
    assert "editor-2" not in {change.author for change in trained.case_history(CASE)}
    edit(trained, 2, Check(), apart=True)
    assert trained.phases(CASE) == predicted
    scores = trained.agreement(CASE).pairs["editor-1", "editor-2"]
    assert (scores.percent, scores.kappa) == (75, 0.5)
    assert scores.disagreements == [Disagreement(10, 15, "Close", "Open")]
    assert (scores.phases["Open"].second_s, scores.phases["Close"].percent) == (15, 50)
    printed = trocar("score", CASE, "--json", "--library", trained.path).json
    assert printed["annotators"]["editor-1 / editor-2"]["kappa"] == 0.5
    with editor(3):
        trained.choose_reference(CASE, annotator="editor-2")
    assert rows_of(trained.phases(CASE)) == [(0, 15, "Open"), (15, 20, "Close")]
    latest = trained.case_history(CASE)[0]
    assert (latest.action, latest.author) == ("chosen", "editor-3")
    assert {one.author for one in trained.label_authors(CASE)} == {"editor-2"}


def test_time_that_only_one_labelled_is_a_disagreement_in_either_order():
    first = Timeline([Span(0, 4, "A"), Span(4, 8, "B")])
    second = Timeline([Span(2, 4, "A"), Span(4, 10, "B")])
    for pair in ((first, second), (second, first)):
        scores = compare_annotators(*pair)
        assert scores.percent == agreement(*pair) == 60
        assert scores.kappa == pytest.approx((0.6 - 0.36) / (1 - 0.36))
    assert compare_annotators(first.within(0, 4), first.within(0, 4)).kappa is None
