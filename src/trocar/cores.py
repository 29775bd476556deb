"""How much may run at once."""

import os
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager


def core_count() -> int:
    """The cores that this process may use."""
    if hasattr(os, "sched_getaffinity"):
        return len(os.sched_getaffinity(0))
    return os.cpu_count() or 1


@contextmanager
def core_pool() -> Iterator[ThreadPoolExecutor]:
    """A thread a core, up to four. Work not yet begun is dropped at the end, so a job can stop."""
    pool = ThreadPoolExecutor(min(core_count(), 4))
    try:
        yield pool
    finally:
        pool.shutdown(cancel_futures=True)
