"""Choosing the cases of a cohort, and summarising them."""

from collections.abc import Collection, Iterable
from dataclasses import replace
from functools import lru_cache

from trocar.cohort import Cohort, summarise
from trocar.cohort.summary import count_of_cases
from trocar.errors import Message, UsageError
from trocar.library.aliases import look_up
from trocar.library.filters import FieldFilter, chosen_ids
from trocar.library.timelines import CaseTimeline, Timelines
from trocar.store import Store


def timeline_of(store: Store, timelines: Timelines, case: str, *, aliased: bool) -> CaseTimeline:
    if aliased:
        return look_up(timelines.by_alias, case)
    if found := timelines.by_id.get(store.cases[case].id):
        return found
    raise UsageError(f"{case} was added just now; try again")


@lru_cache(maxsize=1)  # a page asks twice
def cohort_of(timelines: Timelines, case_ids: tuple[int, ...], *, aliased: bool) -> Cohort:
    chosen = [timelines.by_id[case_id] for case_id in case_ids]
    if aliased:
        chosen.sort(key=lambda one: one.alias)
    figures = (one.figures(aliased=aliased) for one in chosen)
    cohort = summarise(figures, phase_order=timelines.phases)
    if timelines.damaged:
        note = Message(
            f"The model's results are damaged for {count_of_cases(len(timelines.damaged))}",
            code="results_damaged",
        )
        cohort = replace(cohort, notes=(*cohort.notes, note))
    return cohort


def select(
    store: Store,
    timelines: Timelines,
    *,
    within: Iterable[str],
    fields: FieldFilter | None,
    case_ids: Collection[int] | None,
    aliased: bool = False,
) -> list[CaseTimeline]:
    wanted = chosen_ids(store, within=within, fields=fields, case_ids=case_ids, aliased=aliased)
    return [one for one in timelines.cases if one.case.id in wanted]
