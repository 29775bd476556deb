"""Which recordings each model was trained with, so that removing a case can name its models.

A recording is noted by a hash of its fingerprint. The note therefore holds through joins, splits
and backups, and when a removed case is added again.
"""

import hashlib
from collections.abc import Iterable, Mapping

from trocar.store.cases import Case
from trocar.store.store import Store


def note(store: Store, model_ids: Iterable[str], cases: Iterable[Case]) -> None:
    keys = [key for case in cases for key in _keys_of(store, case)]
    load(store, dict.fromkeys(model_ids, keys))


def load(store: Store, keys_by_model: Mapping[str, Iterable[str]]) -> None:
    with store.catalogue.writing() as db:
        db.executemany(
            "INSERT OR IGNORE INTO training_sets (model_id, recording) VALUES (?, ?)",
            [(model_id, key) for model_id, keys in keys_by_model.items() for key in keys],
        )


def every(store: Store) -> dict[str, list[str]]:
    """By model, its recordings' keys. One that was imported, or is from 0.1.0, is not listed."""
    found: dict[str, list[str]] = {}
    for model_id, key in store.catalogue.query(
        "SELECT model_id, recording FROM training_sets WHERE model_id IN (SELECT id FROM models)"
    ):
        found.setdefault(model_id, []).append(key)
    return found


def models_with(store: Store, case: Case) -> set[str]:
    """The ids of the models that were trained with any part of the case."""
    query = "SELECT model_id FROM training_sets WHERE recording = ?"
    return {row[0] for key in _keys_of(store, case) for row in store.catalogue.query(query, [key])}


def cases_of(store: Store, model_id: str) -> list[Case]:
    """Those in the library that the model was trained with."""
    keys = set(every(store).get(model_id, ()))
    return [case for case in store.cases if keys and keys.intersection(_keys_of(store, case))]


def follow_growth(store: Store, grown: Mapping[str, str]) -> None:
    """Carry the notes from recordings' old fingerprints to those that they have now."""
    with store.catalogue.writing() as db:
        db.executemany(
            "INSERT OR IGNORE INTO training_sets (model_id, recording) "
            "SELECT model_id, ? FROM training_sets WHERE recording = ?",
            [(_key(new), _key(old)) for old, new in grown.items()],
        )


def _keys_of(store: Store, case: Case) -> list[str]:
    return [_key(source.fingerprint) for source in store.cases.sources(case)]


def _key(fingerprint: str) -> str:
    return hashlib.sha256(f"trained with {fingerprint}".encode()).hexdigest()[:16]
