"""What is hidden of each case, and the owner's say in it."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from functools import cached_property

from trocar.clock import parse_time
from trocar.errors import UsageError
from trocar.labels.names import OUTSIDE_TRACK as OUTSIDE_TRACK
from trocar.library.privacy import out_of_body
from trocar.privacy.stretches import INSIDE, OUTSIDE, corrected, says_inside
from trocar.progress import Progress, silent
from trocar.store import Case, Store, corrections, outside
from trocar.store.per_case import PerCase
from trocar.timeline import Span, Timeline

ENDOSCOPIC = "endoscopic"  # a setting of the library
NEARLY_ALL = 0.8


class WithheldError(UsageError):
    """The case may not leave its owner's hands until they say what it is."""


@dataclass(frozen=True)
class Privacy:
    """How one case may be shown."""

    detected: Timeline
    """What the detector found. Empty if the case is not endoscopic."""
    corrections: Timeline
    """The corrections in force. Those labelled `inside` are shown; any other label hides."""
    is_endoscopic: bool
    is_withheld: bool
    """Nearly all of it looks outside: it is for its owner alone, who sees all of it."""
    is_provisional: bool = False
    """It has been judged by colour alone so far."""

    @cached_property
    def outside(self) -> Timeline:
        """The track to show: what was detected, as corrected."""
        return corrected(self.detected, self.corrections)

    @cached_property
    def hidden(self) -> Timeline:
        """What is left out of hits and thumbnails."""
        return corrected(Timeline(), self.corrections) if self.is_withheld else self.outside

    @cached_property
    def shown(self) -> Timeline:
        """The stretches that a person showed."""
        return Timeline(filter(says_inside, self.corrections))

    def hides(self, time_s: float) -> bool:
        return self.hidden.label_at(time_s) is not None


def privacy(store: Store, case: str | Case) -> Privacy:
    """Which stretches of a case are hidden or were shown, and whether it is endoscopic."""
    return final_privacy_of(store, store.cases[case])


def privacy_of_all(store: Store) -> dict[str, Privacy]:
    """By the name of the case."""
    found = privacy_by_case_id(store)
    return {
        case.name: final_privacy_of(store, case) if its.is_provisional else its
        for case in store.cases
        if (its := found.get(case.id))
    }


def correct_outside(
    store: Store, case: str | Case, *, start: float | str, end: float | str, outside: bool | None
) -> None:
    """Say that a stretch is outside or inside the patient; None leaves it to the detector.

    False and None end the hides in that stretch, whoever made them.
    """
    found = store.cases[case]
    span = span_of(found, start, end)
    if outside is None:
        corrections.write(store, found, [], reset=[span])
    else:
        label = OUTSIDE if outside else INSIDE
        corrections.write(store, found, [replace(span, label=label)])


def learn_outside(store: Store, *, progress: Progress = silent) -> list[str]:
    """Judge every case again in the light of all corrections. Returns the cases changed."""
    by_people = {
        case_id: Timeline(span for span in spans if span.source == "person")
        for case_id, spans in corrections.of_all(store).items()
    }
    return out_of_body.learn_and_survey(store, labels_by_case=by_people, progress=progress)


def set_endoscopic(
    store: Store, endoscopic: bool | None, *, cases: Iterable[str | Case] | None = None
) -> None:
    """Say what some cases, or else all the library, are. None takes that back.

    What is said of a case overrules what is said of the library.
    """
    if cases is None:
        store.catalogue.set_setting(ENDOSCOPIC, endoscopic is not False)
        return
    with store.catalogue.writing():
        for case in [cases] if isinstance(cases, str) else cases:
            outside.say_endoscopic(store, store.cases[case], endoscopic)


def final_privacy_of(store: Store, case: Case) -> Privacy:
    """With both votes, which whatever leaves the library needs. The first time may take long."""
    if (found := privacy_of(store, case)).is_provisional:
        out_of_body.survey(store, case, is_final=True)
        return privacy_of(store, case)
    return found


def recheck(store: Store, case: Case, time_s: float) -> bool:
    """Give one moment of a provisionally judged case the second vote, before it is offered.

    If the vote doubts it, the whole case is judged by both votes, and the answer is True.
    """
    if not privacy_of(store, case).is_provisional:
        return False
    if is_doubted := out_of_body.vote_doubts(store, case, time_s):
        final_privacy_of(store, case)
    return is_doubted


def privacy_of(store: Store, case: Case) -> Privacy:
    return _privacy(
        # No case counts as safe for want of a look at it.
        outside.surveys(store, case).get(case.id) or out_of_body.survey(store, case),
        corrections.of_case(store, case),
        said=outside.said_endoscopic(store, case),
        of_library=library_is_endoscopic(store),
    )


def privacy_by_case_id(store: Store) -> Mapping[int, Privacy]:
    """By case id. It is the same object until something in it changes."""
    return _kept.get(store, key=library_is_endoscopic(store))


def library_is_endoscopic(store: Store) -> bool:
    return bool(store.catalogue.setting(ENDOSCOPIC, True))


def _read_all(store: Store) -> dict[int, Privacy]:
    cases, surveys = list(store.cases), outside.surveys(store)
    made, said = corrections.of_all(store), outside.said_endoscopic_of_all(store)
    of_library = library_is_endoscopic(store)
    return {
        case.id: _privacy(
            surveys.get(case.id) or out_of_body.survey(store, case),
            made.get(case.id, Timeline()),
            said=said.get(case.id),
            of_library=of_library,
        )
        for case in cases
    }


_kept = PerCase(of_case=privacy_of, of_all=_read_all)


def span_of(case: Case, start: float | str | None, end: float | str | None) -> Span:
    """A stretch as typed. An end past the case's own is brought back to it."""
    start_s = 0.0 if start is None else parse_time(start)
    if start_s >= case.duration_s:
        raise UsageError(f"{start_s:g} s is past the end of {case.name}, at {case.duration_s:g} s")
    return Span(start_s, case.duration_s if end is None else min(parse_time(end), case.duration_s))


def _privacy(
    survey: outside.Survey, made: Timeline, *, said: bool | None, of_library: bool
) -> Privacy:
    is_endoscopic = of_library if said is None else said
    stretches_s = survey.stretches_s if is_endoscopic else ()
    detected = Timeline(Span(start, end, OUTSIDE, source="model") for start, end in stretches_s)
    is_withheld = is_endoscopic and survey.share >= NEARLY_ALL
    is_provisional = is_endoscopic and survey.is_provisional
    return Privacy(detected, made, is_endoscopic, is_withheld, is_provisional)
