"""Long work in processes of its own, at low priority, so that the caller stays quick."""

import json
import os
import subprocess
import sys
import threading
from collections.abc import Mapping
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from dataclasses import dataclass, field
from functools import partial
from itertools import count
from pathlib import Path
from subprocess import PIPE
from typing import Any, Literal

from trocar.errors import UsageError
from trocar.files import erase

Kind = Literal["add", "split", "train", "switch", "outside", "export"]
State = Literal["waiting", "running", "done", "failed", "cancelled"]

MOST_UNFINISHED = 1000
_FINISHED_KEPT = 50
_NOTES_KEPT = 200
NICENESS = 10
_KILL_AFTER_S = 10


@dataclass(slots=True)
class Job:
    id: int
    kind: Kind
    title: str
    state: State = "waiting"
    stage: str = ""
    share_done: float = 0.0  # of the stage
    notes: list[str] = field(default_factory=list)
    error: str | None = None
    result: dict[str, Any] = field(default_factory=dict)  # grows while it runs

    @property
    def is_finished(self) -> bool:
        return self.state not in ("waiting", "running")


class Jobs:
    """Adding and training take turns. Exports queue apart, since somebody is waiting for each.

    A worker stops when its input is closed: that cancels it, and it cannot outlive this process.
    One that is stuck, and does not notice, is killed.
    """

    def __init__(self, library_folder: Path) -> None:
        self._library_folder = library_folder
        self._jobs: dict[int, Job] = {}
        self._workers: dict[int, subprocess.Popen[str]] = {}
        self._folders: dict[int, Path] = {}
        self._ids = count(1)
        self._lock = threading.Lock()
        self._learning, self._exporting = ThreadPoolExecutor(1), ThreadPoolExecutor(1)

    def all(self) -> list[Job]:
        with self._lock:
            return list(self._jobs.values())

    def get(self, job_id: int) -> Job:
        if job := self._jobs.get(job_id):
            return job
        raise UsageError(f"there is no job {job_id}")

    def start(
        self, kind: Kind, *, title: str, arguments: Mapping[str, Any], folder: Path | None = None
    ) -> Job:
        """`arguments` are JSON values for the function of that kind in `job_worker`.

        The `folder` of its results is erased when the job is forgotten.
        """
        with self._lock:
            finished = [job for job in self._jobs.values() if job.is_finished]
            if len(self._jobs) - len(finished) >= MOST_UNFINISHED:
                raise UsageError(f"{MOST_UNFINISHED} jobs are waiting; let some finish first")
            for old in finished[:-_FINISHED_KEPT]:
                del self._jobs[old.id]
                if old.id in self._folders:
                    erase(self._folders.pop(old.id))
            job = Job(next(self._ids), kind, title)
            self._jobs[job.id] = job
            if folder:
                self._folders[job.id] = folder
        request = {"library": str(self._library_folder), "kind": kind, "arguments": arguments}
        lane = self._exporting if kind == "export" else self._learning
        lane.submit(self._run, job, json.dumps(request))
        return job

    def forget(self, job_id: int) -> None:
        """Stop a job, and drop it and its results."""
        with suppress(UsageError):  # it has dropped off the list
            job = self.cancel(job_id)
            with self._lock:
                self._jobs.pop(job_id, None)
                if job.is_finished and job_id in self._folders:
                    erase(self._folders.pop(job_id))

    def cancel(self, job_id: int) -> Job:
        job = self.get(job_id)
        with self._lock:
            if job.state == "waiting":
                job.state = "cancelled"
            elif (worker := self._workers.get(job_id)) and worker.stdin:
                worker.stdin.close()
                killer = threading.Timer(_KILL_AFTER_S, worker.kill)  # no effect once it has ended
                killer.daemon = True
                killer.start()
        return job

    def close(self) -> None:
        """Cancel everything, and wait for the workers to stop."""
        for job in reversed(self.all()):
            self.cancel(job.id)
        self._learning.shutdown()
        self._exporting.shutdown()

    def _run(self, job: Job, request: str) -> None:
        try:
            with self._lock:
                if job.state != "waiting":
                    return
                job.state, job.stage = "running", "Starting"
                worker = self._workers[job.id] = _start_worker(request)
            with worker:
                ending = _follow(worker, job)
        except OSError as error:
            ending = {"state": "failed", "error": f"its process could not run: {error}"}
        with self._lock:
            self._workers.pop(job.id, None)
            job.error, job.state = ending.get("error"), ending["state"]
            if job.id not in self._jobs and job.id in self._folders:  # forgotten as it ran
                erase(self._folders.pop(job.id))


def _start_worker(request: str) -> "subprocess.Popen[str]":
    command = [sys.executable, "-P", "-m", "trocar.library.showing.job_worker"]
    start = partial(subprocess.Popen, command, stdin=PIPE, stdout=PIPE, encoding="utf-8")
    if sys.platform == "win32":
        # A group of its own keeps Ctrl-C for the server, which then cancels the job.
        flags = subprocess.BELOW_NORMAL_PRIORITY_CLASS | subprocess.CREATE_NEW_PROCESS_GROUP
        worker = start(creationflags=flags)
    else:
        worker = start()
        with suppress(OSError):
            os.setpriority(os.PRIO_PROCESS, worker.pid, NICENESS)
    print(request, file=worker.stdin, flush=True)
    return worker


def _follow(worker: "subprocess.Popen[str]", job: Job) -> dict[str, Any]:
    """Copy the worker's reports into the job, and give the last one: how it ended."""
    for line in worker.stdout or ():
        report: dict[str, Any] = json.loads(line) if line.endswith("\n") else {}
        if "stage" in report:
            job.stage, job.share_done = report["stage"], report["share_done"]
        if "note" in report:
            job.notes = [*job.notes[1 - _NOTES_KEPT :], report["note"]]
        if "result" in report:
            job.result = report["result"]
        if "state" in report:
            return report
    if worker.stdin and worker.stdin.closed:
        return {"state": "cancelled"}
    cause = f"it stopped with code {worker.wait()}; the server's terminal may say why"
    return {"state": "failed", "error": cause}
