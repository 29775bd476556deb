"""The process that does one job. It reads the request, and reports in lines of JSON."""

import filecmp
import json
import logging
import os
import signal
import sys
import threading
import time
from collections import Counter
from collections.abc import Callable
from concurrent.futures import CancelledError
from pathlib import Path
from typing import Any

from trocar.clock import format_time
from trocar.errors import InputError, TrocarError
from trocar.files import erase
from trocar.library.intake.batch import Outcome
from trocar.library.verbs import Library
from trocar.store.cases import printable
from trocar.store.uploads import UPLOADS

_REPORT_EVERY_S = 0.2
_GRACE_S = 3


class Reporter:
    def __init__(self) -> None:
        # On Windows a library that is being loaded looks at standard input, and would wait for
        # ever behind a thread that is reading it (cpython#78961). So the thread reads a copy.
        self._input = os.dup(sys.stdin.fileno())
        with Path(os.devnull).open("rb") as nothing:
            os.dup2(nothing.fileno(), sys.stdin.fileno())
        self._reports = os.fdopen(os.dup(sys.stdout.fileno()), "w", encoding="utf-8")
        os.dup2(sys.stderr.fileno(), sys.stdout.fileno())  # libraries print too
        self._lock = threading.Lock()
        self._cancelled = threading.Event()
        self._last = ("", 0.0)
        threading.Thread(target=self._stop_when_input_closes, daemon=True).start()

    def send(self, **report: object) -> None:
        with self._lock:
            print(json.dumps(report), file=self._reports, flush=True)

    def note(self, note: str) -> None:
        self.send(note=printable(note))

    def progress(self, stage: str, done: float, total: float) -> None:
        if self._cancelled.is_set():
            raise CancelledError
        if stage != self._last[0] or time.monotonic() - self._last[1] > _REPORT_EVERY_S:
            self._last = stage, time.monotonic()
            self.send(stage=stage, share_done=min(float(done / total), 1.0) if total else 0.0)

    def _stop_when_input_closes(self) -> None:
        """Work that reports no progress is cut off, which every verb survives."""
        os.read(self._input, 1)
        self._cancelled.set()
        time.sleep(_GRACE_S)
        try:
            self.send(state="cancelled")
        finally:
            os._exit(1)


class _WarningsAsNotes(logging.Handler):
    def __init__(self, reporter: Reporter) -> None:
        super().__init__(logging.WARNING)
        self._reporter = reporter

    def emit(self, record: logging.LogRecord) -> None:
        self._reporter.note(record.getMessage())


def add(
    library: Library, reporter: Reporter, *, paths: list[str], case: str | None, fps: float | None
) -> None:
    counts: Counter[str] = Counter()
    uploads = (library.path / UPLOADS).resolve()

    def tell(outcome: Outcome) -> None:
        counts[outcome.status] += 1
        for note in outcome.notes:
            reporter.note(note.replace(f"{uploads}{os.sep}", ""))
        reporter.send(result=counts)

    if not library.exists:
        reporter.progress("Preparing the encoder", 0, 1)
    library.add(
        paths, case=case, fps=fps, exact_order=True, progress=reporter.progress, on_outcome=tell
    )
    for path in map(Path, paths):
        if path.is_relative_to(uploads) and _is_uploaded_twice(library, path, uploads=uploads):
            erase(path)
    if counts["failed"]:
        raise InputError(f"{counts['failed']} of {counts.total()} could not be read")


def _is_uploaded_twice(library: Library, path: Path, *, uploads: Path) -> bool:
    """Only then is it spare: a recording outside the uploads is not ours to count on."""
    cases = library.store.cases
    if path.is_file() and not cases.seen_at(path):
        case = cases.holding(cases.identify(path).fingerprint)
        for twin in (source.path for source in (cases.sources(case) if case else ())):
            is_another = twin.is_relative_to(uploads) and twin.is_file() and not twin.samefile(path)
            if is_another and filecmp.cmp(twin, path, shallow=False):
                return True
    return False


def split(library: Library, reporter: Reporter, *, case: str) -> None:
    names = library.split(case, progress=reporter.progress)
    reporter.note(f"It is now {len(names)} cases: {', '.join(names)}.")


def train(library: Library, reporter: Reporter, *, quick: bool) -> None:
    library.train(quick=quick, progress=reporter.progress, on_note=reporter.note)


def switch(library: Library, reporter: Reporter, *, number: int) -> None:
    library.use_model(number, progress=reporter.progress)


def outside(library: Library, reporter: Reporter) -> None:
    changed = library.learn_outside(progress=reporter.progress)
    reporter.note(f"What is hidden changed in {len(changed)} of {len(library.cases())} cases.")


def export(
    library: Library, reporter: Reporter, *, moments: list[tuple[str, float, float]], folder: str
) -> None:
    clip = library.reel(moments, output=folder, progress=reporter.progress)
    hidden = ", ".join(
        f"{format_time(one.start_s, decimals=1)} to {format_time(one.end_s, decimals=1)}"
        for one in clip.hidden
    )
    for note in (
        f"The clip lasts {format_time(clip.duration_s)}, and has no sound or metadata.",
        f"Black where the view is outside the body: {hidden}."
        if hidden
        else "Nothing in it is hidden as a view outside the body.",
        *clip.masking,
        *clip.notes,
    ):
        reporter.note(note)
    reporter.send(result={"video": str(clip.file), "sheet": str(clip.sheet)})


_WORK: dict[str, Callable[..., None]] = {
    work.__name__: work for work in (add, split, train, switch, outside, export)
}


def main() -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # the server hears Ctrl-C, and closes our input
    request: dict[str, Any] = json.loads(sys.stdin.readline())
    reporter = Reporter()
    logging.getLogger("trocar").addHandler(_WarningsAsNotes(reporter))
    try:
        _WORK[request["kind"]](Library(request["library"]), reporter, **request["arguments"])
    except CancelledError:
        reporter.send(state="cancelled")
    except (TrocarError, OSError) as error:
        reporter.send(state="failed", error=printable(str(error)))
    else:
        reporter.send(state="done")


if __name__ == "__main__":
    main()
