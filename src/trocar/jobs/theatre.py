"""The theatre: the one live source that a server was given, and what is known of its operation."""

import json
import subprocess
import sys
import threading
import time
from collections.abc import Sequence
from dataclasses import asdict, dataclass, replace
from subprocess import PIPE
from typing import Any, Literal

from trocar.actor import current_actor
from trocar.errors import UsageError
from trocar.library.verbs import Library

Status = Literal["no_source", "idle", "starting", "following", "unknown", "lost", "ended", "failed"]

LOST_AFTER_S = 5.0  # beyond the time between two frames
_SHORTEST_ALERT_S = 60  # it stays for as long as its phase lasts, and at least this long


@dataclass(frozen=True, slots=True)
class Board:
    """What the live page shows. Nothing in it names a patient or the source."""

    status: Status  # "unknown" is a picture of no procedure that was taught
    elapsed_s: float | None = None
    label: str | None = None
    confidence: float | None = None
    remaining_s: float | None = None
    remaining_low_s: float | None = None
    remaining_high_s: float | None = None
    alert: str | None = None  # the watched phase that has begun
    alert_age_s: float | None = None


@dataclass(frozen=True, slots=True)
class Failure:
    """Why following stopped. It may name the source."""

    detail: str
    code: str | None = None


class Theatre:
    """Follows an operation in a process of its own, so that it can be stopped at any moment."""

    def __init__(self, library: Library, source: str | None) -> None:
        self._library, self._source = library, source
        self._following: _Following | None = None
        self._lock = threading.Lock()

    @property
    def failure(self) -> Failure | None:
        return following.failure if (following := self._following) else None

    def board(self) -> Board:
        if following := self._following:
            return following.board()
        return Board("idle" if self._source else "no_source")

    def start(self, *, procedure: str | None, alert: Sequence[str]) -> None:
        """Begin a new operation, in place of any that is being followed."""
        if not self._source:
            raise UsageError("the server was started with no live source")
        request = {"library": str(self._library.path), "source": self._source, "alert": alert}
        period_s = 1 / self._library.store.rate_hz
        with self._lock:
            if self._following:
                self._following.stop()
            self._following = _Following(request | {"procedure": procedure}, period_s=period_s)

    def stop(self) -> None:
        with self._lock:
            if self._following:
                self._following.stop()
            self._following = None


class _Following:
    """One follower, and its latest reports. It ends with this process, when its input closes."""

    def __init__(self, request: dict[str, Any], *, period_s: float) -> None:
        self.failure: Failure | None = None
        self._period_s = period_s
        self._latest = Board("starting"), 0.0  # and when it came
        self._alert: tuple[str, float] | None = None  # its phase, and its time in the operation
        command = [sys.executable, "-P", "-m", "trocar.jobs.follower"]
        self._process = subprocess.Popen(command, stdin=PIPE, stdout=PIPE, encoding="utf-8")
        request = request | {"actor": asdict(current_actor())}
        print(json.dumps(request), file=self._process.stdin, flush=True)
        self._reader = threading.Thread(target=self._read, daemon=True)
        self._reader.start()

    def board(self) -> Board:
        board, heard_s = self._latest
        if board.elapsed_s is None:
            return board
        if (silent_s := time.monotonic() - heard_s) > LOST_AFTER_S + self._period_s:
            return Board("lost", elapsed_s=round(board.elapsed_s + silent_s, 1))
        if board.label and self._alert:
            label, age_s = self._alert[0], max(board.elapsed_s - self._alert[1], 0)
            if label == board.label or age_s < _SHORTEST_ALERT_S:
                return replace(board, alert=label, alert_age_s=age_s)
        return board

    def stop(self) -> None:
        self._process.kill()  # it stores nothing
        self._reader.join()

    def _read(self) -> None:
        with self._process:
            for line in self._process.stdout or ():
                if line.endswith("\n") and (report := json.loads(line)).get("event"):
                    self._take(report)
        if self._latest[0].status not in ("ended", "failed"):
            self._take({"event": "failed", "error": "following the source stopped unexpectedly"})

    def _take(self, report: dict[str, Any]) -> None:
        if (event := report["event"]) == "alert":
            self._alert = report["label"], report["time_s"]
            return
        if event == "failed":
            self.failure = Failure(report["error"], report.get("code"))
        if event in ("ended", "failed"):
            board = Board(event)
        elif event == "phase" and report["label"]:
            names = ("label", "confidence", "remaining_s", "remaining_low_s", "remaining_high_s")
            board = Board("following", report["time_s"], **{name: report[name] for name in names})
        else:
            board = Board("unknown", report["time_s"])
        self._latest = board, time.monotonic()
