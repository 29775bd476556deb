"""The library's procedures, and the cases that are of none of them."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from trocar.library.arguments import one_or_many
from trocar.library.colours import colour_order
from trocar.library.deriving import apply_waiting
from trocar.library.recognising import stored_sample
from trocar.library.timelines import timelines
from trocar.progress import Progress, silent
from trocar.store import Case, Store, fields
from trocar.store.procedures import PROCEDURE_FIELD, CaseProcedure

_ALIKE = 0.85  # the cosine between mean appearances, from which two cases are shown together


@dataclass(frozen=True, slots=True, kw_only=True)
class ProcedureSummary:
    name: str
    is_named: bool  # by a person
    phases: list[str]  # in the order of their number keys
    cases: list[str]
    guessed: list[str]  # the cases that no person has named
    labelled: int  # how many cases a person has marked phases in
    model: int | None  # the number of the phase model in use
    estimate: Mapping[str, Any] | None


def procedures(store: Store) -> list[ProcedureSummary]:
    """Each procedure with its phases, cases, model and estimate. The most labelled comes first."""
    if not store.exists:
        return []
    every, models = timelines(store), store.models.active()
    numbers = {entry.id: entry.number for entry in store.models.entries()}
    order, found = colour_order(store, every.phases), []
    for one in models.procedures.all:
        cases = [case for case in every.cases if case.case.id in one.case_ids]
        model, shown = models.with_id(one.model_id), set(every.phases_of(one.name))
        phases = [*filter(shown.__contains__, order), *(model.metadata.labels if model else ())]
        found.append(
            ProcedureSummary(
                name=one.name,
                is_named=one.is_named,
                phases=list(dict.fromkeys(phases)),
                cases=[case.case.name for case in cases],
                guessed=[case.case.name for case in cases if PROCEDURE_FIELD not in case.fields],
                labelled=sum(any(s.source == "person" for s in case.labelled) for case in cases),
                model=numbers[model.id] if model else None,
                estimate=model.metadata.estimate if model else None,
            )
        )
    return found


def procedure(store: Store, case: str | Case) -> CaseProcedure | None:
    """A case's procedure, and whether that is Trocar's guess. None if it is unrecognised."""
    return store.models.active().procedures.of(store.cases[case].id)


def unrecognised(store: Store) -> list[list[str]]:
    """The cases of no known procedure, in groups that look alike, the largest first.

    There are none until a procedure has been taught.
    """
    if not store.exists or not (models := store.models.active()).of_task("phases"):
        return []
    groups: list[list[str]] = []
    unseen, sums = [], np.zeros((0, store.encoders.first.channels), np.float32)
    # Whole operations come first, so that each group starts from a typical look.
    for case in sorted(store.cases, key=lambda case: -case.duration_s):
        if models.procedures.of(case.id):
            continue
        if (sample := stored_sample(store, case)) is None:
            unseen.append(case.name)
            continue
        look = sample.mean(0) / (np.linalg.norm(sample.mean(0)) or 1)
        cosines = sums @ look / np.linalg.norm(sums, axis=1).clip(1e-6)
        if cosines.max(initial=0) >= _ALIKE:
            groups[cosines.argmax()].append(case.name)
            sums[cosines.argmax()] += look
        else:
            groups.append([case.name])
            sums = np.vstack([sums, look])
    return sorted(map(sorted, filter(None, [*groups, unseen])), key=lambda group: -len(group))


def name_procedure(
    store: Store, cases: str | Iterable[str], name: str, *, progress: Progress = silent
) -> None:
    """Say what procedure these cases are, and give them its phases. An empty name takes it back."""
    chosen = [store.cases[case] for case in one_or_many(cases)]
    fields.respell(store, chosen, {PROCEDURE_FIELD: name})
    fields.write_all(store, ((case, {PROCEDURE_FIELD: name}) for case in chosen))
    apply_waiting(store, progress=progress)
