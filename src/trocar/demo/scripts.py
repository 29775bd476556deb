"""What happens in each drawn operation, and when."""

import random
from dataclasses import dataclass
from enum import StrEnum

from trocar.timeline import Span, Timeline

DRAWN_FIELD = {"footage": "drawn"}


class Phase(StrEnum):
    PREPARATION = "Preparation"
    CALOT = "Calot dissection"
    CLIPPING = "Clipping and cutting"
    DISSECTION = "Gallbladder dissection"
    PACKAGING = "Packaging"
    CLEANING = "Cleaning"
    RETRACTION = "Retraction"


_USUAL_S = dict(zip(Phase, (6, 15, 10, 14, 6, 8, 6), strict=True))
_PACES = {"Surgeon A": 0.86, "Surgeon B": 1.0, "Surgeon C": 1.16}
_CASES = 12
_UNLABELLED = (4, 8, 12)
_CLEANING_FIRST = (2, 6, 8, 9)
_BLEEDING = 7
_ENDING_OUTSIDE = 3
_OUTSIDE_S = 5


@dataclass(frozen=True, slots=True)
class Script:
    name: str
    seed: int
    phases: Timeline
    duration_s: float  # after the last phase, the scope is outside the body
    bleeds: bool
    is_labelled: bool
    fields: dict[str, str]

    def done(self, phase: Phase, time_s: float) -> float:
        """How much of a phase lies behind a moment, from 0 to 1."""
        spans = [span for span in self.phases if span.label == phase]
        past_s = sum(min(max(time_s - span.start_s, 0), span.duration_s) for span in spans)
        return past_s / sum(span.duration_s for span in spans)


def scripts() -> list[Script]:
    return [_script(number) for number in range(1, _CASES + 1)]


def _script(number: int) -> Script:
    chance = random.Random(number)
    surgeon = list(_PACES)[number % len(_PACES)]
    steps = [
        (phase, round(usual_s * _PACES[surgeon] * chance.uniform(0.75, 1.25)))
        for phase, usual_s in _USUAL_S.items()
    ]
    if number in _CLEANING_FIRST:
        steps[4], steps[5] = steps[5], steps[4]
    if number == _BLEEDING:
        steps[3:4] = [(Phase.DISSECTION, 26), (Phase.CLIPPING, 5), (Phase.DISSECTION, 28)]
    spans, end_s = [], 0.0
    for phase, seconds in steps:
        spans.append(Span(end_s, end_s := end_s + seconds, phase.value))
    return Script(
        name=f"drawn-{number:02}",
        seed=number,
        phases=Timeline(spans),
        duration_s=end_s + _OUTSIDE_S * (number == _ENDING_OUTSIDE),
        bleeds=number == _BLEEDING,
        is_labelled=number not in _UNLABELLED,
        fields={
            **DRAWN_FIELD,
            "procedure": "Cholecystectomy",
            "surgeon": surgeon,
            "difficulty": "hard" if number == _BLEEDING else chance.choice(["easy", "moderate"]),
        },
    )
