"""The paper and hybrid recipes, from training to use."""

import pickle
import subprocess
import sys
from dataclasses import replace

import numpy as np
import pytest

from tests.paper_operations import STORED, filmed, signalled
from tests.paper_operations import train_phases as train
from trocar.errors import UsageError
from trocar.tasks.phases import PHASES, Stream, recognise_online
from trocar.tasks.phases.task import predictor
from trocar.training import Run, backbone

SETTINGS = {
    "paper": STORED | {"epochs": "20", "batch": "8", "learning_rate": "0.01"},
    "hybrid": STORED | {"epochs": "2", "frames": "4", "learning_rate": "0.001"},
}


def twice_alike(seed):
    """The first and last phases look the same."""
    lengths = np.random.default_rng(seed).integers(15, 40, 3)
    return signalled(
        list(zip(["open", "clip", "free"], [0, 1, 0], lengths, strict=True)), seed=seed
    )


def right(model, operation, recogniser):
    features = operation.features(model.encoder)
    classes = recogniser(model, features, operation.times_s, operation.duration_s)["classes"]
    return classes == operation.phases.sample(operation.times_s, labels=model.metadata.labels)


@pytest.fixture
def run(tmp_path, encoder):
    return Run(tmp_path, encoder, 1.0)


@pytest.fixture(scope="module")
def models(tmp_path_factory, encoder):
    run = Run(tmp_path_factory.mktemp("run"), encoder, 1.0)
    operations = [twice_alike(seed) for seed in range(4)]
    return {
        recipe: train(operations, run, recipe=recipe, settings=settings)
        for recipe, settings in SETTINGS.items()
    }


@pytest.mark.parametrize("recogniser", [PHASES.apply, recognise_online])
def test_the_ssm_lstm_tells_phases_that_look_alike_by_what_came_before(models, recogniser):
    assert right(models["paper"], twice_alike(9), recogniser).mean() > 0.9


def test_the_hybrid_recipe_learns_what_it_can_see(models):
    operation = twice_alike(9)
    clipping = operation.phases.sample(operation.times_s, labels=["clip"]) == 0
    assert right(models["hybrid"], operation, PHASES.apply)[clipping].mean() > 0.85


def test_only_the_acausal_pass_knows_a_phase_by_what_follows_it(run):
    def ending(kind, seed):
        return signalled([(f"before {kind}", 0, 20), (f"end {kind}", kind, 10)], seed=seed)

    # In pairs that begin alike, so that the first pass cannot tell them apart by their noise.
    operations = [ending(kind, seed) for seed in range(4) for kind in (1, 2)]
    settings = SETTINGS["paper"] | {"epochs": "40"}
    model = train(operations, run, recipe="paper", settings=settings)
    unseen = [ending(1, 99), ending(2, 99)]
    assert np.mean([right(model, operation, PHASES.apply) for operation in unseen]) > 0.95
    assert np.mean([right(model, op, recognise_online)[:20] for op in unseen]) <= 0.5


@pytest.mark.parametrize("recipe", SETTINGS)
def test_later_frames_never_change_an_online_output(models, recipe):
    model, operation = models[recipe], twice_alike(9)
    features, times_s = operation.features(None), operation.times_s
    changed = np.concatenate([features[:30], features[:29:-1]])
    whole, other, cut = (
        recognise_online(model, rows, times_s[: len(rows)], 0)["confidence"]
        for rows in (features, changed, features[:30])
    )
    assert whole[:30].tolist() == other[:30].tolist() == cut.tolist()
    assert whole[30:].tolist() != other[30:].tolist()


@pytest.mark.parametrize("recipe", SETTINGS)
def test_streaming_equals_the_causal_pass_over_a_whole_uneven_case(run, recipe):
    causal = {"acausal": "off", "smoothing": "off"} if recipe == "paper" else {}
    settings = SETTINGS[recipe] | causal | {"epochs": "1"}
    model = train([twice_alike(0)], run, recipe=recipe, settings=settings)
    features = twice_alike(9).features(None)
    times_s = np.random.default_rng(0).exponential(1.5, len(features)).cumsum()
    classes, probabilities = predictor(model).offline(features, times_s)
    stream = Stream(model)
    labels, confidences = zip(*map(stream.step, features, times_s), strict=True)
    assert list(labels) == [model.metadata.labels[index] for index in classes]
    assert list(confidences) == probabilities.max(1).tolist()


@pytest.mark.parametrize(
    ("off", "kept"),
    [(["hmm"], ["csl", "gabor"]), (["csl", "gabor"], ["hmm"]), (["hmm", "csl", "gabor"], [])],
)
def test_each_statistic_can_be_switched_off(run, off, kept):
    settings = STORED | dict.fromkeys(off, "off") | {"epochs": "1"}
    model = train([twice_alike(0)], run, recipe="paper", settings=settings)
    assert model.about["statistics"] == kept
    assert ("acausal.onnx" in model.files) == bool(kept)
    assert len(right(model, signalled([("open", 0, 1)]), PHASES.apply)) == 1


def test_models_run_without_pytorch(models, tmp_path):
    heads = [replace(model, encoder=None) for model in models.values()]
    given = [heads, twice_alike(9).features(None)]
    (tmp_path / "given").write_bytes(pickle.dumps(given))
    script = """if True:
        import pickle, sys, numpy, trocar.tasks.phases as phases
        models, features = pickle.load(open(sys.argv[1], "rb"))
        for model in models:
            phases.PHASES.apply(model, features, numpy.arange(len(features), dtype=float), 0)
            phases.Stream(model).step(features[0], 0)
        sys.exit("torch" in sys.modules)
    """
    assert subprocess.run([sys.executable, "-c", script, tmp_path / "given"]).returncode == 0


def test_the_encoder_is_trained_first_once_and_then_jointly(run):
    operations = [filmed([("a", 0, 4), ("", 2, 1), ("b", 1, 4)], seed=seed) for seed in range(2)]
    stages = []
    run = replace(run, progress=lambda stage, done, total: done or stages.append(stage))
    settings = {"backbone": "test_resnet", "weights": "untrained", "encoder_epochs": "1"}
    settings |= {"epochs": "1", "acausal": "off"}
    first = train(operations, run, recipe="paper", settings=settings | {"joint": "off"})
    joint = train(operations, run, recipe="paper", settings=settings)
    trained = [stage.split()[2] for stage in stages if stage.startswith("Training")]
    assert trained == ["encoder,", "LSTM", "LSTM"]
    assert len({run.stock.id, first.encoder.id, joint.encoder.id}) == 3


@pytest.mark.parametrize("recipe", SETTINGS)
def test_with_no_gpu_the_defaults_learn_a_tiny_library_on_a_frozen_backbone(
    run, recipe, monkeypatch
):
    monkeypatch.setattr(backbone, "has_gpu", lambda: False)
    script = [("a", 0, 8), ("b", 1, 8), ("c", 2, 8)]
    small = {"frames": "2"} if recipe == "hybrid" else {"window": "2", "acausal": "off"}
    settings = {"backbone": "library", "batch": "4"} | small
    model = train([filmed(script)], run, recipe=recipe, settings=settings)
    assert model.encoder.id == run.stock.id
    assert backbone.SHORTENED in model.metadata.notes
    assert right(model, filmed(script, seed=1), PHASES.apply).mean() > 0.85


@pytest.mark.parametrize(
    ("recipe", "stage", "steps"),
    [("paper", "(encoder_epochs=20)", 400), ("hybrid", "(epochs=100)", 1000)],
)
def test_with_a_gpu_the_defaults_are_the_papers_whole_schedules(
    run, monkeypatch, recipe, stage, steps
):
    def stop(name, done, total):
        if name.startswith("Training"):
            raise InterruptedError(name.endswith(stage), total)

    monkeypatch.setattr(backbone, "has_gpu", lambda: True)
    monkeypatch.setattr(backbone, "StoredFeatures", None)  # the backbone must be the one to learn
    operations = [filmed([("a", 0, 1), ("b", 1, 1)])]
    with pytest.raises(InterruptedError) as stopped:
        train(operations, replace(run, progress=stop), recipe, {"backbone": "library"})
    assert stopped.value.args == (True, steps)


@pytest.mark.parametrize(
    ("recipe", "settings", "message"),
    [
        ("paper", {"window": "0"}, "window cannot be 0"),
        ("paper", {"backbone": "resnet19"}, "not a timm model"),
        ("paper", {"weights": "untrained", "joint": "off", "encoder_epochs": "0"}, "1 or more"),
        ("hybrid", {"temporal": "none"}, "choose from hybrid, lstm"),
    ],
)
def test_wrong_settings_are_named(run, recipe, settings, message):
    with pytest.raises(UsageError, match=message):
        train([twice_alike(0)], run, recipe=recipe, settings=settings)
