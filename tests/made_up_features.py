"""Descriptors and features made of numbers alone, for search with no video."""

from dataclasses import dataclass

import numpy as np

from trocar.timeline import PHASE_TRACK, Span, Timeline
from trocar.training import Operation


@dataclass(eq=False)
class InMemory:
    id: int
    arrays: dict
    steps: int
    duration_s: float

    def read(self, name, rows=None):
        return np.concatenate([self.arrays[name][slice(*each)] for each in rows or [(None,)]])


def drifting(chance, steps, *, size=16, memory=0.9):
    """Unit vectors that change smoothly, as those of a video do."""
    rows = chance.standard_normal((steps, size))
    for at in range(1, steps):
        rows[at] = memory * rows[at - 1] + (1 - memory**2) ** 0.5 * rows[at]
    return (rows / np.linalg.norm(rows, axis=1, keepdims=True)).astype(np.float32)


def acted(number, script=None, *, span_s=12, labelled=True, fields=None):
    """An operation at 1 Hz, whose patient outweighs what happens in it.

    "in" and "out" pass through the same pictures in opposite orders, and "rest" has its own.
    """
    chance = np.random.default_rng(number)
    script = script or [
        name for _ in range(3) for name in chance.permutation(["in", "out", "rest"])
    ]
    ramp = np.linspace(-1, 1, span_s)
    course = {"in": (ramp, 0 * ramp), "out": (-ramp, 0 * ramp), "rest": (0 * ramp, 1 + 0 * ramp)}
    action = np.concatenate([np.stack(course[name], axis=1) for name in script])
    directions = np.random.default_rng(999).standard_normal((5, 3, 3, 8))
    patient = np.broadcast_to(1.5 * chance.standard_normal(3), (len(action), 3))
    features = 3 + np.tensordot(np.concatenate([action, patient], axis=1), directions, 1)
    features = (features + 0.2 * chance.standard_normal(features.shape)).astype(np.float16)
    spans = [Span(at * span_s, (at + 1) * span_s, str(name)) for at, name in enumerate(script)]
    return Operation(
        name=f"op{number}",
        key=f"key{number:03}",
        duration_s=float(len(features)),
        times_s=np.arange(len(features), dtype=float),
        frames=[],
        features=lambda encoder, every=1: features[::every],
        tracks={PHASE_TRACK: Timeline(spans)} if labelled else {},
        fields=fields or {},
    )
