"""Work on several cases at once, in this process or on a Dask cluster.

Workers write only a case's files. The process that asks holds the locks and writes the catalogue.
"""

from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import CancelledError, Executor, Future, ThreadPoolExecutor, wait
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, field
from functools import lru_cache, partial
from pathlib import Path
from typing import Any

from trocar.errors import LibraryError, UsageError
from trocar.store import Store
from trocar.training import Model

POLL_S = 0.1
_THREADS = 2  # a second case fills the cores while the first is being opened or saved
_MOST_IN_HAND = 200  # each holds a lock, and so an open file
_CONNECT_S, _FIRST_WORKER_S = 10, 60


@dataclass
class WorkItem:
    subject: Any
    size: float  # in any unit that is proportional to the work
    held: ExitStack
    result: Future[Any] = field(default_factory=Future)
    share_done: float = 0.0
    cancelled: bool = False

    def reached(self, share: float) -> None:
        if self.cancelled:
            raise CancelledError
        self.share_done = share


class Workers:
    """A pool of threads or Dask workers. Items come back in the order in which they started."""

    def __init__(self, store: Store, executor: Executor, *, window: int, remote: bool) -> None:
        self.running: deque[WorkItem] = deque()
        self._store = store
        self._executor = executor
        self._window = window
        self._remote = remote

    @property
    def are_busy(self) -> bool:
        return len(self.running) >= self._window

    @property
    def size_begun(self) -> float:
        """How much of the running items is done."""
        return sum(one.size * (1 if one.result.done() else one.share_done) for one in self.running)

    def start(
        self, item: WorkItem, work: Callable[..., object], *, models: Iterable[Model]
    ) -> None:
        """Run `work(store, item.subject, models=...)`."""
        self.running.append(item)
        if self._remote:
            model_ids = [model.id for model in models]
            task = partial(_on_a_worker, work, self._store.folder, item.subject, model_ids)
            item.result = self._executor.submit(task)
        else:
            item.result = self._executor.submit(
                work, self._store, item.subject, models=list(models), reached=item.reached
            )

    def finished(self) -> WorkItem | None:
        """The oldest item, if it ends within a moment. The caller releases what it holds."""
        if self.running and wait([self.running[0].result], POLL_S).done:
            return self.running.popleft()
        return None

    def stop(self) -> None:
        for item in self.running:
            item.cancelled = True
            item.result.cancel()
        self._executor.shutdown(wait=not self._remote)
        for item in self.running:
            item.held.close()


@contextmanager
def open_workers(store: Store, cluster: str | None) -> Iterator[Workers]:
    with ExitStack() as stack:
        if cluster is None:
            pool = ThreadPoolExecutor(_THREADS)
            workers = Workers(store, pool, window=2 * _THREADS, remote=False)
        else:
            client = stack.enter_context(_connect(cluster))
            window = min(4 * max(sum(client.nthreads().values()), 8), _MOST_IN_HAND)
            workers = Workers(store, client.get_executor(pure=False), window=window, remote=True)
        stack.callback(workers.stop)
        yield workers


@contextmanager
def _connect(address: str) -> Iterator[Any]:
    import asyncio

    try:
        from distributed import Client, KilledWorker
    except ModuleNotFoundError as error:
        raise UsageError("a cluster needs Dask: install Trocar with its [cluster] extra") from error
    try:
        with ThreadPoolExecutor(1) as apart:  # from a notebook's event loop
            apart.submit(asyncio.run, _knock(address)).result()
        client = Client(address, timeout=_CONNECT_S, set_as_default=False)
    except FileNotFoundError as error:
        raise UsageError("a file named in Dask's TLS settings does not exist") from error
    except (OSError, RuntimeError, TypeError, ValueError) as error:
        raise UsageError(
            f"cannot reach a Dask scheduler at {address} (one with TLS needs a tls:// address "
            f"and Dask's TLS settings): {error}"
        ) from error
    with client:
        try:
            client.wait_for_workers(1, timeout=_FIRST_WORKER_S)
        except TimeoutError as error:
            raise UsageError(
                f"the scheduler at {address} has no worker after {_FIRST_WORKER_S} s; start one"
            ) from error
        try:
            yield client
        except KilledWorker as error:
            raise LibraryError(
                "one case made worker after worker die; give the workers more memory, "
                "and start again"
            ) from error


async def _knock(address: str) -> None:
    """Fail here, since a Client that could not start hangs when it is dropped."""
    from distributed import Security
    from distributed.comm.core import connect

    options = Security().get_connection_args("client")
    await (await connect(address, timeout=_CONNECT_S, **options)).close()


def _on_a_worker(
    work: Callable[..., object], folder: Path, subject: object, model_ids: list[str]
) -> object:
    store = _store_at(folder)
    return work(store, subject, models=[store.models.load(model_id) for model_id in model_ids])


@lru_cache(maxsize=1)  # so that a worker loads each encoder once
def _store_at(folder: Path) -> Store:
    if not Store(folder).exists:
        raise LibraryError(f"a worker cannot see {folder}; every worker needs it at that path")
    return Store(folder)
