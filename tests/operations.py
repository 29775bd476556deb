"""Small drawn operations, each scene of which is a phase."""

from tests.footage import scenes_clip
from trocar import Span, Timeline

PHASES = ("Open", "Dissect", "Close")


def operation(path, *, seed, lengths_s=(8, 12, 8)):
    """Writes the recording, and gives its true timeline."""
    scenes_clip(path, list(enumerate(lengths_s)), seed=seed, fps=2)
    starts_s = [sum(lengths_s[:index]) for index in range(len(lengths_s))]
    return Timeline(
        Span(start_s, start_s + length_s, label)
        for start_s, length_s, label in zip(starts_s, lengths_s, PHASES, strict=True)
    )
