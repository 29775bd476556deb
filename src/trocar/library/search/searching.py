"""Finding moments like a given one."""

from collections.abc import Callable, Collection, Iterable, Sequence
from dataclasses import dataclass, replace
from functools import cache
from pathlib import Path

from trocar.clock import format_time
from trocar.errors import LibraryError, UsageError
from trocar.index.ranking import Match, rank, refined
from trocar.index.scope import Stretches
from trocar.library.aliases import alias_of
from trocar.library.arguments import PathLike, one_or_many
from trocar.library.filters import FieldFilter
from trocar.library.phases import phases_of
from trocar.library.privacy.hiding import privacy_by_case_id, recheck
from trocar.library.search.query import Query, Time, make_query, moment_query
from trocar.library.search.scope import Scopes, unjudged_notes
from trocar.library.search.source import own_footage
from trocar.store import Case, Store
from trocar.store.index import Index, Snapshot
from trocar.timeline import Timeline

MOST_HITS = 1000
MOST_MARKS = 100
_ATTEMPTS = 3


@dataclass(frozen=True, slots=True)
class Hit:
    case: str
    start_s: float
    end_s: float
    score: float  # from -1 to 1, and comparable only within one search
    phase: str | None = None  # at its middle
    same_footage: bool = False  # it looks like the very footage of the query


Moment = Hit | tuple[str | Case, Time, Time]  # a case, a start and an end


def search(
    store: Store,
    query: Case | PathLike,
    *,
    start: Time | None = None,
    end: Time | None = None,
    top: int = 10,
    within: Iterable[str] = (),
    case_ids: Collection[int] | None = None,
    same_case: bool = False,
    per_case: int | None = None,
    phases: Iterable[str] = (),
    labels: Iterable[str] = (),
    fields: FieldFilter | None = None,
    right: Sequence[Moment] = (),
    wrong: Sequence[Moment] = (),
    sheet: PathLike | None = None,
    on_note: Callable[[str], None] = lambda note: None,
) -> list[Hit]:
    """Distinct moments like a moment of a case, a clip file or a still, the best first.

    A hit's case matches a glob of `within`, is one of `case_ids` and fits the `fields`. Its
    middle lies in one of the `phases`, and under each of the `labels`. Moments marked `right`
    draw the search towards them; those marked `wrong` push it away and are left out. `sheet`
    names a picture to draw of the query and its hits, masked as an export is. `on_note` is told of
    cases that were never judged for a phase or a label that was asked for.
    """
    _check_count("top", top)
    _check_count("per_case", top if per_case is None else per_case)
    if len(right) + len(wrong) > MOST_MARKS:
        raise UsageError(f"mark at most {MOST_MARKS} hits, not {len(right) + len(wrong)}")
    if sheet is not None:
        from trocar.library.search.sheet import check_sheet

        check_sheet(Path(sheet), hits=top)
    within, phases, labels = map(one_or_many, (within, phases, labels))

    def attempt(snapshot: Snapshot) -> list[Hit]:
        asked = make_query(store, snapshot, query, start=start, end=end)
        good, bad = ([_marked(store, snapshot, one) for one in marks] for marks in (right, wrong))
        scope = store.cached(Scopes).scope(
            snapshot,
            within=within,
            only=case_ids,
            case_fields=fields or {},
            phases=phases,
            labelled=labels,
            left_out=asked.case.id if asked.case and not same_case else None,
            barred=Stretches.of((b.case.id, b.start_s, b.end_s) for b in bad if b.case),
        )
        descriptor = refined(
            asked.descriptor,
            right=[mark.descriptor for mark in good],
            wrong=[mark.descriptor for mark in bad],
        )
        source = own_footage(store, snapshot, asked, scope)
        matches = rank(
            snapshot.shards,
            descriptor,
            length_s=asked.length_s,
            step_s=snapshot.model.step_s,
            scope=scope,
            top=top,
            per_case=per_case,
            first=source,
        )
        if _any_doubted(store, snapshot, matches):
            return attempt(snapshot)  # more of a case is hidden now
        hits = _hits(store, snapshot, matches)
        if source:  # its likeness is on another scale, and scores must not rise down the list
            hits[0] = replace(hits[0], score=1.0, same_footage=True)
        for note in unjudged_notes(store, scope.case_ids or (), phases=phases, labelled=labels):
            on_note(note)
        if sheet is not None:
            _draw(store, Path(sheet), asked, hits)
        return hits

    return _retrying_on_change(store, attempt)


def _retrying_on_change(store: Store, attempt: Callable[[Snapshot], list[Hit]]) -> list[Hit]:
    """Searching takes no lock, so it starts again if a case or a model goes meanwhile."""
    for attempts_left in reversed(range(_ATTEMPTS)):
        revision = store.catalogue.revision
        try:
            return attempt(store.cached(Index).snapshot())
        except (LibraryError, UsageError):
            if not attempts_left or revision == store.catalogue.revision:
                raise
    raise AssertionError


def _any_doubted(store: Store, snapshot: Snapshot, matches: Iterable[Match]) -> bool:
    """Give the second out-of-body vote to the matches in cases that have yet to get it."""
    privacy = privacy_by_case_id(store)
    for match in matches:
        if (its := privacy.get(match.case_id)) is None or its.is_provisional:
            case = store.cases[snapshot.cases[match.case_id].case]
            if recheck(store, case, (match.start_s + min(match.end_s, case.duration_s)) / 2):
                return True
    return False


def _marked(store: Store, snapshot: Snapshot, moment: Moment) -> Query:
    if isinstance(moment, Hit):
        moment = (moment.case, moment.start_s, moment.end_s)
    case, start, end = moment
    return moment_query(store, snapshot, store.cases[case], start=start, end=end)


def _draw(store: Store, file: Path, query: Query, hits: Sequence[Hit]) -> None:
    from trocar.library.privacy.masking import safe_frame, safe_frame_of_file
    from trocar.library.search.sheet import Strip, draw_sheet

    def strip(title: str, moment: Query | Hit, case: Case | None) -> Strip:
        def picture_at(time_s: float) -> bytes | None:
            if case:
                return safe_frame(store, case, time_s)
            return safe_frame_of_file(query.picture_at(time_s))

        detail = f"{format_time(moment.start_s)} - {format_time(moment.end_s)}"
        if isinstance(moment, Hit):
            detail += f"    {moment.score:.3f}    {moment.phase or ''}"
        title = f"{title} {alias_of(case)}" if case else title
        return Strip(title, detail, moment.start_s, moment.end_s, picture_at)

    cases = store.cases
    strips = [strip(f"{place}.", hit, cases[hit.case]) for place, hit in enumerate(hits, 1)]
    draw_sheet(file, query=strip("Query", query, query.case), hits=strips)


def _hits(store: Store, snapshot: Snapshot, matches: Iterable[Match]) -> list[Hit]:
    models = store.models.active()

    @cache
    def phases(case_id: int) -> Timeline:
        return phases_of(store, snapshot.cases[case_id].case, models).merged()

    return [
        Hit(
            case=snapshot.cases[match.case_id].case.name,
            start_s=round(match.start_s, 6),
            end_s=min(round(match.end_s, 6), snapshot.cases[match.case_id].duration_s),
            score=round(min(match.score, 1.0), 4),
            phase=phases(match.case_id).label_at((match.start_s + match.end_s) / 2),
        )
        for match in matches
    ]


def _check_count(name: str, count: int) -> None:
    if not 1 <= count <= MOST_HITS:
        raise UsageError(f"{name} is from 1 to {MOST_HITS}, not {count}")
