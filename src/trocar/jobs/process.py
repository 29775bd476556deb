"""A job's state, and the worker process that reports it."""

import json
import os
import subprocess
import sys
from contextlib import suppress
from dataclasses import dataclass, field
from functools import partial
from subprocess import PIPE
from typing import Any, Literal

State = Literal["waiting", "running", "done", "failed", "cancelled", "cut_off"]

_NOTES_KEPT = 200
_COPIED = ("stage", "share_done", "left_s", "result", "summary", "needs_a_look")


@dataclass(slots=True)
class Job:
    """A job's progress and outcome. One is `cut_off` if the server stopped before it ended."""

    id: int
    kind: str
    title: str
    user: str  # who started it
    state: State = "waiting"
    stage: str = ""
    share_done: float = 0.0  # of the whole job if it has `left_s`, else of the stage
    left_s: float | None = None
    notes: list[str] = field(default_factory=list)
    error: str | None = None
    codes: list[str] = field(default_factory=list)  # of its notes and its error
    result: dict[str, Any] = field(default_factory=dict)  # grows while it runs
    summary: str = ""  # the outcome in a few words, which name no case
    needs_a_look: bool = False  # not all went as its user would hope
    can_repeat: bool = False

    @property
    def is_finished(self) -> bool:
        return self.state not in ("waiting", "running")


def start_worker(request: str, *, niceness: int) -> "subprocess.Popen[str]":
    command = [sys.executable, "-P", "-m", "trocar.jobs.worker"]
    start = partial(subprocess.Popen, command, stdin=PIPE, stdout=PIPE, encoding="utf-8")
    if sys.platform == "win32":
        # A group of its own keeps Ctrl-C for the server, which then cancels the job.
        flags = subprocess.BELOW_NORMAL_PRIORITY_CLASS | subprocess.CREATE_NEW_PROCESS_GROUP
        worker = start(creationflags=flags)
    else:
        worker = start()
        with suppress(OSError):
            os.setpriority(os.PRIO_PROCESS, worker.pid, niceness)
    print(request, file=worker.stdin, flush=True)
    return worker


def follow(worker: "subprocess.Popen[str]", job: Job) -> dict[str, Any]:
    """Copy the worker's reports into the job, and give the last one: how it ended."""
    for line in worker.stdout or ():
        report: dict[str, Any] = json.loads(line) if line.endswith("\n") else {}
        for name in report.keys() & _COPIED:
            setattr(job, name, report[name])
        if "note" in report:
            job.notes = [*job.notes[1 - _NOTES_KEPT :], report["note"]]
        if report.get("code") not in (None, *job.codes):
            job.codes = [*job.codes, report["code"]]
        if "state" in report:
            return report
    if worker.stdin and worker.stdin.closed:
        return {"state": "cancelled"}
    cause = f"it stopped unexpectedly (code {worker.wait()}), perhaps for lack of memory"
    return {"state": "failed", "error": cause}
