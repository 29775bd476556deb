"""Following an operation as it happens."""

import os
import time
from collections.abc import Callable, Generator, Iterable
from contextlib import closing
from dataclasses import dataclass, replace
from typing import Literal

import numpy as np

from trocar.errors import UsageError
from trocar.library.arguments import PathLike, one_or_many
from trocar.library.phases import phase_model
from trocar.store import Store
from trocar.store.fields import of_all
from trocar.store.labels import truth_of_all
from trocar.tasks.phases import Stream
from trocar.tasks.phases.remaining.inference import FILE, Countdown, Estimator, unpack
from trocar.tasks.phases.remaining.training import Course, fit_estimator
from trocar.timeline import PHASE_TRACK
from trocar.training import Model


@dataclass(frozen=True, slots=True)
class LiveEvent:
    """A `phase` for each frame, followed by an `alert` when a named phase has just begun."""

    event: Literal["phase", "alert"]
    time_s: float
    label: str
    confidence: float
    latency_ms: float  # from the arrival of the frame's bytes
    # The time left, and an 80% interval for it. All three are None where it is unknown.
    remaining_s: float | None = None
    remaining_low_s: float | None = None
    remaining_high_s: float | None = None


def live(
    store: Store,
    source: PathLike,
    *,
    alert: Iterable[str] = (),
    realtime: bool | None = None,
    on_note: Callable[[str], None] = lambda note: None,
) -> Generator[LiveEvent, None, None]:
    """Follow a capture device, a stream address or a file. Nothing of it is stored.

    A device or stream is followed in real time: frames are dropped rather than answered late,
    and a lost source is waited for. A file is read as fast as it can be, unless `realtime`.
    """
    model = phase_model(store)
    known = {label.casefold(): label for label in model.metadata.labels}
    watched = set()
    for name in one_or_many(alert):
        if name.casefold() not in known:
            raise UsageError(
                f"{name!r} is not a phase; the model knows {', '.join(known.values())}"
            )
        watched.add(known[name.casefold()])
    estimator = _estimator(store, model)
    return _events(model, estimator, os.fspath(source), store.rate_hz, watched, realtime, on_note)


def _estimator(store: Store, model: Model) -> Estimator | None:
    """The model's own. If its recipe or version learnt none, one from the library's labels."""
    if FILE in model.files:
        return unpack(model.files[FILE])
    labelled, fields = truth_of_all(store, track=PHASE_TRACK), of_all(store)
    active = store.models.active()
    courses = [
        Course(labelled[case.id][PHASE_TRACK], case.duration_s)
        for case in store.cases
        if case.id in labelled
        and fields.get(case.id, {}).get("footage") != "drawn"
        and (own := active.model_for(case, "phases"))
        and own.id == model.id
    ]
    return fit_estimator(courses, model.metadata.labels)


def _events(
    model: Model,
    estimator: Estimator | None,
    source: str,
    rate_hz: float,
    watched: set[str],
    realtime: bool | None,
    on_note: Callable[[str], None],
) -> Generator[LiveEvent, None, None]:
    from trocar.video import FRAME_SIZE, Frame, follow

    encode = model.encoder.encode_one
    blank = Frame.from_pixels(0, np.zeros((FRAME_SIZE, FRAME_SIZE, 3), np.uint8))
    encode(blank.jpeg)  # loads the network before a frame has to wait for it
    stream, previous = Stream(model), None
    countdown = Countdown(estimator, model.metadata.labels) if estimator else None
    with closing(follow(source, rate_hz, realtime=realtime, notify=on_note)) as frames:
        for frame in frames:
            label, confidence = stream.step(encode(frame.jpeg), frame.time_s)
            remaining = countdown.step(label, frame.time_s) if countdown else None
            left_s = [round(each, 1) for each in remaining or ()]
            latency_ms = round(1000 * (time.perf_counter() - frame.arrived_s), 1)
            event = LiveEvent(
                "phase", frame.time_s, label, round(confidence, 3), latency_ms, *left_s
            )
            yield event
            if label != previous and label in watched:
                yield replace(event, event="alert")
            previous = label
