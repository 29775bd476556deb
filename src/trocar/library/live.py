"""Following an operation as it happens."""

import os
import time
from collections import deque
from collections.abc import Callable, Generator, Iterable, Mapping
from contextlib import closing
from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING, Literal

import numpy as np

from trocar.errors import UsageError
from trocar.library.arguments import PathLike, one_or_many
from trocar.library.live_procedure import ProcedureWatcher
from trocar.library.phases import phase_model, phase_models
from trocar.store import Store
from trocar.store.fields import of_all
from trocar.store.labels import truth_of_all
from trocar.tasks.phases import Stream
from trocar.tasks.phases.remaining.inference import FILE, Countdown, Estimator, unpack
from trocar.tasks.phases.remaining.training import Course, fit_estimator
from trocar.timeline import PHASE_TRACK
from trocar.training import Model

if TYPE_CHECKING:
    from trocar.video import Frame

_CAUGHT_UP_FRAMES = 60  # from before a procedure was recognised, at most


@dataclass(frozen=True, slots=True)
class LiveEvent:
    """A `phase` for each frame, followed by an `alert` when a named phase has just begun.

    While the procedure is not recognised, each frame gives an `unknown`, with no label.
    """

    event: Literal["phase", "alert", "unknown"]
    time_s: float
    label: str | None
    confidence: float
    latency_ms: float  # from the arrival of the frame's bytes
    # The time left, and an 80% interval for it. All three are None where it is unknown.
    remaining_s: float | None = None
    remaining_low_s: float | None = None
    remaining_high_s: float | None = None
    procedure: str | None = field(default=None, kw_only=True)


def live(
    store: Store,
    source: PathLike,
    *,
    procedure: str | None = None,
    alert: Iterable[str] = (),
    realtime: bool | None = None,
    on_note: Callable[[str], None] = lambda note: None,
) -> Generator[LiveEvent, None, None]:
    """Follow a capture device, a stream address or a file. Nothing of it is stored.

    A device or stream is followed in real time: frames are dropped rather than answered late,
    and a lost source is waited for. A file is read as fast as it can be, unless `realtime`.
    Without `procedure`, that is recognised from the pictures.
    """
    models = phase_models(store) if procedure is None else [phase_model(store, procedure)]
    known = {label.casefold(): label for model in models for label in model.metadata.labels}
    watched = set()
    for name in one_or_many(alert):
        if name.casefold() not in known:
            raise UsageError(
                f"{name!r} is not a phase; the model knows {', '.join(known.values())}"
            )
        watched.add(name.casefold())
    names = {one.model_id: one.name for one in reversed(store.models.active().procedures.all)}
    followers = {one: _Follower(one, _estimator(store, one), names.get(one.id)) for one in models}
    watcher = ProcedureWatcher(models, store.encoders.first, is_known=procedure is not None)
    return _events(watcher, followers, os.fspath(source), store.rate_hz, watched, realtime, on_note)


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


class _Follower:
    """One procedure's model on the stream. It is run only while that procedure is recognised."""

    def __init__(self, model: Model, estimator: Estimator | None, procedure: str | None) -> None:
        self.unseen: deque[Frame] = deque(maxlen=_CAUGHT_UP_FRAMES)
        self._encode, self._stream = model.encoder.encode_one, Stream(model)
        self._countdown = Countdown(estimator, model.metadata.labels) if estimator else None
        self._procedure = procedure

    def catch_up(self) -> LiveEvent:
        """Take in the frames not yet seen, and give the phase at the last."""
        while self.unseen:
            frame = self.unseen.popleft()
            label, confidence = self._stream.step(self._encode(frame.jpeg), frame.time_s)
            remaining = self._countdown.step(label, frame.time_s) if self._countdown else None
        left_s = [round(each, 1) for each in remaining or ()]
        event = LiveEvent("phase", frame.time_s, label, round(confidence, 3), 0, *left_s)
        return replace(event, procedure=self._procedure)


def _events(
    watcher: ProcedureWatcher,
    followers: Mapping[Model, _Follower],
    source: str,
    rate_hz: float,
    watched: set[str],
    realtime: bool | None,
    on_note: Callable[[str], None],
) -> Generator[LiveEvent, None, None]:
    from trocar.video import FRAME_SIZE, Frame, follow

    blank = Frame.from_pixels(0, np.zeros((FRAME_SIZE, FRAME_SIZE, 3), np.uint8))
    for encoder in watcher.encoders:
        encoder.encode_one(blank.jpeg)  # loads the network before a frame has to wait for it
    previous = None
    with closing(follow(source, rate_hz, realtime=realtime, notify=on_note)) as frames:
        for frame in frames:
            for follower in followers.values():
                follower.unseen.append(frame)
            if model := watcher.step(frame.jpeg):
                event = followers[model].catch_up()
            else:
                event = LiveEvent("unknown", frame.time_s, None, 0.0, 0)
            latency_ms = round(1000 * (time.perf_counter() - frame.arrived_s), 1)
            yield (event := replace(event, latency_ms=latency_ms))
            if event.label and event.label != previous and event.label.casefold() in watched:
                yield replace(event, event="alert")
            previous = event.label or previous
