"""Each case's named stretches, and which names it was judged for."""

import threading
from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping
from dataclasses import replace
from functools import cached_property
from typing import NamedTuple

from trocar.cohort import CaseFigures
from trocar.cohort.summary import count_of_cases
from trocar.errors import Message
from trocar.labels.names import some_of
from trocar.labels.words import natural_key
from trocar.library.presence.tracks import CasePresence, presence_of_all
from trocar.library.stretches import stretches
from trocar.library.timelines import CaseTimeline, Timelines, timelines
from trocar.privacy.stretches import without
from trocar.store import Store
from trocar.timeline import PHASE_TRACK, Span, Timeline

TOOL_TRACK = "tools"
NOTE = "note"  # the track of a mention that is a note

Name = tuple[str, str]  # a track and a label


class Mention(NamedTuple):
    """A stretch that bears a label, or the seconds after a note."""

    case: str
    start_s: float
    end_s: float
    label: str  # of a note, its text
    source: str  # person, if all of it is a person's, or model
    track: str
    confidence: float | None = None


class CaseMentions:
    """One case's labels on all its tracks."""

    def __init__(self, timed: CaseTimeline, presence: CasePresence) -> None:
        self.timed, self.presence = timed, presence
        self._shown: dict[Name, tuple[Timeline, list[Mention]]] = {}

    @cached_property
    def spans(self) -> dict[Name, list[Span]]:
        found = defaultdict(list)
        for track, timeline in {**self.presence.tracks, PHASE_TRACK: self.timed.timeline}.items():
            for span in timeline:
                found[track, span.label].append(span)
        return dict(found)

    @cached_property
    def names(self) -> frozenset[Name]:
        """Those that it has, and those that were looked for in vain."""
        judged = self.presence.labels.items()
        return frozenset([*self.spans, *((track, one) for track, its in judged for one in its)])

    def shown(self, name: Name, hidden: Timeline) -> list[Mention]:
        """The stretches of one name, whole though partly corrected, less what is hidden."""
        kept = self._shown.get(name)
        if kept is None or kept[0] is not hidden:
            spans = stretches(Timeline(self.spans.get(name, [])))
            case, track = self.timed.case.name, name[0]
            found = [
                Mention(case, one.start_s, one.end_s, one.label, one.source, track, one.confidence)
                for one in (without(spans, hidden) if hidden else spans)
            ]
            kept = self._shown[name] = hidden, found
        return kept[1]

    def figures(self, *, aliased: bool) -> CaseFigures:
        """Its time in each phase and with each tool."""
        return replace(self._figures, case=self.timed.alias) if aliased else self._figures

    @cached_property
    def _figures(self) -> CaseFigures:
        tools = self.presence.tracks.get(TOOL_TRACK, Timeline())
        return self.timed.figures(aliased=False).with_tools(tools)

    def is_judged(self, name: Name, every: Timelines) -> bool:
        if name in self.names:
            return True
        track, label = name
        if track != PHASE_TRACK:
            return self.presence.is_judged(track, label)
        procedure = self.timed.procedure
        return bool(self.timed.timeline and procedure and label in every.phases_of(procedure.name))


class Mentions:
    """The mentions of all cases, as they were at one moment."""

    def __init__(self, every: Timelines, by_id: Mapping[int, CaseMentions]) -> None:
        self.timelines, self.by_id = every, by_id  # in the order of their names

    def names(self, case_ids: Iterable[int]) -> set[Name]:
        return set[Name]().union(*{self.by_id[case_id].names for case_id in case_ids})

    def unjudged_notes(
        self, names: Iterable[Name], case_ids: Collection[int], *, named: bool = False
    ) -> list[str]:
        """Notes that say how many of the cases were never judged for each label, or `named`."""
        by_label = defaultdict(list)
        for name in sorted(names):
            by_label[name[1]].append(name)
        cases = [self.by_id[key] for key in case_ids if key in self.by_id]
        by_count = defaultdict(list)
        for label, its in by_label.items():
            unjudged = cases
            for name in its:
                unjudged = [one for one in unjudged if not one.is_judged(name, self.timelines)]
            cases_named = (one.timed.case.name for one in unjudged)
            which = some_of(sorted(cases_named, key=natural_key)) if named else ""
            by_count[len(unjudged), which].append(label)
        return [
            Message(
                f"{count:,} of {count_of_cases(len(cases))} {'was' if count == 1 else 'were'} "
                f"never judged for {some_of(labels)}, by a person or a model"
                + (f": {which}." if which else "."),
                code="never_judged",
            )
            for (count, which), labels in by_count.items()
            if count
        ]


class _Cache:
    def __init__(self, store: Store) -> None:
        self._store, self._lock = store, threading.Lock()
        self._sources: tuple[object, ...] = None, None
        self._latest = Mentions(Timelines({}), {})

    def now(self) -> Mentions:
        with self._lock:
            store = self._store
            sources = timelines(store), presence_of_all(store)
            every, presence = sources
            if any(new is not old for new, old in zip(sources, self._sources, strict=True)):
                cases = {
                    key: self._of(timed, presence[key])
                    for timed in every.cases
                    if (key := timed.case.id) in presence
                }
                self._sources, self._latest = sources, Mentions(every, cases)
            return self._latest

    def _of(self, timed: CaseTimeline, presence: CasePresence) -> CaseMentions:
        old = self._latest.by_id.get(timed.case.id)
        if old and old.timed is timed and old.presence is presence:
            return old
        return CaseMentions(timed, presence)


def mentions(store: Store) -> Mentions:
    """Only the cases that have changed since the last call are worked out again."""
    return store.cached(_Cache).now()
