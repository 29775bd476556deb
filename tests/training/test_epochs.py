import pytest
import torch

from tests.paper_operations import STORED, filmed, signalled, train_phases, train_search
from trocar.errors import UsageError
from trocar.training import Run, epochs

SCRIPT = [("a", 0, 3), ("b", 1, 3)]


class Killed(Exception):
    pass


@pytest.mark.skipif(torch.cuda.is_available(), reason="a GPU's sums vary from run to run")
@pytest.mark.parametrize(
    ("train", "make", "settings"),
    [
        (train_phases, signalled, STORED | {"window": "2"}),
        (train_search, filmed, {"backbone": "library", "frames": "1", "temporal": "none"}),
    ],
)
def test_a_killed_run_carries_on_to_the_very_same_model(
    tmp_path, encoder, monkeypatch, train, make, settings
):
    monkeypatch.setattr(epochs, "SAVE_EVERY_S", 0)
    operations, seen = [make(SCRIPT, seed=seed) for seed in range(2)], []

    def attempt(folder, *, killed_at=None):
        def progress(stage, done, total):
            if done == killed_at:
                raise Killed
            if stage.startswith("Training"):
                seen.append(done)

        run = Run(tmp_path / folder, encoder, 1.0, progress=progress)
        schedule = {"epochs": "3", "batch": "3"}
        return train(operations, run, recipe="paper", settings=settings | schedule)

    with pytest.raises(Killed):
        attempt("killed", killed_at=3)
    resumed = attempt("killed")
    assert seen == list(range(7))
    assert resumed.id == attempt("whole").id


def run_small(tmp_path, encoder, schedule, loss):
    learner = torch.nn.Linear(1, 1)
    epochs.run_epochs(
        learner,
        loss=lambda picked, random: loss(picked) * learner.bias.sum(),
        optimiser=torch.optim.Adam(learner.parameters()),
        schedule=schedule,
        run=Run(tmp_path, encoder, 1.0),
        checkpoint=tmp_path / "state",
    )


def test_each_epoch_deals_every_example_once_in_even_batches(tmp_path, encoder):
    dealt = []
    schedule = epochs.Schedule("Training", epochs=2, examples=9, batch=8)
    run_small(tmp_path, encoder, schedule, lambda picked: dealt.append(picked.tolist()) or 1)
    assert list(map(len, dealt)) == [5, 4, 5, 4]
    assert sorted(dealt[0] + dealt[1]) == sorted(dealt[2] + dealt[3]) == list(range(9))
    assert dealt[0] != dealt[2]


def test_divergence_is_an_error_and_not_a_model(tmp_path, encoder):
    with pytest.raises(UsageError, match="diverged in epoch 1"):
        run_small(tmp_path, encoder, epochs.Schedule("Training", 2, 4, 2), lambda _: torch.nan)


@pytest.mark.parametrize(
    ("examples", "chosen", "sizes"), [(3, None, [4] * 6), (3, 1, [3]), (16, None, [4] * 8)]
)
def test_a_floor_lengthens_small_epochs_unless_the_user_chose_them(
    tmp_path, encoder, examples, chosen, sizes
):
    dealt = []
    usual = epochs.Schedule("Training", epochs=2, examples=examples, batch=4)
    schedule = usual.chosen(chosen, setting="epochs", least_steps=5)
    run_small(tmp_path, encoder, schedule, lambda picked: dealt.append(picked.tolist()) or 1)
    assert list(map(len, dealt)) == sizes
    assert {example for batch in dealt for example in batch} == set(range(examples))
