"""Cases beside each other, and beside a cohort.

With `aliased`, cases are asked for, filtered, ordered and answered by alias, and never by name.
"""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import replace

from trocar.cohort import Cohort, InStep, Standing, summarise
from trocar.cohort import in_step as align_by_phase
from trocar.cohort.summary import count_of_cases
from trocar.errors import Message, UsageError
from trocar.library.arguments import name_pattern, one_or_many
from trocar.library.cohorts.aliases import alias_of, look_up
from trocar.library.cohorts.timelines import KeptTimelines, TimedCase, Timelines
from trocar.store import Store
from trocar.store import fields as stored_fields


def timelines(store: Store) -> Timelines:
    """Every case with its alias, fields and phases. The same object until something changes."""
    return store.cached(KeptTimelines).now()


def aliases(store: Store, *aliases: str) -> dict[str, str]:
    """By alias, the name of the case: for the aliases given, or else for every case."""
    cases = {alias_of(case): case for case in store.cases}
    found = [look_up(cases, alias) for alias in aliases] or cases.values()
    return {alias_of(case): case.name for case in found}


def cohort(
    store: Store,
    *,
    within: str | Sequence[str] = (),
    fields: Mapping[str, str] | None = None,
    case_ids: Collection[int] | None = None,
    aliased: bool = False,
) -> Cohort:
    """Phase durations and unusual cases, among those that match any glob and every field."""
    every = timelines(store)
    chosen = selected(
        store, every, within=within, fields=fields, case_ids=case_ids, aliased=aliased
    )
    return _cohort(store, every, chosen, aliased=aliased)


def compare(
    store: Store,
    case: str,
    *,
    within: str | Sequence[str] = (),
    fields: Mapping[str, str] | None = None,
    case_ids: Collection[int] | None = None,
    aliased: bool = False,
) -> Standing:
    """A case against a cohort, to which it need not belong."""
    figures = _timed(store, timelines(store), case, aliased=aliased).figures(aliased=aliased)
    others = cohort(store, within=within, fields=fields, case_ids=case_ids, aliased=aliased)
    return others.standing(figures)


def in_step(store: Store, first: str, second: str, *, aliased: bool = False) -> InStep:
    """The moments of two cases that belong together, by phase."""
    every = timelines(store)
    one, other = (_timed(store, every, case, aliased=aliased) for case in (first, second))
    durations_s = (one.case.duration_s, other.case.duration_s)
    return align_by_phase(one.timeline, other.timeline, durations_s=durations_s)


def _timed(store: Store, timelines: Timelines, case: str, *, aliased: bool) -> TimedCase:
    if aliased:
        return look_up(timelines.by_alias, case)
    if found := timelines.by_id.get(store.cases[case].id):
        return found
    raise UsageError(f"{case} was added just now; try again")


def _cohort(
    store: Store, timelines: Timelines, chosen: list[TimedCase], *, aliased: bool
) -> Cohort:
    asked = (timelines, [one.case.id for one in chosen], aliased)
    latest = store.cached(_latest_cohort)
    if (last := next(iter(latest), None)) and last[0] == asked:
        return last[1]
    if aliased:
        chosen = sorted(chosen, key=lambda one: one.alias)
    figures = (one.figures(aliased=aliased) for one in chosen)
    cohort = summarise(figures, phase_order=timelines.phases)
    if timelines.damaged:
        note = Message(
            f"The model's results are damaged for {count_of_cases(len(timelines.damaged))}",
            code="results_damaged",
        )
        cohort = replace(cohort, notes=(*cohort.notes, note))
    latest[:] = [(asked, cohort)]
    return cohort


def _latest_cohort(store: Store) -> list[tuple[object, Cohort]]:
    """Room for the last question and its answer: a page asks twice."""
    return []


def selected(
    store: Store,
    timelines: Timelines,
    *,
    within: str | Sequence[str],
    fields: Mapping[str, str] | None,
    case_ids: Collection[int] | None,
    aliased: bool = False,
) -> list[TimedCase]:
    wanted = set(timelines.by_id if case_ids is None else case_ids)
    if fields:
        wanted &= stored_fields.matching(store, fields)
    pattern = name_pattern(one_or_many(within) or ["*"])
    return [
        one
        for one in timelines.cases
        if one.case.id in wanted and pattern.match(one.alias if aliased else one.case.name)
    ]
