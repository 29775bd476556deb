"""Cases beside each other, and beside a cohort.

With `aliased`, cases are asked for, filtered, ordered and answered by alias, and never by name.
"""

from collections.abc import Collection, Sequence

from trocar.cohort import Cohort, InStep, Standing
from trocar.cohort import in_step as align_by_phase
from trocar.library.cohorts.selection import cohort_of, select, timeline_of
from trocar.library.filters import FieldFilter
from trocar.library.timelines import timelines
from trocar.store import Store


def cohort(
    store: Store,
    *,
    within: str | Sequence[str] = (),
    fields: FieldFilter | None = None,
    case_ids: Collection[int] | None = None,
    aliased: bool = False,
) -> Cohort:
    """Phase durations and unusual cases, among those that match any glob and every field."""
    every = timelines(store)
    chosen = select(store, every, within=within, fields=fields, case_ids=case_ids, aliased=aliased)
    return cohort_of(every, tuple(one.case.id for one in chosen), aliased=aliased)


def compare(
    store: Store,
    case: str,
    *,
    within: str | Sequence[str] = (),
    fields: FieldFilter | None = None,
    case_ids: Collection[int] | None = None,
    aliased: bool = False,
) -> Standing:
    """A case against a cohort, to which it need not belong."""
    figures = timeline_of(store, timelines(store), case, aliased=aliased).figures(aliased=aliased)
    others = cohort(store, within=within, fields=fields, case_ids=case_ids, aliased=aliased)
    return others.standing(figures)


def in_step(store: Store, first: str, second: str, *, aliased: bool = False) -> InStep:
    """The moments of two cases that belong together, by phase."""
    every = timelines(store)
    one, other = (timeline_of(store, every, case, aliased=aliased) for case in (first, second))
    durations_s = (one.case.duration_s, other.case.duration_s)
    return align_by_phase(one.timeline, other.timeline, durations_s=durations_s)
