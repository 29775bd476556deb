from dataclasses import replace

import pytest

from tests.theatre import operation_clip
from trocar import Span, Timeline, UsageError
from trocar.library.annotation.edit_kinds import (
    Accept,
    Check,
    Mark,
    MoveBoundary,
    Paint,
    Redo,
    Rename,
    Split,
    Undo,
)
from trocar.store import labels
from trocar.store.labels import StaleLabelsError

CASE = "unlabelled"


def truth_of(library):
    return labels.truth(library.store, library.case(CASE)).get("phase")


def test_an_accepted_prediction_is_kept_but_is_not_truth(trained):
    predicted = trained.phases(CASE)
    assert [waiting.case for waiting in trained.review_queue()] == [CASE]
    trained.edit_labels(CASE, edit=Accept())
    assert trained.labels(CASE)["phase"] == predicted
    assert truth_of(trained) is None
    assert trained.review_queue() == []


def test_a_checked_case_is_truth_but_for_what_was_taken_away(trained):
    first, *rest = trained.phases(CASE)
    trained.edit_labels(CASE, edit=Paint(first.start_s, first.end_s))
    assert trained.phases(CASE) == trained.timelines().cases[-1].timeline == Timeline(rest)
    trained.edit_labels(CASE, edit=Check())
    assert truth_of(trained) == Timeline(Span(s.start_s, s.end_s, s.label) for s in rest)
    assert trained.review_queue() == []
    trained.edit_labels(CASE, edit=Undo())
    assert (truth_of(trained), trained.phases(CASE)) == (None, Timeline(rest))


def test_a_correction_makes_truth_of_what_was_touched_and_loses_no_prediction(trained):
    first, middle, last = trained.phases(CASE)
    trained.edit_labels(CASE, edit=Rename(middle.middle_s, "Other"))
    corrected = Span(middle.start_s, middle.end_s, "Other")
    assert truth_of(trained) == Timeline([corrected])
    assert trained.phases(CASE) == Timeline([first, corrected, last])


def test_a_split_prediction_stays_split_and_the_models(trained):
    first = trained.phases(CASE).spans[0]
    trained.edit_labels(CASE, edit=Split(3))
    assert truth_of(trained) is None
    trained.edit_labels(CASE, edit=Rename(1, "Other"))
    assert truth_of(trained) == Timeline([Span(0, 3, "Other")])
    assert trained.phases(CASE).spans[1] == replace(first, start_s=3)


def test_a_moved_prediction_is_truth_only_where_the_boundary_passed(trained):
    first, middle, last = trained.phases(CASE)
    trained.edit_labels(CASE, edit=MoveBoundary(first.end_s, to_s := first.end_s + 2))
    passed = Span(first.end_s, to_s, first.label)
    assert truth_of(trained) == Timeline([passed])
    assert trained.phases(CASE) == Timeline([first, passed, replace(middle, start_s=to_s), last])


def test_a_long_prediction_is_left_for_the_next_model_to_redraw(trained):
    trained.edit_labels(CASE, edit=Paint(0, 3, "Other"))
    assert trained.labels(CASE)["phase"] == Timeline([Span(0, 3, "Other")])


def test_undo_and_redo_walk_through_both_tracks(trained):
    def state():
        return trained.labels(CASE)

    states = [state()]
    for track, edit in [
        ("phase", Paint(3, 5, "Other")),
        ("out-of-body", Paint(1, 2, "outside")),
        ("phase", Accept()),
    ]:
        trained.edit_labels(CASE, edit=edit, track=track)
        states.append(state())
    for step, wanted in [(Undo(), 2), (Undo(), 1), (Redo(), 2), (Undo(), 1), (Undo(), 0)]:
        trained.edit_labels(CASE, edit=step)
        assert state() == states[wanted]
    assert not trained.edit_state(CASE).can_undo
    trained.edit_labels(CASE, edit=Mark(5, "Other"))
    with pytest.raises(UsageError, match="nothing to redo"):
        trained.edit_labels(CASE, edit=Redo())


def test_a_prediction_is_not_accepted_around_a_phase_with_no_end(trained):
    trained.edit_labels(CASE, edit=Mark(3, "Other"))
    with pytest.raises(UsageError, match="Other has no end yet"):
        trained.edit_labels(CASE, edit=Accept())


def test_undo_stops_at_an_import(trained, tmp_path):
    trained.edit_labels(CASE, edit=Mark(3, "Other"))
    (tmp_path / "labels.csv").write_text("start,end,label\n0:00,0:20,Open\n")
    assert trained.import_labels(tmp_path / "labels.csv", case=CASE).imported
    assert not trained.edit_state(CASE).can_undo


def test_a_prediction_that_was_never_seen_cannot_be_accepted(trained):
    seen = trained.edit_state(CASE).version
    model = trained.store.models.active()["phases"]
    newer = replace(model, about={**model.about, "notes": ["Another model."]})
    trained.use_model(trained.store.models.save(newer, origin="trained").id)
    with pytest.raises(StaleLabelsError):
        trained.edit_labels(CASE, edit=Accept(), version=seen)


def test_doubts_are_the_unsure_frames_that_nobody_has_labelled(trained):
    store = trained.store
    files, model = store.files(trained.case(CASE)), store.models.active()["phases"]
    results = {name: array.copy() for name, array in files.results(model).items()}
    results["confidence"][:] = 0.9
    results["confidence"][[10, 11, 14]] = 0.4
    files.write_results(model, results)
    trained.edit_labels(CASE, edit=Paint(0, 12, "Open"))
    assert trained.doubts(CASE) == Timeline([Span(12, results["starts_s"][15], "doubtful")])


def test_dragging_an_out_of_body_edge_corrects_only_what_it_passes(library, tmp_path):
    library.add(operation_clip(tmp_path / "trip.mp4", [(8, 12)], duration_s=24, fps=2))
    (found,) = library.privacy("trip").outside
    for move in (MoveBoundary(found.start_s, 8), MoveBoundary(found.end_s, 20)):
        library.edit_labels("trip", edit=move, track="out-of-body")
    assert library.privacy("trip").corrections == Timeline(
        [Span(found.start_s, 8, "inside"), Span(found.end_s, 20, "outside")]
    )


def test_a_phase_with_no_end_is_in_no_truth_export_or_figure(trained):
    def figures():
        return trained.phases(CASE), trained.encode_labels(), trained.cohort().phases

    before = figures()
    trained.edit_labels(CASE, edit=Mark(3, "Other"))
    assert figures() == before
    assert truth_of(trained) is None
    trained.rename_label("Other", to="Rinse")
    trained.edit_labels(CASE, edit=Mark(7))
    assert truth_of(trained) == Timeline([Span(3, 7, "Rinse")])


def test_a_span_of_any_length_is_a_span(trained):
    trained.edit_labels(CASE, edit=Paint(3, 3.03, "Other"))
    trained.edit_labels(CASE, edit=Mark(7))
    assert truth_of(trained) == Timeline([Span(3, 3.03, "Other")])
