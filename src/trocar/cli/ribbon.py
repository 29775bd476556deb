"""Timelines drawn in a terminal."""

import shutil
from collections.abc import Mapping, Sequence
from string import ascii_letters

import numpy as np
from rich.columns import Columns
from rich.console import Console
from rich.text import Text

from trocar.cli.terminal import as_text
from trocar.clock import format_time
from trocar.palette import colour_of
from trocar.timeline import UNLABELLED, Timeline


def print_ribbons(
    rows: Mapping[str, Timeline], *, duration_s: float, labels: Sequence[str], key: bool = True
) -> None:
    """Named timelines of one case, one above another. Letters tell labels apart without colour."""
    console = Console(highlight=False, soft_wrap=True)
    margin = max(len(name) for name in rows) + 1
    width = max(min(shutil.get_terminal_size().columns, 160) - margin, 20)
    middles_s = (np.arange(width) + 0.5) * duration_s / width
    for name, timeline in rows.items():
        cells = map(_cell, timeline.sample(middles_s, labels=labels).tolist())
        console.print(Text.assemble(as_text(name).ljust(margin), *cells))
    print(" " * margin + "0:00" + format_time(duration_s).rjust(width - 4))
    if key:
        entries = [_cell(index) + f" {as_text(label)} " for index, label in enumerate(labels)]
        console.print(Columns(entries), soft_wrap=False)


def _cell(index: int) -> Text:
    if index == UNLABELLED:
        return Text(".")
    return Text(ascii_letters[index % len(ascii_letters)], style=f"black on {colour_of(index)}")
