"""Listing cases and their recordings."""

from collections.abc import Iterable
from pathlib import Path

from trocar.labels.field_values import column_of, known_field
from trocar.library.filters import FieldFilter, chosen_ids
from trocar.store import Case, Store
from trocar.store import fields as stored_fields


def cases(
    store: Store,
    *,
    within: Iterable[str] = (),
    fields: FieldFilter | None = None,
    phases: Iterable[str] = (),
    sort: str | None = None,
) -> list[Case]:
    """All cases, or those that match a glob, fit the fields and have one of the phases.

    They are in the order of their names, or of the field named by `sort`.
    """
    if not store.exists:
        return []
    found = list(store.cases)
    if within or fields or phases:
        chosen = chosen_ids(store, within=within, fields=fields, phases=phases)
        found = [case for case in found if case.id in chosen]
    if sort is not None:
        by_id = stored_fields.of_all(store)
        column = column_of(known_field(sort, by_id.values()), by_id.values())
        found.sort(key=lambda case: column.sort_key(by_id.get(case.id, {}).get(column.name)))
    return found


def case(store: Store, name: str) -> Case:
    return store.cases[name]


def recordings(store: Store, case: str | Case) -> list[Path]:
    """Where a case's files were last seen."""
    return [source.path for source in store.cases.sources(store.cases[case])]
