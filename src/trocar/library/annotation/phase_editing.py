"""Saving an edit of the phases that a person sees, which are partly theirs and partly predicted."""

from bisect import bisect_right
from dataclasses import replace
from itertools import pairwise

from trocar.errors import UsageError
from trocar.library.annotation.edit_kinds import Accept, Change, Check, Split
from trocar.library.annotation.edits import Marked, changed
from trocar.library.phases import CasePhases
from trocar.library.stretches import cuts, rejoined
from trocar.privacy.stretches import without
from trocar.store.revisions import Revision
from trocar.timeline import Span, Timeline

# While it is edited, a prediction that is saved has a source of its own.
_ACCEPTED = "accepted"


def edited(
    own: Revision, predicted: Timeline, edit: Change | Accept | Check, *, duration_s: float
) -> Revision:
    """What to save in place of `own`. A prediction that nobody touched is not saved."""
    seen = _seen(own, predicted)
    if isinstance(edit, Accept) and not predicted:
        raise UsageError("there is no prediction to accept; train a phase model first")
    if isinstance(edit, Accept | Check) and own.marks:
        raise UsageError(f"{own.marks[0].label} has no end yet; mark its end first")
    if isinstance(edit, Accept):
        kept = (s if s.source == "person" else replace(s, source=_ACCEPTED) for s in seen)
        return _saved(own, rejoined(kept, cuts_s=cuts(seen)), predicted)
    if isinstance(edit, Check):
        if not seen:
            raise UsageError("this case has no phases yet; label them first")
        checked = rejoined((Span(s.start_s, s.end_s, s.label) for s in seen), cuts_s=cuts(seen))
        return replace(own, timeline=checked, judged=without([Span(0, duration_s)], checked))
    wanted, marks = changed(Marked(seen, own.marks), edit, duration_s=duration_s)
    if isinstance(edit, Split):  # or the model would join the halves again
        untouched = set(seen)
        wanted = Timeline(
            s if s in untouched or s.source == "person" else replace(s, source=_ACCEPTED)
            for s in wanted
        )
    # A person's own label gives way to the model. A prediction that they took away stays away.
    erased = without(seen, wanted)
    if not any(span.source != "person" for span in erased):
        erased = Timeline()
    empty = Timeline(Span(s.start_s, s.end_s) for s in [*own.judged, *erased]).joined()
    return _saved(
        replace(own, marks=tuple(marks), judged=without(empty, wanted)), wanted, predicted
    )


def refilled(own: Revision, predicted: Timeline, *, like: Revision) -> Revision:
    """`own`, which also shows in its gaps the predictions that `like` showed there."""
    seen = _seen(own, predicted)
    guesses = [span for span in _seen(like, predicted) if span.source == "model"]
    missing = without(guesses, [*seen, *own.judged])
    return _saved(own, rejoined([*seen, *missing], cuts_s=cuts(seen)), predicted)


def _seen(own: Revision, predicted: Timeline) -> Timeline:
    saved = Timeline(
        s if s.source == "person" else replace(s, source=_ACCEPTED) for s in own.timeline
    )
    return CasePhases(saved, predicted, own.judged).merged()


def _saved(own: Revision, wanted: Timeline, predicted: Timeline) -> Revision:
    """What the person left to the model stays the model's, so that a better one can redraw it."""
    kept = Timeline(span for span in wanted if span.source != "model")
    # But the model fills no short gap, so a guess in one would vanish unless it is saved.
    shown = CasePhases(kept, predicted, own.judged).merged()
    unfilled = [s for s in wanted if s.source == "model" and not _overlaps(s, shown)]
    # And one that carries on an accepted prediction joins it.
    shown = Timeline([*shown, *(replace(span, source=_ACCEPTED) for span in unfilled)])
    carrying_on = {
        span
        for first, second in pairwise(shown)
        if (first.end_s, first.label) == (second.start_s, second.label)
        and {first.source, second.source} == {"model", _ACCEPTED}
        for span in (first, second)
    }
    spans = [
        span if span.source == "person" else replace(span, source="model")
        for span in shown
        if span.source != "model" or span in carrying_on
    ]
    return replace(own, timeline=rejoined(spans, cuts_s=cuts(wanted)))


def _overlaps(span: Span, phases: Timeline) -> bool:
    first = bisect_right(phases.spans, span.start_s, key=lambda each: each.end_s)
    return first < len(phases) and phases.spans[first].start_s < span.end_s
