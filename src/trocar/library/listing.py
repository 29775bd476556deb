"""Listing cases and their recordings."""

from pathlib import Path

from trocar.store import Case, Store


def cases(store: Store) -> list[Case]:
    """The cases, by name."""
    return list(store.cases) if store.exists else []


def case(store: Store, name: str) -> Case:
    return store.cases[name]


def recordings(store: Store, case: str | Case) -> list[Path]:
    """Where a case's files were last seen."""
    return [source.path for source in store.cases.sources(store.cases[case])]
