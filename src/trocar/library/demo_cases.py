"""A library of drawn operations, kept apart from real ones."""

import threading
from collections.abc import Iterator, Sequence
from concurrent.futures import CancelledError, wait
from pathlib import Path

import numpy as np
import platformdirs
from numpy.typing import NDArray

from trocar.cores import core_pool
from trocar.demo.scripts import Script, scripts
from trocar.errors import InputError, UsageError
from trocar.library.deriving import explaining_full_disk
from trocar.library.intake.adding import add, init
from trocar.progress import Progress, silent
from trocar.store import Case, Store, fields, labels
from trocar.timeline import PHASE_TRACK

_POLL_S = 0.1


def demo(store: Store, *, here: bool = False, progress: Progress = silent) -> Path:
    """Fill this library with drawn operations, and return the folder that holds them.

    The default library is for real cases, so a `demo` folder beside it is filled in its
    place, unless `here`. A library with other cases is refused. Called again, it only adds what is
    missing.
    """
    data_folder = platformdirs.user_data_path("trocar")
    if not here and store.folder.resolve() == (data_folder / "library").resolve():
        return demo(Store(data_folder / "demo"), progress=progress)
    folder = store.folder / "recordings" / "drawn"
    by_file = {folder / f"{script.name}.mp4": script for script in scripts()}
    drawn_names = {script.name for script in by_file.values()}
    if store.exists and any(case.name not in drawn_names for case in store.cases):
        raise UsageError(
            f"{store.folder} holds real cases, and drawn ones are never mixed with those",
            code="holds_real_cases",
        )
    init(store)
    with explaining_full_disk(store.folder):
        folder.mkdir(parents=True, exist_ok=True)
        _draw([pair for pair in by_file.items() if not pair[0].exists()], progress)
    for outcome in add(store, by_file, progress=progress):
        if outcome.case is None:
            raise InputError("; ".join(outcome.notes))
        _describe(store, store.cases[outcome.case], by_file[outcome.path])
    return store.folder


def _draw(jobs: Sequence[tuple[Path, Script]], progress: Progress) -> None:
    from trocar.demo.filming import FRAME_RATE, film
    from trocar.video.writing import write_video

    drawn_s = dict.fromkeys((file for file, _ in jobs), 0.0)
    cancelled = threading.Event()

    def counted(file: Path, script: Script) -> Iterator[NDArray[np.uint8]]:
        for picture in film(script):
            if cancelled.is_set():
                raise CancelledError
            drawn_s[file] += 1 / FRAME_RATE
            yield picture

    longest_first = sorted(jobs, key=lambda job: -job[1].duration_s)
    total_s = sum(script.duration_s for _, script in jobs)
    with core_pool() as pool:
        try:
            for video in [
                pool.submit(write_video, file, counted(file, script), frame_rate=FRAME_RATE)
                for file, script in longest_first
            ]:
                while not wait([video], _POLL_S).done:
                    progress("Drawing", sum(drawn_s.values()), total_s)
                video.result()
        finally:
            cancelled.set()


def _describe(store: Store, case: Case, script: Script) -> None:
    """What somebody has changed since an earlier call is left as it is."""
    from trocar.demo.filming import tools_of

    with store.catalogue.writing():
        if not fields.of_case(store, case):
            fields.write(store, case, script.fields)
        if script.is_labelled and not labels.sets(store, case):
            for track, timeline in ((PHASE_TRACK, script.phases), ("tools", tools_of(script))):
                labels.write(store, case, track, timeline, action="drawn")
