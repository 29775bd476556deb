from copy import copy
from dataclasses import replace

import numpy as np
import pytest
import torch

from tests.made_up_features import acted
from tests.paper_operations import train_search as train
from trocar.errors import UsageError
from trocar.tasks.search import SEARCH, stock_model
from trocar.tasks.search.default import network_training
from trocar.tasks.search.default.network import StepNetwork
from trocar.tasks.search.default.sampling import WindowSampler
from trocar.tasks.search.evaluation import score_model
from trocar.tasks.trainer import Trainer
from trocar.training import Run, TunedEncoder, TunedEncoders
from trocar.training.targets import rate_notes

UNSEEN = [acted(number) for number in range(20, 24)]


@pytest.fixture
def trained(encoder, tmp_path):
    def attempt(operations, *, seed=0, **settings):
        settings = {"tune": "off", "members": "1", "updates": "60", **settings}
        return train(operations, Run(tmp_path, encoder, 1.0, seed=seed), settings=settings)

    return attempt


def maps(model):
    return {mode: scores.map for mode, scores in score_model(model, UNSEEN).items()}


def test_it_finds_actions_that_differ_only_in_order_and_a_clip_does_as_well(trained, encoder):
    model = trained([acted(number) for number in range(6)], members="2", updates="40")
    assert max(maps(stock_model(encoder, 1.0)).values()) < 60
    assert min(maps(model).values()) > 90
    assert "op0" not in repr(model.manifest)


def test_with_no_labels_it_beats_stock_and_says_what_it_learnt(trained, encoder):
    model = trained([acted(number, labelled=False) for number in range(8)])
    assert maps(model)["moments"] > maps(stock_model(encoder, 1.0))["moments"] + 10
    assert "fewer than two phases" in model.metadata.notes[0]


def test_unlabelled_operations_are_learnt_from(trained, monkeypatch):
    labelled, unlabelled = [acted(0), acted(1)], [replace(op, tracks={}) for op in UNSEEN]
    taught = []
    monkeypatch.setattr(
        network_training, "WindowSampler", lambda some: taught.append(some) or WindowSampler(some)
    )
    trained(labelled + unlabelled, updates="40")
    guesses = [example.classes for example in taught[-1] if example.pseudo_labelled]
    truth = [op.phases.sample(op.times_s, labels=["in", "out", "rest"]) for op in UNSEEN]
    assert np.mean(np.array(guesses) == truth) > 0.75


def test_the_estimate_is_of_operations_that_a_tuned_encoder_has_not_seen(encoder, tmp_path):
    operations = [acted(number) for number in range(5)]
    keys = [operation.key for operation in operations]
    trainer = Trainer(SEARCH, settings={"members": "1", "updates": "2"})

    def estimate(seen, train=trainer.train):
        held_out = TunedEncoder(encoder, frozenset(keys[:seen]))
        encoders = TunedEncoders(TunedEncoder(copy(encoder), frozenset(keys)), (held_out,))
        return train(operations, encoders, Run(tmp_path, encoder, 1.0)).metadata.estimate

    assert estimate(seen=3)["operations"] == 2
    assert estimate(seen=4) is None
    assert estimate(seen=3, train=trainer.refit) is None


def test_one_labelled_operation_is_enough(trained):
    assert maps(trained([acted(0)]))["moments"] > 70


def test_it_learns_from_clips_of_one_label_each(trained):
    clips = [acted(number, [["in", "out", "rest"][number % 3]]) for number in range(30, 54)]
    model = trained(clips)
    assert model.about["whole_operation_s"] is None
    assert maps(model)["clips"] > 75


def test_a_seed_repeats_the_model_in_any_order_of_cases(trained):
    operations = [acted(number) for number in range(3)]
    first, again = trained(operations, updates="3"), trained(operations[::-1], updates="3")
    assert first.id == again.id != trained(operations, updates="3", seed=1).id


@pytest.mark.parametrize("frames", [1, 2, 700])
def test_a_case_of_any_length_is_described(trained, frames):
    model = trained([acted(0), acted(1)], updates="2")
    features = np.ones((frames, 3, 3, 8), np.float16)
    arrays = SEARCH.apply(model, features, np.arange(frames) * 4.0, frames * 4.0)
    assert np.linalg.norm(arrays["descriptors"] / 32767, axis=1) == pytest.approx(
        np.ones(4 * frames), abs=1e-3
    )


def test_one_still_frame_can_be_trained_on(trained):
    model = trained([acted(0, ["rest"], span_s=1)])
    assert np.isfinite(list(maps(model).values())).all()


def test_windows_laid_end_to_end_do_not_see_each_other():
    torch.manual_seed(0)
    network, steps, cues = StepNetwork(4, classes=2).eval(), torch.randn(50, 4), torch.zeros(50, 2)
    together = network(steps, cues, 1 + (torch.arange(50) >= 20))[0]
    assert torch.allclose(
        together[20:], network(steps[20:], cues[20:], torch.ones(30))[0], atol=1e-5
    )


def test_spans_too_short_for_the_rate_name_a_better_one(trained):
    brief = [acted(number, span_s=4) for number in range(2)]
    assert "Resample it to 5 Hz" in trained(brief, updates="1").metadata.notes[0]
    assert rate_notes([acted(0)], 1.0) == []
    assert rate_notes(brief, 1.9) == []  # the video has no more frames to give


@pytest.mark.parametrize("settings", [{"members": "0"}, {"depth": "3"}, {"look": "much"}])
def test_wrong_settings_are_refused(trained, settings):
    with pytest.raises(UsageError, match=next(iter(settings))):
        trained([acted(0)], **settings)
