"""Work done ahead by several threads and handed over in order, in bounded memory."""

import threading
from collections import deque
from collections.abc import Callable, Generator, Iterable, Sequence
from contextlib import AbstractContextManager
from typing import TypeVar

Tool = TypeVar("Tool")
Job = TypeVar("Job")
Result = TypeVar("Result")


def work_ahead(
    jobs: Sequence[Job],
    *,
    open_tool: Callable[[], AbstractContextManager[Tool]],
    work: Callable[[Tool, Job], Iterable[Result]],
    workers: int,
    limit: int,
) -> Generator[Result, None, None]:
    """Every job's results in order. Each worker opens a tool of its own and keeps it.

    About `limit` results wait at most, however long a job is. Closing the iterator ends the
    workers, and a worker's failure is raised here.
    """
    changed = threading.Condition()
    unclaimed = iter(enumerate(jobs))
    results: dict[int, deque[Result]] = {}
    finished: set[int] = set()
    failures: list[BaseException] = []
    head = waiting = 0
    closed = False

    def hand_over(place: int, result: Result) -> None:
        nonlocal waiting
        with changed:
            # The job being read must never wait for room that only later jobs fill.
            changed.wait_for(
                lambda: closed or waiting < limit or (place == head and not results[place])
            )
            results[place].append(result)
            waiting += 1
            changed.notify_all()

    def serve() -> None:
        try:
            with open_tool() as tool:
                while True:
                    with changed:
                        if closed or not (claimed := next(unclaimed, None)):
                            return
                        place, job = claimed
                        results[place] = deque()
                    for result in work(tool, job):
                        hand_over(place, result)
                        if closed:
                            return
                    with changed:
                        finished.add(place)
                        changed.notify_all()
        except BaseException as failure:
            with changed:
                failures.append(failure)
                changed.notify_all()

    threads = [threading.Thread(target=serve, daemon=True) for _ in range(min(workers, len(jobs)))]
    for thread in threads:
        thread.start()
    try:
        while head < len(jobs):
            with changed:
                while not (failures or results.get(head) or head in finished):
                    changed.wait()
                if failures:
                    raise failures[0]
                ready = list(results[head])
                results[head].clear()
                waiting -= len(ready)
                if head in finished:
                    finished.remove(head)
                    del results[head]
                    head += 1
                changed.notify_all()
            yield from ready
    finally:
        with changed:
            closed = True
            changed.notify_all()
        for thread in threads:
            thread.join()
