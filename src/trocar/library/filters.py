"""The filters by which every verb chooses cases."""

from collections.abc import Collection, Iterable, Mapping

from trocar.errors import UsageError
from trocar.labels.field_values import FieldFilter as FieldFilter
from trocar.labels.field_values import matching
from trocar.labels.names import name_key
from trocar.library.aliases import alias_of
from trocar.library.arguments import name_pattern, one_or_many
from trocar.library.timelines import CaseTimeline, timelines
from trocar.store import Case, Store
from trocar.store import fields as stored_fields
from trocar.store.per_case import PerCase
from trocar.store.procedures import PROCEDURE_FIELD, CaseProcedure

_cases = PerCase(
    of_case=lambda store, case: case, of_all=lambda store: {case.id: case for case in store.cases}
)
_fields = PerCase(of_case=stored_fields.of_case, of_all=stored_fields.of_all)


def chosen_ids(
    store: Store,
    *,
    within: Iterable[str] = (),
    fields: FieldFilter | None = None,
    phases: Iterable[str] = (),
    case_ids: Collection[int] | None = None,
    aliased: bool = False,
) -> set[int]:
    """The cases that pass every filter given. Within a filter, any one value will do.

    With `aliased`, the globs of `within` are matched against aliases.
    """
    cases = _cases.get(store)
    found = set(cases) if case_ids is None else cases.keys() & set(case_ids)
    if globs := one_or_many(within):
        pattern = name_pattern(globs)
        named = alias_of if aliased else _name
        found = {case_id for case_id in found if pattern.match(named(cases[case_id]))}
    if fields:
        found &= matching(_with_procedures(store), fields)
    if names := one_or_many(phases):
        found &= _with_any_phase(store, names)
    return found


def spellings_of(names: Iterable[str], *, among: Collection[str], kind: str) -> set[str]:
    """The labels that some typed names stand for. A name that fits none is an error."""
    found: set[str] = set()
    for name in names:
        if not (same := {label for label in among if name_key(label) == name_key(name)}):
            listed = ", ".join(sorted(among)) or "none yet"
            raise UsageError(f"there is no {kind} {name!r}; the library has: {listed}")
        found |= same
    return found


def known_fields(case: CaseTimeline) -> Mapping[str, str]:
    """A case's fields, with the procedure that Trocar recognised where nobody has named one."""
    return _with_procedure(case.fields, case.procedure)


def _with_procedure(
    fields: Mapping[str, str], procedure: CaseProcedure | None
) -> Mapping[str, str]:
    return {PROCEDURE_FIELD: procedure.name, **fields} if procedure else fields


def _with_procedures(store: Store) -> dict[int, Mapping[str, str]]:
    fields, procedures = _fields.get(store), store.models.active().procedures
    return {
        key: _with_procedure(fields.get(key, {}), procedures.of(key)) for key in _cases.get(store)
    }


def _with_any_phase(store: Store, names: list[str]) -> set[int]:
    every = timelines(store)
    wanted = spellings_of(names, among=every.phases, kind="phase")
    return {one.case.id for one in every.cases if not wanted.isdisjoint(one.starts_s)}


def _name(case: Case) -> str:
    return case.name
