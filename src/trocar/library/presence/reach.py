"""Which cases a model of presence speaks of: those of the procedure that it was taught on."""

from collections.abc import Collection, Iterable

from trocar.labels.names import name_key
from trocar.store.procedures import Procedure, Procedures


def taught_on(procedures: Procedures, name: str, phases: Collection[str]) -> Procedure | None:
    """The procedure that a model named. Its phases find it after a renaming, or elsewhere."""
    if not name:
        return None
    keys = set(map(name_key, phases))
    alike = [one for one in procedures.all if 2 * len(one.phases & keys) > len(keys)]
    named = [one for one in procedures.all if name_key(one.name) == name_key(name)]
    fitting = [one for one in named if one in alike or one.is_named or not keys]
    return next(iter([*fitting, *alike]), Procedure(name, is_named=True))


def procedures_of(procedures: Procedures, case_ids: Collection[int]) -> list[Procedure | None]:
    """The procedures of some cases, with None if one of them has none."""
    found = [one for one in procedures.all if not one.case_ids.isdisjoint(case_ids)]
    return [*found, *[None] * any(procedures.of(case_id) is None for case_id in case_ids)]


def reaches(procedures: Procedures, taught: Iterable[Procedure | None], case_id: int) -> bool:
    """Whether a case is of a procedure that was taught, or nothing yet says that it is not.

    A case with no procedure differs from any that has a phase model, which would recognise it.
    """
    [own] = procedures_of(procedures, [case_id])
    for one in taught:
        if one is own or (one and not own and one.model_id is None):
            return True
        if own and not one and own.model_id is None and not own.is_named:
            return True
    return False
