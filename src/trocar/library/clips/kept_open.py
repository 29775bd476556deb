"""Caches of open recordings and decoders, so that playback goes on quickly from piece to piece."""

import threading
from collections.abc import Hashable
from dataclasses import dataclass, field
from typing import TYPE_CHECKING

from trocar.library.recordings import missing_recording, open_recording
from trocar.store import Case, Store

if TYPE_CHECKING:
    from trocar.video import Recording
    from trocar.video.cutting_mp4 import Conversion

_MOST_OPENED, _MOST_PAUSED = 16, 4
_PAUSE_S = 10


@dataclass
class _Slot:
    lock: threading.Lock = field(default_factory=threading.Lock)
    recording: "Recording | None" = None


class OpenedRecordings:
    """The recordings last played, since opening a long one takes longer than a piece of it."""

    def __init__(self, store: Store) -> None:
        self._store = store
        self._recent: dict[Hashable, _Slot] = {}
        self._lock = threading.Lock()

    def recording(self, case: Case) -> "Recording":
        sources = self._store.cases.sources(case)
        key = (case.id, *sources)
        with self._lock:
            slot = self._recent[key] = self._recent.pop(key, _Slot())
            if len(self._recent) > _MOST_OPENED:
                del self._recent[next(iter(self._recent))]
        with slot.lock:
            if slot.recording is None or missing_recording(sources):
                slot.recording = open_recording(self._store, case)
            return slot.recording


class PausedConversions:
    """Conversions whose next piece may be asked for. Each holds a file and threads, so not long."""

    def __init__(self, store: Store) -> None:
        self._paused: dict[Conversion, tuple[Hashable, threading.Timer]] = {}
        self._lock = threading.Lock()

    def take(self, kind: Hashable, start_s: float) -> "Conversion | None":
        with self._lock:
            for conversion, (its_kind, timer) in self._paused.items():
                if its_kind == kind and conversion.reached_s == start_s:
                    timer.cancel()
                    del self._paused[conversion]
                    return conversion
        return None

    def keep(self, kind: Hashable, conversion: "Conversion", *, is_finished: bool) -> None:
        if is_finished:
            conversion.close()
            return
        timer = threading.Timer(_PAUSE_S, self._close, [conversion])
        timer.daemon = True
        with self._lock:
            self._paused[conversion] = kind, timer
            surplus = list(self._paused)[:-_MOST_PAUSED]
            timer.start()
        for oldest in surplus:
            self._close(oldest)

    def _close(self, conversion: "Conversion") -> None:
        with self._lock:
            entry = self._paused.pop(conversion, None)
        if entry:
            entry[1].cancel()
            conversion.close()
