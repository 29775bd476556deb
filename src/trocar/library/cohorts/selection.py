"""Choosing the cases of a cohort, and summarising them."""

from collections import Counter
from collections.abc import Collection, Iterable, Sequence
from dataclasses import replace
from functools import lru_cache

from trocar.cohort import Cohort, summarise
from trocar.cohort.summary import count_of_cases
from trocar.cohort.trends import Member, trends
from trocar.errors import Message, UsageError
from trocar.library.aliases import look_up
from trocar.library.filters import FieldFilter, chosen_ids, known_fields
from trocar.library.mentions import Mentions
from trocar.library.timelines import CaseTimeline, Timelines
from trocar.store import Store
from trocar.store.procedures import PROCEDURE_FIELD


def timeline_of(store: Store, timelines: Timelines, case: str, *, aliased: bool) -> CaseTimeline:
    if aliased:
        return look_up(timelines.by_alias, case)
    if found := timelines.by_id.get(store.cases[case].id):
        return found
    raise UsageError(f"{case} was added just now; try again")


@lru_cache(maxsize=2)  # a page asks twice
def cohort_of(mentions: Mentions, case_ids: tuple[int, ...], *, aliased: bool) -> Cohort:
    timelines, chosen = mentions.timelines, [mentions.by_id[case_id] for case_id in case_ids]
    if aliased:
        chosen.sort(key=lambda one: one.timed.alias)
    procedure = next(filter(None, (_procedure(one.timed) for one in chosen)), "")
    figures = (one.figures(aliased=aliased) for one in chosen)
    cohort = summarise(figures, phase_order=timelines.phases_of(procedure) or timelines.phases)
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
    phases: Iterable[str] = (),
    case_ids: Collection[int] | None,
    aliased: bool = False,
) -> list[CaseTimeline]:
    wanted = chosen_ids(
        store, within=within, fields=fields, phases=phases, case_ids=case_ids, aliased=aliased
    )
    return [one for one in timelines.cases if one.case.id in wanted]


def summarised(
    mentions: Mentions,
    chosen: Sequence[CaseTimeline],
    *,
    like: CaseTimeline | None = None,
    by: str | None = None,
    against: str | None = None,
    aliased: bool,
) -> Cohort:
    """The cohort of one procedure: that of `like`, or else the one with the most phased cases.

    Only a grouping by procedure takes in the others.
    """
    chosen = [one for one in chosen if one.case.id in mentions.by_id]
    sizes = Counter(_procedure(one) for one in chosen if one.timeline)
    main = _procedure(like) if like else ""
    if not main:
        main = min(sizes, key=lambda name: (-sizes[name], name), default="")

    def of_procedure(name: str) -> list[CaseTimeline]:
        """With the cases that may yet turn out to be of it."""
        return [one for one in chosen if not name or _procedure(one) in (name, "")]

    def figures_of(cases: Sequence[CaseTimeline]) -> Cohort:
        return cohort_of(mentions, tuple(one.case.id for one in cases), aliased=aliased)

    members = of_procedure(main)
    cohort = figures_of(members)
    if others := len(chosen) - len(members):
        text = f"Left out: {count_of_cases(others)} of another procedure."
        cohort = replace(cohort, notes=(*cohort.notes, Message(text, code="other_procedures")))
    if not (by or against):
        return cohort
    counted = [cohort]
    if by and by.strip().lower() == PROCEDURE_FIELD:
        members, counted = chosen, [figures_of(of_procedure(name)) for name in sizes]
    found = trends(
        [
            Member(
                one.case.name,
                known_fields(one),
                mentions.by_id[one.case.id].figures(aliased=aliased),
            )
            for one in members
        ],
        counted={case.case for each in counted for case in each.cases},
        every=list(map(known_fields, mentions.timelines.cases)),
        by=by,
        against=against,
        phase_order=[spread.phase or "" for spread in cohort.phases],
    )
    return replace(cohort, trends=found)


def _procedure(case: CaseTimeline) -> str:
    return case.procedure.name if case.procedure else ""
