"""Small labelled operations for the paper recipes, with no library around them."""

from functools import cache

import numpy as np

from tests.footage import scenes
from trocar.tasks.phases import PHASES
from trocar.tasks.search import SEARCH
from trocar.tasks.trainer import Trainer
from trocar.timeline import PHASE_TRACK, Span, Timeline
from trocar.training import Operation
from trocar.video import Frame

STORED = {"backbone": "library", "weights": "frozen"}
CHANNELS = 6


def signalled(script, *, seed=0, period_s=1.0):
    """From (label, channel, frames) triples: features in which that channel stands out."""
    looks = np.repeat([channel for _, channel, _ in script], [frames for *_, frames in script])
    noise = np.random.default_rng(seed).normal(0, 0.2, (len(looks), 3, 3, CHANNELS))
    features = (np.eye(CHANNELS)[looks][:, None, None] + noise).astype(np.float16)
    return _operation(script, f"signals {seed}", period_s, [], lambda encoder: features)


def filmed(script, *, seed=0):
    """From (label, scene, frames) triples: drawn frames, a second apart."""
    paint = scenes([(scene, frames) for _, scene, frames in script], seed=seed, size=(224, 224))
    times_s = range(sum(frames for *_, frames in script))
    jpegs = [Frame.from_pixels(time_s, paint(time_s)).jpeg for time_s in times_s]
    return _operation(script, f"film {seed}", 1.0, jpegs, cache(lambda e: e.encode(jpegs)))


def train_phases(operations, run, recipe="default", settings=None):
    return Trainer(PHASES, recipe, settings).fit(operations, run)


def train_search(operations, run, recipe="default", settings=None):
    return Trainer(SEARCH, recipe, settings).fit(operations, run)


def _operation(script, name, period_s, frames, features):
    edges = np.cumsum([0, *(count for *_, count in script)])
    spans = [
        Span(first * period_s, stop * period_s, label)
        for (label, *_), first, stop in zip(script, edges, edges[1:], strict=False)
        if label
    ]
    times_s = np.arange(edges[-1]) * period_s
    tracks = {PHASE_TRACK: Timeline(spans)}

    def some_features(encoder, every=1):
        return features(encoder)[::every]

    return Operation(name, name, edges[-1] * period_s, times_s, frames, some_features, tracks)
