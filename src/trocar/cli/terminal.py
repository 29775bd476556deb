"""Results to stdout; messages and progress to stderr. Users' text is never read as markup."""

import json
import sys
import time
import unicodedata
from collections.abc import Collection, Iterable, Iterator, Sequence
from contextlib import contextmanager
from typing import TYPE_CHECKING

from trocar.cli.advice import advised
from trocar.clock import format_time
from trocar.progress import Progress, StageOfWhole

if TYPE_CHECKING:
    from trocar.library.intake.planning import Outcome

_LOG_EVERY_S = 10


def print_json(result: object) -> None:
    print(json.dumps(result), flush=True)


def tell(message: str) -> None:
    print(as_text(message), file=sys.stderr, flush=True)


def tell_notes(outcome: "Outcome") -> None:
    for note in outcome.notes:
        tell(note)


def as_text(value: object) -> str:
    """One line, with any advice, and with nothing that a terminal would obey."""
    return "".join(
        " " if unicodedata.category(letter) in ("Cc", "Cs") else letter
        for letter in advised(str(value))
    )


def print_table(
    header: Sequence[str], rows: Iterable[Sequence[object]], *, right: Collection[str] = ()
) -> None:
    """Aligned columns, never cut short. Those named in `right` align to the right."""
    lines = [[as_text(cell) for cell in row] for row in [header, *rows]]
    widths = [max(map(len, column)) for column in zip(*lines, strict=True)]
    for line in lines:
        cells = [
            cell.rjust(width) if name in right else cell.ljust(width)
            for cell, width, name in zip(line, widths, header, strict=True)
        ]
        print("  ".join(cells).rstrip())


@contextmanager
def showing_progress() -> Iterator[Progress]:
    """A bar with the time left in a terminal; a line now and then in a log."""
    if not sys.stderr.isatty():
        yield _LoggedProgress()
        return

    from rich import console, progress

    with progress.Progress(
        progress.TextColumn("{task.description}", markup=False),
        progress.BarColumn(),
        progress.TaskProgressColumn(),
        progress.TextColumn("{task.fields[left]}"),
        console=console.Console(stderr=True),
        transient=True,
        refresh_per_second=4,
        speed_estimate_period=120,
        redirect_stdout=sys.stdout.isatty(),
    ) as bars:
        bar = bars.add_task("Starting", total=None, left="")

        def show(stage: str, done: float, total: float) -> None:
            if isinstance(stage, StageOfWhole):
                bars.update(bar, description=stage.part, completed=stage.share_done, total=1)
                bars.update(bar, left=f"about {format_time(stage.left_s)} left")
                return
            if stage != bars.tasks[0].description:
                bars.reset(bar, description=stage)
            bars.update(bar, completed=done, total=total)
            left_s = bars.tasks[0].time_remaining
            bars.update(bar, left="" if left_s is None else f"{format_time(left_s)} left")

        yield show


class _LoggedProgress:
    def __init__(self) -> None:
        self._stage = ""
        self._told_at = self._began_at = time.monotonic()
        self._done_at_start = 0.0

    def __call__(self, stage: str, done: float, total: float) -> None:
        now = time.monotonic()
        if isinstance(stage, StageOfWhole):
            if now - self._told_at >= _LOG_EVERY_S:
                self._told_at = now
                left = format_time(stage.left_s)
                tell(f"{stage.part}: {stage.share_done:.0%} of all, about {left} left")
        elif stage != self._stage:
            self._stage, self._began_at, self._done_at_start = stage, now, done
        elif now - self._told_at >= _LOG_EVERY_S and done > self._done_at_start:
            self._told_at = now
            left_s = (now - self._began_at) * (total - done) / (done - self._done_at_start)
            tell(f"{stage}: {done / total:.0%}, {format_time(max(left_s, 0))} left")
