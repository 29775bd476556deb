"""Cases that are parts of one operation: noticing them, and making them one."""

import io
import re
from collections.abc import Sequence
from pathlib import Path

import numpy as np
from PIL import Image

from trocar.errors import Message
from trocar.library.intake.planning import Plan
from trocar.store import Case, Source, Store
from trocar.store.retiming import Retiming
from trocar.store.transfer import Transfer, transfer_work
from trocar.video.numbering import name_before, numbered

_PART_WORD = re.compile(r"(?<![a-z])(part|pt|teil|partie|parte|seg|segment)[\W_]*$", re.IGNORECASE)
_SIZE_LIMITS = (1 << 30, 2 * 10**9, 2 << 30, 4 * 10**9, 4 << 30)  # at which recorders cut
_GLANCE_SIZE = (28, 28)


def take_over(
    store: Store, plan: Plan, *, into: Case, durations_s: Sequence[float]
) -> tuple[Case, list[str]]:
    """Transfer people's work into the new case, and delete those that it replaces.

    Returns the case and what to tell. It keeps the alias of a case that has merely grown or been
    read again, since links to that still lead to the same operation.
    """
    sources = [
        (
            one.case,
            Retiming.of_parts(
                one.positions,
                durations_s,
                own_s=one.own_s,
                own_readings=one.case.readings,
                readings=into.readings,
            ),
        )
        for one in plan.replaced
    ]
    told = transfer_work(store, [Transfer(into, sources, grown=plan.grown)]) if sources else []
    seed = None
    if len(sources) == 1 and (plan.reads_again or sources[0][1].moves_nothing):
        seed = sources[0][0].alias_seed or sources[0][0].fingerprint
    return store.cases.seed_alias(into, seed), told


class PartSpotter:
    """A check for loose files that seem to be parts of one recording. It tells once a series."""

    def __init__(self, store: Store) -> None:
        self._store = store
        self._told: set[tuple[Path, tuple[str, str]]] = set()

    def notes_on(self, source: Source, case: Case) -> list[str]:
        path, store = source.path, self._store
        if not (own := numbered(path.name)) or (path.parent, own.series) in self._told:
            return []
        names = name_before(path.name)
        for before in (one for name in names for one in store.cases.seen_at(path.with_name(name))):
            earlier = store.cases.holding(before.fingerprint)
            if not earlier or _format(earlier) != _format(case):
                continue
            if (
                _PART_WORD.search(own.series[0])
                or any(0.98 < before.size / limit < 1.02 for limit in _SIZE_LIMITS)
                or self._picture_runs_on(earlier, case)
            ):
                self._told.add((path.parent, own.series))
                return [
                    Message(
                        f"{before.path.name} and {path.name} look like parts of one recording",
                        code="looks_like_parts",
                    )
                ]
        return []

    def _picture_runs_on(self, earlier: Case, later: Case) -> bool:
        """Whether the picture changes across the cut as little as it does on either side."""
        ending, opening = self._store.files(earlier).frames, self._store.files(later).frames
        if min(len(ending), len(opening)) < 3:
            return False
        start, *around = map(_glance, [ending[0], *ending[-2:], *opening[:2]])
        before, across, after = np.abs(np.diff(around, axis=0)).mean(axis=(1, 2, 3))
        # Files that all open alike, on black or on one bench, say nothing.
        return bool(across < min(2 * max(before, after), np.abs(start - around[2]).mean() / 2))


def _format(case: Case) -> tuple[object, ...]:
    return case.width, case.height, case.codec, round(case.frame_rate)


def _glance(jpeg: bytes) -> np.typing.NDArray[np.int16]:
    image = Image.open(io.BytesIO(jpeg))
    image.draft("RGB", _GLANCE_SIZE)
    return np.asarray(image, np.int16)
