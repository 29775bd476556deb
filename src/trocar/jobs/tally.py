"""The one line that says what became of the recordings that a job added."""

from collections import Counter

from trocar.errors import code_of
from trocar.library.intake.planning import Outcome

_AS_HOPED = {
    "added": "added",
    "joined": "joined",
    "renamed": "renamed",
    "relinked": "found in a new place",
    "unchanged": "already in the library",
}
# By a status or a note's code.
_WORTH_A_LOOK = {
    "duplicate": "left out as a duplicate",
    "copy_left_out": "had a duplicate part",
    "withdrawn": "left out, since consent was withdrawn",
    "expired": "left out under the retention rule",
    "skipped": "skipped",
    "cut_short": "cut short",
    "damaged": "damaged in places",
    "part_missing": "may be missing a part",
    "looks_like_parts": "may be a part of another",
    "withheld": "hidden from viewers",
}


class Tally:
    def __init__(self) -> None:
        self.statuses: Counter[str] = Counter()
        self._findings: Counter[str | None] = Counter()

    def count(self, outcome: Outcome) -> None:
        self.statuses[outcome.status] += 1
        self._findings.update({outcome.status, *map(code_of, outcome.notes)})

    @property
    def summary(self) -> str:
        words = _AS_HOPED | _WORTH_A_LOOK
        return ", ".join(f"{n:,} {words[key]}" for key in words if (n := self._findings[key]))

    @property
    def needs_a_look(self) -> bool:
        return any(self._findings[key] for key in _WORTH_A_LOOK)
