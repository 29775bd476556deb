"""Listing cases and their recordings."""

from collections.abc import Callable, Iterable
from pathlib import Path

from trocar.labels.field_values import column_of, known_field
from trocar.library.arguments import one_or_many
from trocar.library.filters import FieldFilter, chosen_ids, spellings_of
from trocar.library.mentions import mentions
from trocar.store import Case, Store
from trocar.store import fields as stored_fields
from trocar.timeline import PHASE_TRACK


def cases(
    store: Store,
    *,
    within: Iterable[str] = (),
    fields: FieldFilter | None = None,
    phases: Iterable[str] = (),
    sort: str | None = None,
    on_note: Callable[[str], None] = lambda note: None,
) -> list[Case]:
    """All cases, or those that match a glob, fit the fields and have one of the phases.

    They are in the order of their names, or of the field named by `sort`. `on_note` is told of
    the cases that are left out because nobody has looked for those phases in them.
    """
    if not store.exists:
        return []
    found, phases = list(store.cases), one_or_many(phases)
    if phases:
        index = mentions(store)
        spelled = spellings_of(phases, among=index.timelines.phases, kind="phase")
        asked = chosen_ids(store, within=within, fields=fields)
        for note in index.unjudged_notes(
            {(PHASE_TRACK, one) for one in spelled}, asked, named=True
        ):
            on_note(note)
    if within or fields or phases:
        chosen = chosen_ids(store, within=within, fields=fields, phases=phases)
        found = [case for case in found if case.id in chosen]
    if sort is not None:
        by_id = stored_fields.of_all(store)
        column = column_of(known_field(sort, by_id.values()), by_id.values())
        found.sort(key=lambda case: column.sort_key(by_id.get(case.id, {}).get(column.name)))
    return found


def case(store: Store, name: str) -> Case:
    """The case with this name."""
    return store.cases[name]


def recordings(store: Store, case: str | Case) -> list[Path]:
    """Where a case's files were last seen."""
    return [source.path for source in store.cases.sources(store.cases[case])]
