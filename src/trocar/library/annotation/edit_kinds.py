"""The kinds of edit that a person can make to a case's phases."""

from dataclasses import dataclass
from typing import Literal


@dataclass(frozen=True, slots=True)
class Mark:
    """`label` begins here. With no label, a gap begins.

    In a gap or a prediction it is open: it labels no time until a later mark ends it, so
    that what nobody watched never becomes truth. Within a person's span it holds to its end.
    """

    time_s: float
    label: str | None = None
    kind: Literal["mark"] = "mark"


@dataclass(frozen=True, slots=True)
class Paint:
    """`label` holds over a stretch. With no label, the stretch is cleared."""

    start_s: float
    end_s: float
    label: str | None = None
    kind: Literal["paint"] = "paint"


@dataclass(frozen=True, slots=True)
class MoveBoundary:
    """The boundary at `time_s` moves, but not past the far end of a stretch that it bounds."""

    time_s: float
    to_s: float
    kind: Literal["move"] = "move"


@dataclass(frozen=True, slots=True)
class Split:
    """The stretch at `time_s` becomes two there, as for a repeated gesture."""

    time_s: float
    kind: Literal["split"] = "split"


@dataclass(frozen=True, slots=True)
class Merge:
    """The stretch at `time_s` takes in the one that touches its end."""

    time_s: float
    kind: Literal["merge"] = "merge"


@dataclass(frozen=True, slots=True)
class Rename:
    """The stretch at `time_s` gets another label, or is confirmed with its own."""

    time_s: float
    label: str
    kind: Literal["rename"] = "rename"


AtATime = MoveBoundary | Split | Merge | Rename
Change = Mark | Paint | AtATime


@dataclass(frozen=True, slots=True)
class Accept:
    """Keep the predicted phases. They stay the model's: never trained on, never scored against."""

    kind: Literal["accept"] = "accept"


@dataclass(frozen=True, slots=True)
class Check:
    """You have checked the case: all its phases become a person's, and its gaps stay empty."""

    kind: Literal["check"] = "check"


@dataclass(frozen=True, slots=True)
class Undo:
    """Take back your last change to the case, on whichever track it was. Colleagues' stay."""

    kind: Literal["undo"] = "undo"


@dataclass(frozen=True, slots=True)
class Redo:
    """Make again the change that you last took back."""

    kind: Literal["redo"] = "redo"
