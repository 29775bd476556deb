"""A read-only view of the library for one role.

The routes that viewers have are given a view and no library, so whatever is added to the library
stays unseen until it is let in here.
"""

import threading
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from itertools import chain, groupby
from operator import attrgetter
from pathlib import Path

from trocar.access.visible import (
    CaseFilter,
    PublicError,
    VisibleCase,
    VisibleCases,
    no_case,
    told_to_anyone,
)
from trocar.actor import current_actor
from trocar.cohort import Cohort, InStep
from trocar.errors import InputError, UsageError
from trocar.library.annotation.editing import EditState
from trocar.library.annotation.history import Authored
from trocar.library.colours import colour_order
from trocar.library.filters import spellings_of
from trocar.library.mentions import Mention
from trocar.library.phases import phases_of
from trocar.library.presence.tracks import presence_of
from trocar.library.privacy.hiding import Privacy, privacy_by_case_id, privacy_of
from trocar.library.search.by_name import Audience
from trocar.library.search.searching import Hit
from trocar.library.timelines import CaseTimeline, Timelines
from trocar.library.verbs import Library
from trocar.privacy.stretches import without
from trocar.roles import Role
from trocar.store import Case, fields, labels
from trocar.store.collections import Collection
from trocar.store.notes import Note
from trocar.store.revisions import Revision
from trocar.timeline import PHASE_TRACK, Span, Timeline

# Any other track may have come from a file of free text.
_VIEWERS_TRACKS = ("tools",)


@dataclass(frozen=True, slots=True, kw_only=True)
class Moment:
    case_id: str  # the alias
    start_s: float
    end_s: float


@dataclass(frozen=True, slots=True, kw_only=True)
class SearchOptions:
    top: int = 24
    fields: list[str] = field(default_factory=list)  # each `name=value`
    phases: list[str] = field(default_factory=list)
    same_case: bool = False
    per_case: int | None = None
    right: list[Moment] = field(default_factory=list)
    wrong: list[Moment] = field(default_factory=list)


@dataclass(frozen=True, slots=True)
class PresenceTrack:
    """A track whose labels may overlap."""

    spans: Timeline
    labels: Sequence[str]  # those that a person or a model has looked for
    absent: Timeline  # where a person said so


@dataclass(frozen=True, slots=True, kw_only=True)
class OpenCase:
    """All that a role may see of one case."""

    visible: VisibleCase
    privacy: Privacy
    other_tracks: Mapping[str, PresenceTrack]
    doubts: Timeline
    notes: Sequence[Note]
    edit_state: EditState | None  # this and what follows are not for viewers
    authors: Sequence[Authored]
    field_authors: Mapping[str, str]
    recordings: Sequence[Path]


class LibraryView:
    """The library as one role may see it. No method writes."""

    def __init__(self, library: Library, role: Role) -> None:
        self.is_owner = role != "viewer"  # admins and editors see all that the library holds
        self._library, self._store = library, library.store
        self._built_from: tuple[object, object] = None, None
        self._latest = VisibleCases()
        self._building = threading.Lock()

    @property
    def rate_hz(self) -> float:
        return self._store.rate_hz if self._store.exists else 1.0

    @property
    def last_phase_order(self) -> Sequence[str]:
        """The order of the phases as it was last shown."""
        return self._latest.phase_order

    def cases(self) -> VisibleCases:
        """The same object until something changes."""
        if not self._store.exists:
            return self._latest
        with self._building:
            timelines, privacy = self._library.timelines(), privacy_by_case_id(self._store)
            if timelines is not self._built_from[0] or privacy is not self._built_from[1]:
                self._latest = self._rebuilt(timelines, privacy)
                self._built_from = timelines, privacy
            return self._latest

    def case(self, alias: str) -> Case:
        """One case as it is now, without going through the whole library after each edit."""
        case = self._if_visible(self._latest, alias) or self._if_visible(self.cases(), alias)
        if case is None:
            raise no_case(alias)
        return case

    def resolve(self, moment: Moment) -> tuple[Case, float, float]:
        """A moment as the library's verbs take it."""
        return self.case(moment.case_id), moment.start_s, moment.end_s

    def open(self, case: Case, *, apart: bool = False) -> OpenCase:
        """With `apart`, an editor's own phases, and none of what might lead them."""
        store, apart = self._store, apart and self.is_owner
        # Read before the labels, so that a change in between makes an edit stale, not wrong.
        edit_state = self._library.edit_state(case, apart=apart) if self.is_owner else None
        annotator = current_actor().user if apart else None
        own = labels.find(store, case, PHASE_TRACK, annotator) or Revision.blank(PHASE_TRACK)
        privacy = privacy_of(store, case)
        signatures = fields.signatures(store, case) if self.is_owner else {}
        timed = CaseTimeline(
            case,
            fields.of_case(store, case),
            own.timeline,
            None if apart else phases_of(store, case).predicted,
            own.marks,
            self._library.procedure(case),
            left_empty=own.judged,
        )
        return OpenCase(
            visible=VisibleCase(timed, privacy.is_withheld, is_identified=self.is_owner),
            privacy=privacy,
            other_tracks={} if apart else self._presence(case),
            doubts=Timeline() if apart else self._library.doubts(case),
            notes=() if apart else self.notes(case=case),
            edit_state=edit_state,
            authors=self._library.label_authors(case) if self.is_owner and not apart else (),
            field_authors={name: by.author for name, by in signatures.items()},
            recordings=self._library.recordings(case) if self.is_owner else (),
        )

    def colour_places(self, cases: VisibleCases) -> dict[str, int]:
        """By phase, its place in the palette, which is the same for every role."""
        order = colour_order(self._store, cases.phase_order) if cases.phases else []
        return {label: place for place, label in enumerate(order) if label in cases.phases}

    def picture(self, case: Case, time_s: float | None) -> bytes | None:
        """The stored JPEG nearest a time, or None where that is hidden.

        With no time, the middle of the longest stretch that is not hidden.
        """
        if time_s is None:
            stretches = without([Span(0, case.duration_s)], privacy_of(self._store, case).hidden)
            time_s = max(stretches, key=lambda span: span.duration_s, default=Span(0, 1)).middle_s
        return self._library.thumbnail(case, time_s, safe=not self.is_owner)

    def piece(self, case: Case, start_s: float, end_s: float) -> bytes:
        return self._library.piece(case, start_s, end_s, safe=not self.is_owner)

    def original(self, case: Case) -> Path | None:
        return self._library.playable_file(case) if self.is_owner else None

    def notes(self, words: str = "", *, case: Case | None = None) -> list[Note]:
        """Those that the role may read, if it sees their case: answers need a `VisibleCase`."""
        return [one for one in self._library.notes(words, case=case) if self.is_owner or one.shared]

    def collections(self) -> list[Collection]:
        return [one for one in self._library.collections() if self.is_owner or one.shared]

    def cohort(
        self,
        cases: VisibleCases,
        wanted: CaseFilter,
        *,
        like: str | None = None,
        by: str | None = None,
        against: str | None = None,
    ) -> Cohort:
        """A case's number or date would tell a viewer when it was, so only the owner plots."""
        if not self.is_owner and against:
            raise PublicError("only the library's owner can plot cases against a date or number")
        if not self.is_owner and by and by not in cases.field_values:
            raise PublicError(f"there is no field {by!r} to group by")
        ids = cases.ids(wanted)
        return self._library.cohort(case_ids=ids, like=like, by=by, against=against, aliased=True)

    def find(
        self, name: str, cases: VisibleCases, wanted: CaseFilter, *, on_note: Callable[[str], None]
    ) -> list[Mention]:
        """In the order of the names that the role sees."""
        if not cases.all:
            return []
        audience = None if self.is_owner else Audience(cases.by_id, (PHASE_TRACK, *_VIEWERS_TRACKS))
        ids = cases.ids(replace(wanted, phases=()))
        with told_to_anyone():
            phases = spellings_of(wanted.phases, among=cases.phases, kind="phase")
            hits = self._library.find(
                name, case_ids=ids, phases=phases, audience=audience, on_note=on_note
            )
        by_case = {case: list(its) for case, its in groupby(hits, key=attrgetter("case"))}
        return list(chain.from_iterable(by_case.get(one.timed.case.name, ()) for one in cases.all))

    def in_step(self, first: str, second: str) -> InStep:
        cases = self.cases()
        first, second = cases[first].timed.alias, cases[second].timed.alias
        return self._library.in_step(first, second, aliased=True)

    def search(
        self, query: Moment | Path, options: SearchOptions, *, on_note: Callable[[str], None]
    ) -> list[tuple[VisibleCase, Hit]]:
        """Moments like one of a case, or like a clip or a still."""
        cases = self.cases()
        source, start, end = (query, None, None) if isinstance(query, Path) else self.resolve(query)
        if unknown := set(options.phases) - cases.phases:
            raise PublicError(f"there is no phase {min(unknown)!r}")
        if not cases.all:
            return []
        try:
            hits = self._library.search(
                source,
                start=start,
                end=end,
                top=options.top,
                case_ids=cases.ids(CaseFilter(fields=options.fields)),
                same_case=options.same_case,
                per_case=options.per_case,
                phases=set(options.phases),
                right=list(map(self.resolve, options.right)),
                wrong=list(map(self.resolve, options.wrong)),
                on_note=on_note,
            )
        except (InputError, UsageError) as error:
            if not isinstance(query, Path) or not str(error).startswith(str(query)):
                raise
            raise PublicError(str(error).replace(str(query), query.name)) from error
        return [(one, hit) for hit in hits if (one := cases.by_real_name.get(hit.case))]

    def _presence(self, case: Case) -> dict[str, PresenceTrack]:
        found = presence_of(self._store, case)
        hidden = () if self.is_owner else found.hidden
        return {
            name: PresenceTrack(
                without(spans, hidden), found.labels[name], without(found.absent(name), hidden)
            )
            for name, spans in found.tracks.items()
            if self.is_owner or name in _VIEWERS_TRACKS
        }

    def _rebuilt(self, timelines: Timelines, privacy: Mapping[int, Privacy]) -> VisibleCases:
        earlier, cases = self._latest.by_id, []
        for timed in timelines.cases:
            # A case that has been removed since the timelines were read has no privacy.
            is_withheld = timed.case.id not in privacy or privacy[timed.case.id].is_withheld
            one = earlier.get(timed.case.id)
            if not (one and one.timed is timed and one.is_withheld == is_withheld):
                one = VisibleCase(timed, is_withheld, is_identified=self.is_owner)
            if self.is_owner or not is_withheld:
                cases.append(one)
        return VisibleCases(cases, timelines.phases)

    def _if_visible(self, cases: VisibleCases, alias: str) -> Case | None:
        if alias not in cases.by_alias:
            return None
        case = self._store.cases.with_id(cases[alias].timed.case.id)
        is_visible = case and (self.is_owner or not privacy_of(self._store, case).is_withheld)
        return case if is_visible else None
