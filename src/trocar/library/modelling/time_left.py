"""One measure of progress through a whole training, whatever stages its recipes report."""

import time
from collections.abc import Callable, Mapping, Sequence

from trocar.progress import Progress, StageOfWhole
from trocar.store import Store

APPLYING = "applying"
_TITLES = {
    "phases": "Learning the phases",
    "search": "Learning to search",
    "presence": "Learning the tools",
    APPLYING: "Labelling every case",
}
_PACES = "training_paces"  # a setting: by step, its last time as a multiple of the usual
_ENCODED_A_SECOND = 550
_FRAMES_TIMED = 96
_LOADING_S = 8
_FITTED_A_SECOND = 2500
_MOST_FRAMES_FITTED = 100_000
_TUNING_S, _FRAMES_FOR_FULL_TUNING = 55, 1800
_ENCODINGS = 1.5  # of each labelled frame: by the final encoder, and some by the held-out ones
_TRUST_IN_USUAL_S = 30  # how long a run must differ from the usual before it is believed
_LEAST_SHARE_LEFT = 0.1  # of the time that a step has taken
_CREEP = 0.25  # how fast the share goes on while the estimate of the whole is growing


def usual_times_s(
    tasks: Sequence[str], *, labelled: float, frames: float, procedures: int, quick: bool
) -> dict[str, float]:
    """By step, roughly how long it takes on two cores, given the labelled and all frames."""
    learnt = min(labelled, _MOST_FRAMES_FITTED)
    times_s = dict.fromkeys(tasks, 3 + learnt / _FITTED_A_SECOND)
    times_s[tasks[0]] += _LOADING_S
    times_s[APPLYING] = 1 + frames / _FITTED_A_SECOND / 2
    if learnt and not quick:
        tuning_s = _TUNING_S * min(1, learnt / _FRAMES_FOR_FULL_TUNING) * procedures
        times_s[tasks[0]] += tuning_s + _ENCODINGS * learnt / _ENCODED_A_SECOND
        times_s[APPLYING] += (frames - labelled) / _ENCODED_A_SECOND
    return times_s


def slowness(store: Store) -> float:
    """How many times as long as usual this computer takes just now, going by its encoder."""
    encoder, frame = store.encoders.stock, store.files(next(iter(store.cases))).frames[:1]
    encoder.encode(frame)  # loads it
    began = time.perf_counter()
    encoder.encode(frame * _FRAMES_TIMED)
    return (time.perf_counter() - began) * _ENCODED_A_SECOND / _FRAMES_TIMED


class WholeProgress:
    """A `Progress` that passes each stage on as a `StageOfWhole`, whose share never goes back.

    The time left is what the steps took last time, corrected by how this run is going.
    """

    def __init__(
        self,
        store: Store,
        usual_s: Mapping[str, float],
        progress: Progress,
        *,
        kind: str,
        first_pace: Callable[[Store], float] = slowness,
        clock: Callable[[], float] = time.monotonic,
    ) -> None:
        """Runs of one `kind` learn their pace from each other. The first goes by `first_pace`."""
        self._store, self._usual_s, self._progress, self._clock = store, usual_s, progress, clock
        self._setting = f"{_PACES} {kind}"
        paces = store.catalogue.setting(self._setting) or dict.fromkeys(usual_s, first_pace(store))
        self._expected_s = {step: usual_s[step] * paces.get(step, 1) for step in usual_s}
        self._taken_s: dict[str, float] = {}
        self._step, self._share = next(iter(usual_s)), 0.0
        self._began = self._step_began = self._told_at = clock()
        self._stage: tuple[str, float, float] | None = None  # its name, first report and share

    def begin(self, step: str) -> None:
        if step != self._step:
            self._end_step()
            self._step = step

    def finish(self) -> None:
        """Remember this run's pace for the next."""
        self._end_step()
        paces = {step: taken_s / self._usual_s[step] for step, taken_s in self._taken_s.items()}
        self._store.catalogue.set_setting(self._setting, paces)

    def __call__(self, stage: str, done: float, total: float, /) -> None:
        now = self._clock()
        left_s = self._left_s(now, self._left_of_stage_s(now, stage, done / total if total else 0))
        passed_s, self._told_at = now - self._told_at, now
        crept = self._share + _CREEP * (1 - self._share) * passed_s / (passed_s + left_s)
        self._share = max(crept, (now - self._began) / (now - self._began + left_s))
        title = _TITLES.get(self._step, "Learning")
        self._progress(StageOfWhole(stage, title, self._share, left_s), done, total)

    def _end_step(self) -> None:
        now = self._clock()
        self._taken_s[self._step], self._step_began = now - self._step_began, now

    def _left_of_stage_s(self, now: float, stage: str, share: float) -> float:
        if self._stage is None or self._stage[0] != stage or share < self._stage[2]:
            self._stage = stage, now, share
        _, began, first = self._stage
        return (now - began) * (1 - share) / (share - first) if share - first > 0.05 else 0

    def _left_s(self, now: float, of_stage_s: float) -> float:
        spent_s, expected_s = now - self._step_began, self._expected_s[self._step]
        taken_s = _TRUST_IN_USUAL_S + sum(self._taken_s.values())
        foreseen_s = _TRUST_IN_USUAL_S + sum(self._expected_s[step] for step in self._taken_s)
        # A step that is overdue is likely to overrun by as much again.
        off_s = abs(expected_s * taken_s / foreseen_s - spent_s)
        of_step_s = max(off_s, of_stage_s, _LEAST_SHARE_LEFT * spent_s)
        if self._step == APPLYING and of_stage_s:  # it is one stage, which knows best
            of_step_s = of_stage_s
        pace = (taken_s + spent_s + of_step_s) / (foreseen_s + expected_s)
        later = self._expected_s.keys() - self._taken_s.keys() - {self._step}
        return max(of_step_s + pace * sum(self._expected_s[step] for step in later), 1)
