"""The tables of phase scores that `score` and `evaluate` print."""

import math
from collections.abc import Iterable, Mapping
from typing import TYPE_CHECKING

from trocar.cli.terminal import print_table

if TYPE_CHECKING:
    from trocar.metrics import Difference, PhaseScores

_PER_PHASE = ("precision", "recall", "f1", "jaccard")


def print_scores(scores: "PhaseScores", *, of: str = "operation") -> None:
    count = len(scores.operations)
    over = f"{count} {of}s; percent, with the standard deviation over them"
    print(f"{scores.protocol.capitalize()} protocol, {over if count > 1 else f'1 {of}; percent'}")
    rows = [
        [phase, *(_figure(by[name].mean, by[name].sd) for name in _PER_PHASE)]
        for phase, by in scores.phases.items()
    ]
    rows.append(["mean of phases", *(_figure(getattr(scores, name)) for name in _PER_PHASE)])
    _print_block(["phase", *_PER_PHASE], rows)
    overlaps = "/".join(map(str, scores.segmental_f1))
    _print_block(
        ["accuracy", _figure(scores.accuracy, scores.sd["accuracy"])],
        [
            ["F1 of mean precision and recall (Ban)", _figure(scores.f1_ban)],
            ["edit score", _figure(scores.edit, scores.sd["edit"])],
            [f"F1@{overlaps}", " / ".join(map(_figure, scores.segmental_f1.values()))],
            ["transitions within 10 s", _figure(scores.transition_accuracy)],
            ["midpoints", _figure(scores.midpoint_accuracy)],
            ["Cohen's kappa", _figure(scores.kappa)],
            ["segments, true / predicted", f"{scores.true_segments} / {scores.predicted_segments}"],
        ],
    )
    by_length = scores.accuracy_by_length
    _print_block(["segment length", *by_length], [["accuracy", *map(_figure, by_length.values())]])


def print_operations(scores: "PhaseScores") -> None:
    rows = [[name, *map(_figure, row.values())] for name, row in scores.operations.items()]
    _print_block(["", *scores.sd], rows)


def print_confusion(scores: "PhaseScores") -> None:
    """Each row in percent of its true phase; the columns are numbered as the rows are."""
    rows = scores.confusion_s
    guessed = [label for row in rows.values() for label, time_s in row.items() if time_s]
    labels = list(dict.fromkeys([*rows, *guessed]))
    _print_block(
        [
            "true, by predicted",
            *(str(n) if n <= len(rows) else label or "none" for n, label in enumerate(labels, 1)),
        ],
        [
            [f"{n} {true}", *(_figure(100 * row[label] / sum(row.values())) for label in labels)]
            for n, (true, row) in enumerate(rows.items(), start=1)
        ],
    )


def print_agreement(agreement: Mapping[str, float]) -> None:
    pairs = [[pair, _figure(share)] for pair, share in agreement.items()]
    _print_block(["of the time that either labelled", "agreement"], pairs)


def print_difference(difference: dict[str, "Difference"]) -> None:
    rows = [
        [name, f"{one.mean:+.2f}", f"{one.low:+.2f} to {one.high:+.2f}"]
        for name, one in difference.items()
    ]
    _print_block(["against the baseline", "difference", "95% interval"], rows)


def _print_block(header: list[str], rows: Iterable[list[str]]) -> None:
    print()
    print_table(header, rows, right=header[1:])


def _figure(value: float, sd: float = math.nan) -> str:
    return "-" if math.isnan(value) else f"{value:.2f}" + f" ({sd:4.1f})" * (not math.isnan(sd))
