"""Search queries, made from a moment of a case, a clip file or a still."""

import os
from collections.abc import Callable, Sequence
from contextlib import closing
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from trocar.clock import format_time, parse_time
from trocar.errors import InputError, UsageError
from trocar.index.ranking import describe_moment
from trocar.index.sketch import sketch
from trocar.index.steps import Vectors, reduced
from trocar.library.arguments import PathLike
from trocar.store import Case, Store
from trocar.store.index import Snapshot
from trocar.tasks.search import describer
from trocar.training import Model
from trocar.training.arrays import Times

Time = str | float

USUAL_LENGTH_S = 10.0  # of a moment of which only one end is given
MOST_QUERY_FRAMES = 3600


@dataclass(frozen=True, kw_only=True)
class Query:
    """A descriptor to search with, and where it came from."""

    descriptor: Vectors
    start_s: float
    end_s: float
    picture_at: Callable[[float], bytes]  # the JPEG nearest to a time
    case: Case | None = None
    is_still: bool = False
    sketches: tuple[Vectors, Times] | None = None  # a file's, with times from `start_s`

    @property
    def length_s(self) -> float:
        return self.end_s - self.start_s


def make_query(
    store: Store,
    snapshot: Snapshot,
    source: Case | PathLike,
    *,
    start: Time | None,
    end: Time | None,
) -> Query:
    """A name is a case's if the library has it, and otherwise a file's."""
    if isinstance(source, Case):
        return moment_query(store, snapshot, store.cases[source], start=start, end=end)
    name = os.fspath(source)
    if case := isinstance(source, str) and store.cases.named(name):
        return moment_query(store, snapshot, case, start=start, end=end)
    path = Path(os.path.expanduser(name))  # noqa: PTH111 (Path's own raises on `~nobody`)
    if os.path.isdir(path):  # noqa: PTH112 (Path's own raises on a name that is too long)
        raise UsageError(f"{path} is a folder; give a case, a clip or a still")
    if isinstance(source, str) and not os.path.lexists(path) and not path.suffix:
        store.cases[name]  # raises, with the closest names
    return _file_query(snapshot.model, path, start=start, end=end)


def moment_query(
    store: Store, snapshot: Snapshot, case: Case, *, start: Time | None, end: Time | None
) -> Query:
    start_s, end_s = _bounds(case.name, case.duration_s, start=start, end=end)
    if case.id not in snapshot.cases:
        raise UsageError(f"{case.name} is still being added; search again in a moment")
    descriptor = describe_moment(
        snapshot.cases[case.id], start_s=start_s, end_s=end_s, step_s=snapshot.model.step_s
    )
    return Query(
        descriptor=descriptor,
        start_s=start_s,
        end_s=end_s,
        picture_at=case_pictures(store, case),
        case=case,
    )


def case_pictures(store: Store, case: Case) -> Callable[[float], bytes]:
    files = store.files(case)
    return lambda time_s: files.frames[files.frames.nearest(time_s)]


def _file_query(model: Model, path: Path, *, start: Time | None, end: Time | None) -> Query:
    from trocar.video import Frame, Recording, is_still, read_still

    frames: Sequence[Frame]
    if is_still(path):
        if start is not None or end is not None:
            raise UsageError(f"{path} is a still, so it has no start or end")
        frames, start_s, end_s = [read_still(path)], 0.0, model.step_s
    else:
        recording = Recording(path)
        start_s, end_s = _bounds(str(path), recording.duration_s, start=start, end=end)
        if end_s - start_s > MOST_QUERY_FRAMES / model.rate_hz:
            raise UsageError(
                f"{path}: a clip to search with is at most "
                f"{format_time(MOST_QUERY_FRAMES / model.rate_hz)} long, not "
                f"{format_time(end_s - start_s)}; give a start and an end"
            )
        with closing(recording.sample(model.rate_hz, start_s=start_s, end_s=end_s)) as sampled:
            frames = list(sampled)
        if not frames:
            raise InputError(f"{path}: damaged from {format_time(start_s)} to {format_time(end_s)}")
    times_s = np.array([frame.time_s for frame in frames]) - start_s
    features = model.encoder.encode([frame.jpeg for frame in frames])
    return Query(
        descriptor=describer(model).clip(features, times_s, end_s - start_s),
        start_s=start_s,
        end_s=end_s,
        picture_at=lambda time_s: frames[np.abs(times_s + start_s - time_s).argmin()].jpeg,
        is_still=is_still(path),
        sketches=(reduced(features, sketch), times_s),
    )


def _bounds(
    name: str, duration_s: float, *, start: Time | None, end: Time | None
) -> tuple[float, float]:
    if start is None:
        end_s = duration_s if end is None else min(parse_time(end), duration_s)
        start_s = 0.0 if end is None else max(end_s - USUAL_LENGTH_S, 0.0)
    else:
        start_s = parse_time(start)
        end_s = start_s + USUAL_LENGTH_S if end is None else parse_time(end)
    if start_s >= duration_s:
        raise UsageError(
            f"{name} ends at {format_time(duration_s, decimals=1)}, "
            f"so nothing starts at {format_time(start_s, decimals=1)}"
        )
    if end_s <= start_s:
        raise UsageError(f"the end, {end_s:g} s, must come after the start, {start_s:g} s")
    return start_s, min(end_s, duration_s)
