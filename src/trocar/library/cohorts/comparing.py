"""Cases beside each other, and beside a cohort.

With `aliased`, cases are asked for, filtered, ordered and answered by alias, and never by name.
"""

from collections.abc import Collection, Sequence

from trocar.cohort import Cohort, InStep, Standing
from trocar.cohort import in_step as align_by_phase
from trocar.library.cohorts.selection import select, summarised, timeline_of
from trocar.library.filters import FieldFilter
from trocar.library.mentions import mentions
from trocar.library.timelines import timelines
from trocar.store import Store


def cohort(
    store: Store,
    *,
    within: str | Sequence[str] = (),
    fields: FieldFilter | None = None,
    phases: str | Sequence[str] = (),
    case_ids: Collection[int] | None = None,
    like: str | None = None,
    by: str | None = None,
    against: str | None = None,
    aliased: bool = False,
) -> Cohort:
    """Phase and tool durations and unusual cases, among the cases that pass the filters.

    They are of one procedure: that of the case `like`, or else the commonest. `by` groups them by a
    field, and `against` places them along a field such as `date`, or their case `number`.
    """
    index = mentions(store)
    every = index.timelines
    chosen = select(
        store,
        every,
        within=within,
        fields=fields,
        phases=phases,
        case_ids=case_ids,
        aliased=aliased,
    )
    model = None if like is None else timeline_of(store, every, like, aliased=aliased)
    return summarised(index, chosen, like=model, by=by, against=against, aliased=aliased)


def compare(
    store: Store,
    case: str,
    *,
    within: str | Sequence[str] = (),
    fields: FieldFilter | None = None,
    phases: str | Sequence[str] = (),
    case_ids: Collection[int] | None = None,
    aliased: bool = False,
) -> Standing:
    """A case against a cohort of its procedure, to which it need not belong."""
    figures = timeline_of(store, timelines(store), case, aliased=aliased).figures(aliased=aliased)
    others = cohort(
        store,
        within=within,
        fields=fields,
        phases=phases,
        case_ids=case_ids,
        like=case,
        aliased=aliased,
    )
    return others.standing(figures)


def in_step(store: Store, first: str, second: str, *, aliased: bool = False) -> InStep:
    """The moments of two cases that belong together, by phase."""
    every = timelines(store)
    one, other = (timeline_of(store, every, case, aliased=aliased) for case in (first, second))
    durations_s = (one.case.duration_s, other.case.duration_s)
    return align_by_phase(one.timeline, other.timeline, durations_s=durations_s)
