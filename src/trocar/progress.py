"""How long jobs tell their caller where they are."""

from typing import Protocol, Self


class Progress(Protocol):
    def __call__(self, stage: str, done: float, total: float, /) -> None:
        """`done` of `total` units of the named stage are finished. Raising cancels the job."""


class StageOfWhole(str):
    """The name of a stage of a job that has many, with how far the whole job has come."""

    part: str  # of the job, which the stage belongs to, in a user's words
    share_done: float
    left_s: float

    def __new__(cls, name: str, part: str = "", share_done: float = 0, left_s: float = 0) -> Self:
        stage = super().__new__(cls, name)
        stage.part, stage.share_done, stage.left_s = part, share_done, left_s
        return stage


def silent(stage: str, done: float, total: float, /) -> None:
    """The progress of a caller that does not want any."""
