"""Making a library, and adding recordings to it."""

import threading
import time
from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from pathlib import Path

from trocar.encoder import DEFAULT_ENCODER, stock_encoder
from trocar.errors import InputError, UsageError
from trocar.library.arguments import PathLike, absolute_paths, checked_rate
from trocar.library.deriving import explaining_full_disk
from trocar.library.intake.batch import index_requests
from trocar.library.intake.grouping import CaseRequest, Grouping
from trocar.library.intake.planning import Outcome
from trocar.library.intake.watching import SettleTimer
from trocar.progress import Progress, silent
from trocar.store import Source, Store
from trocar.tasks.search import stock_model

SETTLE_S = 30.0
_LONGEST_SETTLE_S = 86_400
_LONGEST_LOOK_S = 5


def init(
    store: Store,
    *,
    rate_hz: float | None = None,
    encoder: str | None = None,
    weights: PathLike | None = None,
) -> None:
    """Make the library, which keeps `rate_hz` frames a second (1 unless told).

    `encoder` is a timm model's name, and `weights` a safetensors file or a PyTorch checkpoint of
    it. A library that exists is left as it is, if it has the settings given.
    """
    wanted_hz = checked_rate(1.0 if rate_hz is None else rate_hz)
    if store.exists and encoder is None and weights is None:
        chosen = store.encoders.stock
    else:
        with explaining_full_disk("the encoder cache"):
            file = None if weights is None else Path(weights)
            chosen = stock_encoder(encoder or DEFAULT_ENCODER, weights=file)
    if not store.exists:
        with explaining_full_disk(store.folder):
            Store.create(store.folder, search_model=stock_model(chosen, wanted_hz))
    if rate_hz is not None and store.rate_hz != wanted_hz:
        raise UsageError(
            f"{store.folder} is a library at {store.rate_hz:g} Hz",
            code="rate_differs",
            rate_hz=f"{wanted_hz:g}",
        )
    if (encoder or weights) and (stock := store.encoders.stock).id != chosen.id:
        raise UsageError(
            f"{store.folder} has another encoder, or other weights ({stock.architecture})",
            code="encoder_differs",
        )


def add(
    store: Store,
    *paths: PathLike | Iterable[PathLike],
    case: str | None = None,
    each_folder: bool = False,
    fps: float | None = None,
    exact_order: bool = False,
    cluster: str | None = None,
    progress: Progress = silent,
    on_outcome: Callable[[Outcome], None] | None = None,
) -> list[Outcome]:
    """Index files and folders, making the library if there is none.

    All of them are the parts of one `case` if that is given, in the order given. Only a
    wildcard's order, such as 1, 10, 2, is put right, unless `exact_order` is set.
    With `each_folder` the files of a folder are one case.

    `fps` is the rate of folders of frames. A recording that cannot be read is
    a `failed` outcome, and the rest go on. `cluster` is the address of a Dask scheduler whose
    workers see the recordings and the library.
    """
    named = absolute_paths(paths)
    grouping = Grouping(case=case, each_folder=each_folder, fps=fps, exact_order=exact_order)
    if not (requests := grouping.find(named)):
        raise InputError(f"found no recordings in {', '.join(map(str, named))}")
    if fps and not any(path.is_dir() for one in requests for path in one.paths):
        raise UsageError(
            "fps is the rate of folders of frames, and there is none here", code="no_frame_folder"
        )
    if fps is None and (stills := _only_new_stills(store, requests)):
        raise UsageError(f"{stills} holds numbered frames", code="frames_need_fps")
    init(store)
    return index_requests(
        store, requests, cluster=cluster, progress=progress, on_outcome=on_outcome
    )


def watch(
    store: Store,
    *paths: PathLike | Iterable[PathLike],
    case: str | None = None,
    each_folder: bool = False,
    fps: float | None = None,
    settle_s: float = SETTLE_S,
    stop: threading.Event | None = None,
    cluster: str | None = None,
    progress: Progress = silent,
    on_outcome: Callable[[Outcome], None] = lambda outcome: None,
) -> None:
    """`add` whatever is or appears in folders, once it has not changed for `settle_s`.

    Runs until `stop` is set. A file that was only paused becomes one longer case when it ends.
    """
    named, stop = absolute_paths(paths), stop or threading.Event()
    grouping = Grouping(case=case, each_folder=each_folder, fps=fps)
    if not 0 < settle_s <= _LONGEST_SETTLE_S:
        raise UsageError(
            f"the time to settle is above 0, up to {_LONGEST_SETTLE_S} s, not {settle_s:g}"
        )
    if strays := [path for path in named if not path.is_dir()]:
        raise UsageError(f"{strays[0]} is not a folder, so it cannot be watched")
    init(store)
    timer = SettleTimer(settle_s=settle_s)

    def tell(outcome: Outcome) -> None:
        if timer.tried(outcome.path, failed=outcome.status == "failed"):
            on_outcome(outcome)

    while not stop.is_set():
        if ready := timer.ready(grouping.find(named), now_s=time.monotonic()):
            index_requests(store, ready, cluster=cluster, progress=progress, on_outcome=tell)
            progress("Watching", 0, 1)
        stop.wait(min(settle_s / 2, _LONGEST_LOOK_S))


def _only_new_stills(store: Store, requests: Sequence[CaseRequest]) -> Path | None:
    """The first folder, if there is nothing here to add without a rate."""
    paths = [path for one in requests for path in one.paths]
    if not all(path.is_dir() for path in paths):
        return None
    with suppress(InputError):  # the batch reports it
        known = (store.cases.holding(Source.read(path).fingerprint) for path in paths)
        if not (store.exists and any(known)) and Source.read(paths[0]):
            return paths[0]
    return None
