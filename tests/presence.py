"""Drawn cases of five scenes. The Hook is in view in scene 1, and the Grasper in 1 and 2."""

import numpy as np

from tests.footage import scenes_clip
from trocar import Span, Timeline

SCENE_S = 6
SCRIPTS = {
    "a": (0, 1, 2, 0, 1),
    "b": (1, 0, 2, 1, 0),
    "c": (2, 0, 1, 0, 2),
    "d": (0, 2, 0, 1, 2),
    "later": (0, 0, 1, 2, 0),
}
TOOLS = {"Grasper": (1, 2), "Hook": (1,)}
TIMES_S = np.arange(0.25, 5 * SCENE_S)


def film(folder, name):
    seed = list(SCRIPTS).index(name)
    return scenes_clip(folder / f"{name}.mp4", SCRIPTS[name], scene_s=SCENE_S, seed=seed, fps=1)


def moments(name, scenes):
    starts_s = (at * SCENE_S for at, scene in enumerate(SCRIPTS[name]) if scene in scenes)
    return [(name, start_s, start_s + SCENE_S) for start_s in starts_s]


def tools_of(name):
    spans = (Span(*moment[1:], tool) for tool in TOOLS for moment in moments(name, TOOLS[tool]))
    return Timeline(spans).joined()


def agreement(found, name, label, *, like=None):
    """The share of a case in which a label is found just where the tool `like` is in view."""
    truth = tools_of(name).sample(TIMES_S, labels=[like or label])
    return np.mean(found.sample(TIMES_S, labels=[label]) == truth)
