"""The paper's search recipe, from training to use."""

import pickle
import subprocess
import sys
from dataclasses import replace

import numpy as np
import pytest

from tests.paper_operations import STORED, filmed, signalled
from tests.paper_operations import train_search as train
from trocar.errors import UsageError
from trocar.index.steps import unit
from trocar.papers.hybrid_contrastive.inference import HybridDescriber
from trocar.training import Run

QUICK = STORED | {"frames": "4", "epochs": "15", "learning_rate": "0.001"}


def gestures(seed):
    """Two gestures that show the same two things, in opposite orders."""
    script = [("", channel, 2) for channel in (0, 1, 1, 0)]
    labelled = signalled([("push", 0, 4), ("pull", 0, 4)], seed=seed)
    return replace(labelled, features=signalled(script, seed=seed).features)


def describe(model, features):
    return HybridDescriber(model).clip(
        features, np.arange(len(features), dtype=float), len(features)
    )


@pytest.fixture
def run(tmp_path, encoder):
    return Run(tmp_path, encoder, 1.0)


@pytest.fixture(scope="module")
def model(tmp_path_factory, encoder):
    run = Run(tmp_path_factory.mktemp("run"), encoder, 1.0)
    return train([gestures(seed) for seed in range(4)], run, recipe="paper", settings=QUICK)


def test_it_tells_actions_apart_by_their_order(model):
    one, other = gestures(8).features(None), gestures(9).features(None)
    push, pull = describe(model, one[:4]), describe(model, one[4:])
    assert push.shape == (512,)
    assert push @ describe(model, other[:4]) > push @ describe(model, other[4:]) + 0.5
    assert pull @ describe(model, other[4:]) > pull @ describe(model, other[:4]) + 0.5


def test_a_long_clip_is_the_mean_of_its_windows_and_a_short_one_is_stretched(model):
    features = gestures(8).features(None)
    halves = describe(model, features[:4]) + describe(model, features[4:])
    np.testing.assert_allclose(describe(model, features), unit(halves), atol=1e-5)
    np.testing.assert_allclose(
        describe(model, features[1:3]), describe(model, features[[1, 1, 2, 2]])
    )
    np.testing.assert_allclose(describe(model, features[:1]), describe(model, features[[0] * 4]))


def test_a_case_has_the_window_around_each_step(model):
    features = signalled([("", frame % 5, 1) for frame in range(80)]).features(None)
    descriptors = HybridDescriber(model).case(features, np.arange(80) * 2.0, 160)
    assert descriptors.shape == (160, 512)
    for step, first in {0: 0, 20: 8, 100: 48, 159: 76}.items():
        expected = describe(model, features[first : first + 4])
        np.testing.assert_allclose(descriptors[step], expected, atol=1e-5)


def test_it_runs_without_pytorch(model, tmp_path):
    given = [replace(model, encoder=None), gestures(8).features(None)]
    (tmp_path / "given").write_bytes(pickle.dumps(given))
    script = """if True:
        import pickle, sys, numpy, trocar.tasks.search
        model, features = pickle.load(open(sys.argv[1], "rb"))
        trocar.tasks.search.SEARCH.apply(model, features, numpy.arange(8.0), 8)
        sys.exit("torch" in sys.modules)
    """
    assert subprocess.run([sys.executable, "-c", script, tmp_path / "given"]).returncode == 0


def test_only_a_library_slower_than_video_gets_a_note(model, run):
    assert "consecutive stored frames, and span 4 s" in model.metadata.notes[0]
    fast = signalled([("a", 0, 30), ("b", 1, 30)], period_s=1 / 25)
    settings = QUICK | {"epochs": "0"}
    assert train([fast], run, recipe="paper", settings=settings).metadata.notes == []


@pytest.mark.parametrize(
    "ablation",
    [
        {"pooling": "mean", "loss": "triplet"},
        {"pooling": "max", "loss": "cross-entropy"},
        {"temporal": "lstm", "frames": "8"},
        {"temporal": "none", "frames": "1"},
    ],
)
def test_each_ablation_trains_a_usable_model(run, ablation):
    settings = QUICK | {"epochs": "1"} | ablation
    ablated = train([gestures(0)], run, recipe="paper", settings=settings)
    assert {name: str(ablated.about["settings"][name]) for name in ablation} == ablation
    assert np.linalg.norm(describe(ablated, gestures(8).features(None))) == pytest.approx(1)


def test_end_to_end_training_changes_the_encoder(run):
    operations = [filmed([("a", 0, 3), ("b", 1, 1)]), filmed([("", 2, 1)], seed=1)]
    settings = {"backbone": "library", "weights": "tuned", "frames": "2", "epochs": "1"}
    tuned = train(operations, run, recipe="paper", settings=settings)
    before, after = (operations[0].features(each) for each in (run.stock, tuned.encoder))
    assert not np.array_equal(before, after)
    assert np.linalg.norm(describe(tuned, after)) == pytest.approx(1)


@pytest.mark.parametrize("script", [[("", 0, 4)], [("a", 0, 4)]])
def test_it_needs_two_labels(run, script):
    with pytest.raises(UsageError, match="two phases or more"):
        train([signalled(script)], run, recipe="paper", settings=QUICK)
