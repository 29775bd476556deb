"""A worker's line to its queue: reports go out as lines of JSON, and a cancel comes in."""

import json
import os
import sys
import threading
import time
from concurrent.futures import CancelledError
from pathlib import Path

from trocar.errors import code_of
from trocar.progress import StageOfWhole
from trocar.store.cases import printable

_REPORT_EVERY_S = 0.2
_GRACE_S = 3


class Reporter:
    def __init__(self) -> None:
        # On Windows a library that is being loaded looks at standard input, and would wait for
        # ever behind a thread that is reading it (cpython#78961). So the thread reads a copy.
        self._input = os.dup(sys.stdin.fileno())
        with Path(os.devnull).open("rb") as nothing:
            os.dup2(nothing.fileno(), sys.stdin.fileno())
        self._reports = os.fdopen(os.dup(sys.stdout.fileno()), "w", encoding="utf-8")
        os.dup2(sys.stderr.fileno(), sys.stdout.fileno())  # libraries print too
        self._lock = threading.Lock()
        self._cancelled = threading.Event()
        self._last = ("", 0.0)
        threading.Thread(target=self._stop_when_input_closes, daemon=True).start()

    def send(self, **report: object) -> None:
        with self._lock:
            print(json.dumps(report), file=self._reports, flush=True)

    def note(self, note: str) -> None:
        self.send(note=printable(note), code=code_of(note))

    def progress(self, stage: str, done: float, total: float) -> None:
        if self._cancelled.is_set():
            raise CancelledError
        if stage != self._last[0] or time.monotonic() - self._last[1] > _REPORT_EVERY_S:
            self._last = stage, time.monotonic()
            if isinstance(stage, StageOfWhole):
                self.send(stage=stage.part, share_done=stage.share_done, left_s=stage.left_s)
            else:
                self.send(stage=stage, share_done=min(float(done / total), 1.0) if total else 0.0)

    def _stop_when_input_closes(self) -> None:
        """Work that reports no progress is cut off, which every verb survives."""
        os.read(self._input, 1)
        self._cancelled.set()
        time.sleep(_GRACE_S)
        try:
            self.send(state="cancelled")
        finally:
            os._exit(1)
