"""What a presence model says of itself: its labels, and the procedure that each was learnt on."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache

from trocar.training import Model


@dataclass(frozen=True)
class Head:
    """One label's classifier."""

    track: str
    label: str
    is_listed: bool  # by whole tracks, which therefore say where it is absent


@dataclass(frozen=True)
class Part:
    """The heads that were learnt on one procedure, and speak of no other."""

    procedure: str  # empty if it was not known
    phases: Sequence[str]
    heads: Sequence[Head]


@lru_cache(maxsize=2)
def parts_of(model: Model) -> list[Part]:
    return [
        Part(part["procedure"], part["phases"], [Head(**head) for head in part["heads"]])
        for part in model.about["parts"]
    ]


def results_name(part: int, head: int) -> str:
    """The name of a head's spans among a case's results."""
    return f"spans {part}.{head}"
