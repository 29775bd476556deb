"""The job queue: each job runs in a process of its own, at low priority."""

import json
import os
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from dataclasses import asdict, dataclass, field
from functools import partial
from itertools import count
from pathlib import Path
from subprocess import PIPE
from typing import Any, Literal

from trocar.errors import UsageError
from trocar.jobs.kinds import Export, JobSpec
from trocar.library.removing import REMOVALS
from trocar.library.verbs import Library
from trocar.store.cases import printable
from trocar.store.scratch import erase_export

State = Literal["waiting", "running", "done", "failed", "cancelled"]

MOST_UNFINISHED = 1000
_FINISHED_KEPT = 50
_NOTES_KEPT = 200
NICENESS = 10
_KILL_AFTER_S = 10


@dataclass(slots=True)
class Job:
    """A job's progress and outcome."""

    id: int
    kind: str
    title: str
    state: State = "waiting"
    stage: str = ""
    share_done: float = 0.0  # of the stage
    notes: list[str] = field(default_factory=list)
    error: str | None = None
    codes: list[str] = field(default_factory=list)  # of its notes and its error
    result: dict[str, Any] = field(default_factory=dict)  # grows while it runs

    @property
    def is_finished(self) -> bool:
        return self.state not in ("waiting", "running")


class JobQueue:
    """Two queues: one for exports, since somebody is waiting for each, and one for the rest.

    A worker stops when its input is closed: that cancels it, and it cannot outlive this process.
    One that is stuck, and does not notice, is killed.
    """

    def __init__(self, library: Library) -> None:
        self._library = library
        self._jobs: dict[int, Job] = {}
        self._specs: dict[int, JobSpec] = {}
        self._workers: dict[int, subprocess.Popen[str]] = {}
        self._ids = count(1)
        self._lock = threading.RLock()
        self._learning, self._exporting = ThreadPoolExecutor(1), ThreadPoolExecutor(1)
        self._removals = self._count_removals()

    def all(self) -> list[Job]:
        with self._lock:
            self._forget_removed_cases()
            return list(self._jobs.values())

    def find(self, job_id: int) -> Job | None:
        return next((job for job in self.all() if job.id == job_id), None)

    def start(self, spec: JobSpec) -> Job:
        with self._lock:
            finished = [job for job in self.all() if job.is_finished]
            if len(self._jobs) - len(finished) >= MOST_UNFINISHED:
                raise UsageError(f"{MOST_UNFINISHED} jobs are waiting; let some finish first")
            for old in finished[:-_FINISHED_KEPT]:
                self._forget(old)
            job = Job(next(self._ids), spec.kind, printable(spec.title(self._library)))
            self._jobs[job.id], self._specs[job.id] = job, spec
        lane = self._exporting if isinstance(spec, Export) else self._learning
        lane.submit(self._run, job, spec)
        return job

    def cancel(self, job: Job) -> None:
        with self._lock:
            if job.state == "waiting":
                job.state = "cancelled"
            elif (worker := self._workers.get(job.id)) and worker.stdin:
                worker.stdin.close()
                killer = threading.Timer(_KILL_AFTER_S, worker.kill)  # no effect once it has ended
                killer.daemon = True
                killer.start()

    def close(self) -> None:
        """Cancel everything, and wait for the workers to stop."""
        for job in reversed(list(self._jobs.values())):
            self.cancel(job)
        self._learning.shutdown()
        self._exporting.shutdown()

    def _forget_removed_cases(self) -> None:
        """Clear the jobs of any case that has been removed since, by whatever process.

        Its name is gone from the library by then, so it cannot be looked for. Instead all text
        goes that may hold a name, except the titles of what is still in the library.
        """
        if (removals := self._count_removals()) == self._removals:
            return
        for job in list(self._jobs.values()):
            if not isinstance(spec := self._specs[job.id], Export):
                job.title = printable(spec.title_after_removal(self._library))
                job.notes, job.codes = [], []
                job.error = job.error and "its messages were erased with a case"
            elif not all(self._library.store.cases.with_id(one[0]) for one in spec.moments):
                self._forget(job)
        self._removals = removals

    def _count_removals(self) -> int:
        return self._library.store.catalogue.setting(REMOVALS, 0) if self._library.exists else 0

    def _forget(self, job: Job) -> None:
        """Stop a job, and drop it and its results."""
        self.cancel(job)
        del self._jobs[job.id]
        if isinstance(spec := self._specs.pop(job.id), Export) and job.is_finished:
            erase_export(Path(spec.folder))

    def _run(self, job: Job, spec: JobSpec) -> None:
        request = {"library": str(self._library.path), "kind": spec.kind, "spec": asdict(spec)}
        try:
            with self._lock:
                if job.state != "waiting":
                    return
                job.state, job.stage = "running", "Starting"
                worker = self._workers[job.id] = _start_worker(json.dumps(request))
            with worker:
                ending = _follow(worker, job)
        except OSError as error:
            ending = {"state": "failed", "error": f"its process could not run: {error}"}
        with self._lock:
            self._workers.pop(job.id, None)
            job.error, job.state = ending.get("error"), ending["state"]
            if job.id not in self._jobs and isinstance(spec, Export):  # forgotten as it ran
                erase_export(Path(spec.folder))


def _start_worker(request: str) -> "subprocess.Popen[str]":
    command = [sys.executable, "-P", "-m", "trocar.jobs.worker"]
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
        if report.get("code") not in (None, *job.codes):
            job.codes = [*job.codes, report["code"]]
        if "result" in report:
            job.result = report["result"]
        if "state" in report:
            return report
    if worker.stdin and worker.stdin.closed:
        return {"state": "cancelled"}
    cause = f"it stopped with code {worker.wait()}; the server's terminal may say why"
    return {"state": "failed", "error": cause}
