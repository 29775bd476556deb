"""How long jobs tell their caller where they are."""

from typing import Protocol


class Progress(Protocol):
    def __call__(self, stage: str, done: float, total: float, /) -> None:
        """`done` of `total` units of the named stage are finished. Raising cancels the job."""


def silent(stage: str, done: float, total: float, /) -> None:
    """The progress of a caller that does not want any."""
