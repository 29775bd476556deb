"""The look that all figures share, and writing them to files."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import matplotlib
from matplotlib.artist import Artist
from matplotlib.figure import Figure

from trocar.errors import UsageError
from trocar.outputs import check_output, writing_output

COLUMN_IN, PAGE_IN = 3.5, 7.0  # the widths of one column of a journal, and of two

_MARK = "Trocar figure"
_METADATA: dict[str, dict[str, Any]] = {  # with no date, the same result gives the same file
    "svg": {"Creator": _MARK, "Date": None},
    "pdf": {"Creator": _MARK, "CreationDate": None},
    "png": {"Software": _MARK},
}
_MOST_LETTERS = 36
_STYLE: dict[Any, Any] = {
    "font.size": 8,
    "axes.titlesize": 8,
    "axes.linewidth": 0.6,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "xtick.major.width": 0.6,
    "ytick.major.width": 0.6,
    "legend.frameon": False,
    "savefig.dpi": 300,
    "svg.fonttype": "none",  # text stays text, which a drawing program can edit
    "svg.hashsalt": _MARK,
    "pdf.fonttype": 42,  # publishers refuse the default, Type 3
    "text.parse_math": False,  # a `$` in a label is a `$`
    "text.usetex": False,
}


@contextmanager
def new_figure(width_in: float, height_in: float) -> Iterator[Figure]:
    with matplotlib.rc_context(_STYLE):
        yield Figure(figsize=(width_in, height_in), layout="constrained")


def short(label: str) -> str:
    """A name cut in the middle, where it would leave no room for the plot."""
    half = _MOST_LETTERS // 2
    return label if len(label) <= _MOST_LETTERS else f"{label[: half - 1]}\u2026{label[-half:]}"


def key_layout(labels: Sequence[str], *, width_in: float) -> tuple[int, float]:
    """The number of columns that a key has room for, and its height."""
    widest_in = 0.45 + 0.068 * max(len(short(label)) for label in labels)
    columns = max(1, min(len(labels), int(width_in / widest_in)))
    lines = -(-len(labels) // columns)
    return -(-len(labels) // lines), 0.12 + 0.17 * lines


def add_key(figure: Figure, marks: Mapping[str, Artist]) -> None:
    """A legend beneath the plots."""
    columns, _ = key_layout(list(marks), width_in=figure.get_figwidth())
    legend = figure.legend(
        list(marks.values()),
        ["."] * len(marks),  # matplotlib would drop a label that starts with an underscore
        loc="outside lower center",
        ncols=columns,
        handlelength=1,
        columnspacing=1.2,
    )
    for text, label in zip(legend.get_texts(), marks, strict=True):
        text.set_text(short(label))


def check_format(format: str) -> str:
    if (ending := format.lower().lstrip(".")) not in _METADATA:
        raise UsageError(f"figures are {', '.join(_METADATA)}, not {format!r}")
    return ending


def save_figures(figures: Mapping[str, Figure], folder: Path, *, format: str) -> list[Path]:
    """Write each figure under its name. Only earlier figures of Trocar's are replaced."""
    ending = check_format(format)
    files = {folder / f"{name}.{ending}": figure for name, figure in figures.items()}
    for file in files:
        check_output(file, kind="figure", is_earlier=lambda it: _MARK.encode() in it.read_bytes())
    for file, figure in files.items():
        with writing_output(file) as draft, matplotlib.rc_context(_STYLE):
            folder.mkdir(parents=True, exist_ok=True)
            figure.savefig(draft, format=ending, metadata=_METADATA[ending])
    return list(files)
