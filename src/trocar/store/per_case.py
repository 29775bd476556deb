"""A cache of one value for each case, which reads again only the cases that have changed."""

import threading
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Generic, TypeVar
from weakref import WeakKeyDictionary

from trocar.store.cases import Case
from trocar.store.store import Store

Value = TypeVar("Value")


@dataclass
class _Kept(Generic[Value]):
    values: Mapping[int, Value] = field(default_factory=dict)
    key: object = None
    mark: int | None = None
    lock: threading.Lock = field(default_factory=threading.Lock)


class PerCase(Generic[Value]):
    """A cache of values that follow from a case's row, labels, fields and out-of-body survey.

    Make one for a module: it keeps each store's values for as long as that store is in use.
    """

    def __init__(
        self,
        *,
        of_case: Callable[[Store, Case], Value],
        of_all: Callable[[Store], Mapping[int, Value]],
    ) -> None:
        self._of_case, self._of_all = of_case, of_all
        self._kept: WeakKeyDictionary[Store, _Kept[Value]] = WeakKeyDictionary()

    def get(self, store: Store, *, key: object = None) -> Mapping[int, Value]:
        """By case id, in no order. It and each value stay the same object until they differ.

        `key` is whatever else the values follow from, such as a model's id: with another, all are
        read again. Not to be called inside a transaction, which may yet be rolled back.
        """
        kept = self._kept.setdefault(store, _Kept())
        with kept.lock:
            key = key, store.rate_hz
            # Read first, so that a change made meanwhile is read again rather than missed.
            mark, changed = store.catalogue.changed_since(kept.mark if key == kept.key else None)
            if changed is None:
                kept.values = self._of_all(store)
            elif changed:
                kept.values = self._updated(store, kept.values, changed)
            kept.key, kept.mark = key, mark
            return kept.values

    def _updated(
        self, store: Store, old: Mapping[int, Value], changed: set[int]
    ) -> Mapping[int, Value]:
        cases = filter(None, map(store.cases.with_id, changed))
        read = {case.id: self._of_case(store, case) for case in cases}
        gone = (changed - read.keys()) & old.keys()
        fresh = {key: new for key, new in read.items() if key not in old or old[key] != new}
        if not (fresh or gone):
            return old
        values = {**old, **fresh}
        for case_id in gone:
            del values[case_id]
        return values
