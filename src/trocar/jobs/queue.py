"""The job queue: each job runs in a process of its own, at low priority, as its user."""

import json
import subprocess
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from dataclasses import asdict, dataclass
from itertools import count

from trocar.actor import Actor, current_actor
from trocar.errors import UsageError
from trocar.jobs.kinds import KINDS, Export
from trocar.jobs.process import Job as Job
from trocar.jobs.process import State, follow, start_worker
from trocar.jobs.spec import JobSpec
from trocar.library.removing import REMOVALS
from trocar.library.verbs import Library
from trocar.store.cases import printable
from trocar.store.job_records import JobRecords, Record
from trocar.store.scratch import erase_export
from trocar.store.served_files import ServedFiles

MOST_UNFINISHED = 1000
_FINISHED_KEPT = 50
NICENESS = 10
_KILL_AFTER_S = 10


@dataclass(slots=True)
class _Order:
    """What a job is to do, and for whom. `key` names its stored record."""

    key: str
    spec: JobSpec
    actor: Actor

    @property
    def record(self) -> Record:
        return {"kind": self.spec.kind, "spec": asdict(self.spec), "actor": asdict(self.actor)}


class JobQueue:
    """Two queues: one for exports, since somebody is waiting for each, and one for the rest.

    A worker stops when its input is closed: that cancels it, and it cannot outlive this process.
    One that is stuck, and does not notice, is killed. A job has a stored record until it ends, so
    the next queue lists those that a stop or a kill has cut off.
    """

    def __init__(self, library: Library) -> None:
        self._library, self._records = library, JobRecords(library.path)
        self._jobs: dict[int, Job] = {}
        self._orders: dict[int, _Order] = {}
        self._workers: dict[int, subprocess.Popen[str]] = {}
        self._ids = count(1)
        self._lock = threading.RLock()
        self._learning, self._exporting = ThreadPoolExecutor(1), ThreadPoolExecutor(1)
        self._removals = self._count_removals()
        self._cut_off: set[int] = set()  # by `close`
        for key, record in self._records:
            self._list_as_cut_off(key, record)

    def all(self) -> list[Job]:
        with self._lock:
            self._forget_removed_cases()
            return list(self._jobs.values())

    def find(self, job_id: int) -> Job | None:
        return next((job for job in self.all() if job.id == job_id), None)

    def spec_of(self, job_id: int) -> JobSpec | None:
        """What a listed job was told to do."""
        with self._lock:
            return order.spec if (order := self._orders.get(job_id)) else None

    def start(self, spec: JobSpec) -> Job:
        """Queue a job, to run as the present actor."""
        with self._lock:
            finished = [job for job in self.all() if job.is_finished]
            if len(self._jobs) - len(finished) >= MOST_UNFINISHED:
                raise UsageError(f"{MOST_UNFINISHED} jobs are waiting; let some finish first")
            for old in finished:
                is_redone = old.state == "cut_off" and self._orders[old.id].spec == spec
                if is_redone or old in finished[:-_FINISHED_KEPT]:
                    self.forget(old)
            order = _Order(f"{time.time_ns()}-{len(self._jobs)}", spec, current_actor())
            job = self._list(order, spec.title(self._library))
            with suppress(OSError):  # on a full disk the job itself says what is wrong
                self._records.write(order.key, order.record)
        lane = self._exporting if isinstance(spec, Export) else self._learning
        lane.submit(self._run, job, order)
        return job

    def repeat(self, job: Job, files: ServedFiles) -> Job:
        """Start a job again that did not get to its end. The new one takes its place."""
        with self._lock:
            if not job.can_repeat or job.id not in self._jobs:
                raise UsageError(f"job {job.id} cannot be started again")
            started = self.start(self._orders[job.id].spec.in_new_folder(files))
            self.forget(job)
            return started

    def cancel(self, job: Job) -> None:
        with self._lock:
            if job.state in ("waiting", "cut_off"):
                self._end(job, self._orders[job.id], "cancelled")
            elif (worker := self._workers.get(job.id)) and worker.stdin:
                worker.stdin.close()
                killer = threading.Timer(_KILL_AFTER_S, worker.kill)  # no effect once it has ended
                killer.daemon = True
                killer.start()

    def forget(self, job: Job) -> None:
        """Stop a job, and drop it and its results."""
        with self._lock:
            if job.id in self._jobs:
                self.cancel(job)
                del self._jobs[job.id]
                if (folder := self._orders.pop(job.id).spec.scratch_folder) and job.is_finished:
                    erase_export(folder)

    def close(self) -> None:
        """Cut off what has not finished, and wait for the workers to stop."""
        with self._lock:
            for job in reversed(self._jobs.values()):
                if not job.is_finished:
                    self._cut_off.add(job.id)
                    self.cancel(job)
        self._learning.shutdown()
        self._exporting.shutdown()

    def _list(self, order: _Order, title: str) -> Job:
        job = Job(next(self._ids), order.spec.kind, printable(title), order.actor.user)
        self._jobs[job.id], self._orders[job.id] = job, order
        return job

    def _list_as_cut_off(self, key: str, record: Record) -> None:
        try:
            spec = KINDS[record["kind"]](**record["spec"])
            if spec.scratch_folder:  # it went with the server that made it
                spec = KINDS[record["kind"]](**record["spec"] | {"folder": ""})
            job = self._list(_Order(key, spec, Actor(**record["actor"])), spec.title(self._library))
        except (KeyError, TypeError, UsageError):  # of another version, or of a removed case
            self._records.erase(key)
        else:
            job.state, job.can_repeat = "cut_off", spec.is_repeatable

    def _forget_removed_cases(self) -> None:
        """Clear the jobs of any case that has been removed since, by whatever process.

        Its name is gone from the library by then, so it cannot be looked for. Instead all text
        goes that may hold a name, except the titles of what is still in the library.
        """
        if (removals := self._count_removals()) == self._removals:
            return
        self._removals = removals
        for job in list(self._jobs.values()):
            order = self._orders[job.id]
            if job.state == "cut_off":  # the removal has taken the case out of its record
                del self._jobs[job.id], self._orders[job.id]
                if record := self._records.read(order.key):
                    self._list_as_cut_off(order.key, record)
            elif not order.spec.outlasts_removal(self._library):
                self.forget(job)
            elif not isinstance(order.spec, Export):
                job.title = printable(order.spec.title_after_removal(self._library))
                job.notes, job.codes, job.can_repeat = [], [], False
                job.error = job.error and "its messages were erased with a case"

    def _count_removals(self) -> int:
        return self._library.store.catalogue.setting(REMOVALS, 0) if self._library.exists else 0

    def _run(self, job: Job, order: _Order) -> None:
        request = json.dumps({"library": str(self._library.path), **order.record})
        try:
            with self._lock:
                if job.state != "waiting":
                    return
                job.state, job.stage = "running", "Starting"
                worker = self._workers[job.id] = start_worker(request, niceness=NICENESS)
            with worker:
                ending = follow(worker, job)
        except OSError as error:
            ending = {"state": "failed", "error": f"its process could not run: {error}"}
        with self._lock:
            self._workers.pop(job.id, None)
            job.error = ending.get("error")
            self._end(job, order, ending["state"])
            if job.id not in self._jobs and (folder := order.spec.scratch_folder):
                erase_export(folder)  # it was forgotten as it ran

    def _end(self, job: Job, order: _Order, state: State) -> None:
        if state == "done" or job.id not in self._cut_off:
            self._records.erase(order.key)
        job.can_repeat = state != "done" and order.spec.is_repeatable
        job.state = state
