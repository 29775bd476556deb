"""A library moves to a researcher's own vision transformer."""

import pytest
import timm
import torch

from tests.advice import raises_advised
from tests.operations import PHASES, operation
from trocar import Library, UsageError

VIT = "test_vit"


@pytest.fixture(scope="module")
def checkpoint(tmp_path_factory):
    torch.manual_seed(0)
    state = timm.create_model(VIT, img_size=448).state_dict()
    file = tmp_path_factory.mktemp("own") / "checkpoint.pth"
    torch.save({"teacher": {f"backbone.{name}": tensor for name, tensor in state.items()}}, file)
    return file


def kept(library):
    return (
        library.label_sets(),
        [(note.time_s, note.text) for note in library.notes()],
        [(library.privacy(case.name), library.phases(case.name)) for case in library.cases()],
        library.procedures(),
        library.store.catalogue.query("SELECT familiarity FROM case_models")[0][0],
    )


def in_use(library):
    return {model.task: (model.recipe, model.encoder) for model in library.models() if model.active}


class Killed(BaseException):
    pass


def test_a_library_changes_its_encoder_and_keeps_peoples_work(
    trained, checkpoint, trocar, tmp_path
):
    trained.correct_outside("patient-one", start=2, end=5, outside=True)
    trained.add_note("patient-two", time=3, text="A good view")
    before, models, first = kept(trained), in_use(trained), trained.store.encoders.stock
    with raises_advised(UsageError, match="--switch"):
        trained.init(encoder=VIT, weights=checkpoint)

    def kill(stage, done, total):
        if done > total / 3:
            raise Killed

    with pytest.raises(Killed):
        trained.use_encoder(VIT, weights=checkpoint, progress=kill)
    assert (in_use(trained), trained.store.encoders.stock.id) == (models, first.id)

    ran = trocar("init", "--encoder", VIT, "--weights", checkpoint, "--switch")
    assert "for phases, serves on" in ran.err
    assert in_use(trained) == models | {"search": ("stock", VIT)}
    assert kept(trained) == before
    assert trained.features("unlabelled").values.shape == (28, 64)
    assert trained.search("unlabelled", start=10, end=16)[0].phase == "Dissect"
    with pytest.raises(UsageError, match="change of encoder"):
        trained.train(quick=True)

    # The old phase model still recognises its procedure, and so gives a new case its phases.
    operation(tmp_path / "new.mp4", seed=9)
    trained.add(tmp_path / "new.mp4")
    assert trained.phases("new").labels == PHASES
    trained.train("phases", settings={"tuning_steps": "2", "context_steps": "0"})
    assert {encoder for _, encoder in in_use(trained).values()} == {VIT}
    assert trained.store.models.active()["phases"].encoder.id != trained.store.encoders.stock.id
    assert trained.phases("new").labels == PHASES
    assert trained.check() == []

    trained.backup(tmp_path / "backup.zip")
    restored = Library(tmp_path / "restored")
    restored.restore(tmp_path / "backup.zip")
    assert restored.store.encoders.first.id == first.id
    assert restored.store.encoders.stock.architecture == VIT
    assert restored.phases("new") == trained.phases("new")
