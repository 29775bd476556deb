"""A task that Trocar has never heard of needs only an entry in the registry."""

from dataclasses import dataclass

import numpy as np
import pytest

from tests.operations import operation
from trocar import InputError, Span, Timeline
from trocar.tasks.base import Recipe, Task
from trocar.tasks.registry import TASKS
from trocar.training import Metadata, Model


@dataclass(frozen=True)
class Settings:
    scale: float = 1.0


@dataclass(frozen=True, kw_only=True)
class SmokeMetadata(Metadata):
    settings: Settings
    share: float


class MeanShare(Recipe):
    defaults = Settings()

    def train(self, operations, settings, encoders, run):
        smoky_s = sum(span.duration_s for op in operations for span in op.tracks.get("smoke", ()))
        share = settings.scale * smoky_s / sum(op.duration_s for op in operations)
        metadata = SmokeMetadata(labels=["smoke"], settings=settings, share=share)
        return Model.of("smoke", "default", encoders.final.encoder, run.rate_hz, metadata, {})

    def load(self, model):
        return model.read(SmokeMetadata).share


class Smoke(Task):
    name = track = "smoke"

    @property
    def recipes(self):
        return {"default": MeanShare()}

    def apply(self, model, features, times_s, duration_s):
        return {"smoke": np.full(len(times_s), self.recipe(model.recipe).load(model))}


def test_a_registered_task_is_trained_applied_and_handed_on(library, monkeypatch, tmp_path):
    monkeypatch.setitem(TASKS, "smoke", Smoke())
    for number, name in enumerate(["first", "later"]):
        operation(tmp_path / f"{name}.mp4", seed=number)
    library.add(tmp_path / "first.mp4")
    library.set_labels("first", Timeline([Span(0, 7, "smoke")]), track="smoke")

    [trained] = library.train("smoke", settings={"scale": "2"})
    assert (trained.model.task, trained.model.labels) == ("smoke", ["smoke"])
    library.add(tmp_path / "later.mp4")
    for case in library.cases():
        model = library.store.models.active().model_for(case, "smoke")
        assert library.store.files(case).results(model)["smoke"] == pytest.approx([0.5] * 28)
    assert library.check() == []

    library.export_model("smoke", tmp_path / "smoke.trocar")
    assert library.import_model(tmp_path / "smoke.trocar").id == trained.model.id
    monkeypatch.delitem(TASKS, "smoke")
    with pytest.raises(InputError, match="unknown task 'smoke'"):
        library.import_model(tmp_path / "smoke.trocar")
