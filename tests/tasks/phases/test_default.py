import pickle
import tracemalloc
from dataclasses import replace
from types import SimpleNamespace

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.paper_operations import signalled
from tests.paper_operations import train_phases as train
from trocar import Span, Timeline
from trocar.errors import UsageError
from trocar.tasks.phases import PHASES, Stream, recognise_online
from trocar.tasks.phases.default import classifier_training
from trocar.tasks.phases.default.confidence import shared_out
from trocar.tasks.phases.default.examples import Example
from trocar.tasks.phases.default.normalisation import RunningNormaliser
from trocar.tasks.phases.default.time_scales import TimeScales
from trocar.tasks.phases.evaluation import Evaluation, predict
from trocar.tasks.trainer import Trainer
from trocar.training import Run, TunedEncoder, TunedEncoders, limits

BRIEF = {"tuning_steps": "0", "context_steps": "60"}


def plain(seed, **options):
    lengths = np.random.default_rng(seed).integers(30, 60, 3)
    return signalled(list(zip("abc", range(3), lengths, strict=True)), seed=seed, **options)


def alike(seed):
    """Two phases that look the same, told apart only by the one between them."""
    first, second = np.random.default_rng(seed).integers(15, 70, 2)
    return signalled([("before", 0, first), ("clip", 1, 6), ("after", 0, second)], seed=seed)


def murky(seed):
    """As in real footage, mistakes come in runs."""
    operation, random = plain(seed), np.random.default_rng(seed)
    features = operation.features(None)
    drift = random.normal(0, 0.8, (len(features), 1, 1, 6)).repeat(15, 0)[: len(features)]
    return replace(operation, features=lambda _: (features + drift).astype(np.float16))


@pytest.fixture(scope="module")
def learn(encoder, tmp_path_factory):
    def attempt(operations, settings=BRIEF, tuned=None):
        run = Run(tmp_path_factory.mktemp("run"), encoder, 1)
        if tuned:
            encoders = TunedEncoders(tuned[0], tuple(tuned[1:]))
            return Trainer(PHASES, settings=settings).refit(operations, encoders, run)
        return train(operations, run, settings=settings)

    return attempt


@pytest.fixture(scope="module")
def model(learn):
    return learn([plain(seed) for seed in range(4)])


@pytest.fixture(scope="module")
def murky_model(learn):
    return learn([murky(seed) for seed in range(12)])


def scores(model, operations):
    return Evaluation("default", [predict(model, operation) for operation in operations])


def test_clear_phases_are_found_with_confidence_and_the_estimate_says_so(model):
    found = predict(model, plain(9))
    assert found.offline.labels == found.online.labels == ("a", "b", "c")
    assert all(span.confidence > 0.9 and span.source == "model" for span in found.offline)
    assert (found.offline.spans[0].start_s, found.offline.end_s) == (0, found.duration_s)
    assert model.metadata.estimate["operations"] == 4
    assert model.metadata.estimate["accuracy"] > 97


@pytest.mark.parametrize("late_s", [0, 1])
def test_smoothing_keeps_short_phases_when_the_evidence_is_clear(learn, late_s):
    """Though training never showed this order nor a phase so short, and its labels came late."""

    def labelled_late(operation):
        spans = [Span(s.start_s + late_s, s.end_s + late_s, s.label) for s in operation.phases]
        return replace(operation, tracks={"phase": Timeline(spans)})

    model = learn([labelled_late(plain(seed)) for seed in range(3)])
    script = [("a", 0, 200), ("c", 2, 3), ("b", 1, 200), ("c", 2, 3)]
    found = predict(model, signalled(script, seed=9))
    assert [span.label for span in found.offline] == list("acbc")
    assert [span.duration_s for span in found.offline] == pytest.approx([200, 3, 200, 3], abs=1)
    assert [span.label for span in found.online] == list("acbc")


@pytest.mark.parametrize("frames", [1, 5, 150])
def test_a_recording_of_one_phase_is_that_phase(model, frames):
    assert predict(model, signalled([("b", 1, frames)], seed=9)).offline.labels == ("b",)


def test_phases_that_look_alike_are_told_apart_by_what_came_between(learn):
    found = scores(learn([alike(seed) for seed in range(4)]), [alike(8), alike(9)])
    assert min(found.offline.accuracy, found.online.accuracy) > 95


def test_estimate_and_confidence_hold_on_new_operations(murky_model):
    found = scores(murky_model, [murky(seed) for seed in range(100, 130)])
    for mode, name in {"offline": "accuracy", "online": "online accuracy"}.items():
        accuracy = getattr(found, mode).accuracy
        assert 60 < accuracy < 97
        assert murky_model.metadata.estimate[name] == pytest.approx(accuracy, abs=8)
        assert found.calibration_error(mode) < 8


def test_the_estimate_is_no_better_than_chance_when_there_is_nothing_to_learn(learn):
    def unlearnable(seed):
        labels = np.random.default_rng(seed).permutation(list("aaaabbbb"))
        noise = np.random.default_rng(seed).normal(size=(8, 1, 1, 60)).repeat(10, 0)
        operation = signalled([(str(label), 0, 10) for label in labels], seed=seed)
        return replace(operation, features=lambda _: noise.astype(np.float16))

    operations = [unlearnable(seed) for seed in range(6)]
    assert learn(operations).metadata.estimate["accuracy"] < 68


@settings(max_examples=10)
@given(st.integers(1, 80))
def test_later_frames_never_change_an_online_answer(murky_model, cut):
    operation = murky(50)
    features, times_s = operation.features(None), operation.times_s
    whole = recognise_online(murky_model, features, times_s, operation.duration_s)
    changed = np.concatenate([features[:cut], -features[cut:]])
    for other in (changed, features[:cut]):
        found = recognise_online(murky_model, other, times_s[: len(other)], len(other))
        assert all((found[name][:cut] == whole[name][:cut]).all() for name in whole)
    stream = Stream(murky_model)
    said = [stream.step(*pair) for pair in zip(features[:cut], times_s, strict=False)]
    assert [label for label, _ in said] == ["abc"[index] for index in whole["classes"][:cut]]
    assert [sure for _, sure in said] == pytest.approx(whole["confidence"][:cut])


def test_a_stream_keeps_no_more_as_it_goes_on_and_outlives_a_bad_clock(murky_model):
    stream, frame, held = Stream(murky_model), murky(1).features(None)[0], []
    tracemalloc.start()
    for time_s in range(1200):
        stream.step(frame, time_s)
        held.append(tracemalloc.get_traced_memory()[0] if time_s in (400, 1199) else None)
    tracemalloc.stop()
    assert held[1199] - held[400] < 30_000
    for time_s in (1199, 5, 1e6):
        assert 1 / 3 < stream.step(frame, time_s)[1] <= 1


def test_time_counts_in_seconds_whatever_the_frame_rate(murky_model):
    operation = murky(60)
    features, times_s = operation.features(None), operation.times_s
    usual = PHASES.apply(murky_model, features, times_s, operation.duration_s)
    quick_s = np.arange(4 * len(features)) / 4
    quick = PHASES.apply(murky_model, features.repeat(4, 0), quick_s, operation.duration_s)
    assert (quick["classes"][::4] == usual["classes"]).mean() > 0.95


def test_scattered_frames_are_recognised_as_well_as_dense_ones(murky_model):
    def scattered(operation):
        features = operation.features(None)[::12]
        return replace(operation, times_s=operation.times_s[::12], features=lambda _: features)

    operations = [murky(seed) for seed in range(100, 120)]
    dense, sparse = (scores(murky_model, each) for each in (operations, map(scattered, operations)))
    assert sparse.offline.accuracy > dense.offline.accuracy - 8


def test_another_camera_costs_confidence_and_not_accuracy(murky_model):
    def applied(operation, change):
        features = change(operation.features(None).astype(np.float32))
        return PHASES.apply(murky_model, features, operation.times_s, operation.duration_s)

    operations = [murky(seed) for seed in range(100, 110)]
    usual = [applied(operation, lambda features: features) for operation in operations]
    other = [applied(operation, lambda features: features / 2 + 1) for operation in operations]
    usual, other = (
        {name: np.concatenate([one[name] for one in each]) for name in each[0]}
        for each in (usual, other)
    )
    assert (usual["classes"] == other["classes"]).mean() > 0.85
    assert other["confidence"].mean() < usual["confidence"].mean() - 0.1


def test_the_other_phases_share_what_confidence_leaves_by_their_posteriors():
    posteriors, classes = np.tile([0.6, 0.3, 0.1, 0], (2, 1)), np.zeros(2, int)
    sure, unsure = shared_out(np.array([0.8, 0.26]), posteriors, classes)
    assert sure == pytest.approx([0.8, 0.15, 0.05, 0])
    assert (unsure[0], unsure.sum()) == pytest.approx((0.26, 1))
    assert (np.diff(unsure) < 0).all()


def test_normalising_online_does_not_depend_on_how_the_frames_arrive():
    random, scales = np.random.default_rng(0), TimeScales(1, 20, 100, pace_s=1, drift_s=15)
    times_s, rows = random.exponential(3, 90).cumsum(), random.normal(2, 1, (90, 4))
    in_pieces = RunningNormaliser(scales)
    pieces = [in_pieces.add(times_s[at], rows[at]) for at in np.split(np.arange(90), [1, 2, 40])]
    assert np.vstack(pieces) == pytest.approx(RunningNormaliser(scales).add(times_s, rows))


def test_long_phases_are_tried_on_fewer_frames_and_a_brief_correction_is_kept(learn):
    def long(seed):
        return signalled([(label, n, 130 + seed) for n, label in enumerate("abc")], seed=seed)

    corrected = replace(long(3), tracks={"phase": Timeline([Span(1, 2, "a")])})
    model = learn([long(0), long(1), long(2), corrected], {"tuning_steps": "0"})
    assert model.about["scales"]["pace_s"] == 3
    assert model.metadata.estimate["accuracy"] > 97
    assert not any(name.endswith(".onnx") for name in model.files)
    assert scores(model, [long(9)]).offline.accuracy > 99


def test_clips_of_one_label_are_enough_to_learn_from(learn):
    clips = [signalled([("abc"[n % 3], n % 3, 1 + n % 5)], seed=n) for n in range(15)]
    assert scores(learn(clips), [plain(9)]).offline.accuracy > 95


def test_gaps_are_no_class_and_a_label_may_occur_in_one_operation_alone(learn):
    gappy = signalled([("", 3, 20), ("a", 0, 20), ("", 4, 20), ("rare", 5, 20)], seed=7)
    model = learn([plain(0), plain(1), gappy, replace(plain(2), tracks={})])
    assert model.metadata.labels == ["a", "b", "c", "rare"]
    assert model.metadata.estimate["operations"] == 3
    assert scores(model, [gappy, plain(9)]).offline.accuracy > 95


@pytest.mark.parametrize(("count", "calibrated"), [(1, False), (2, True)])
def test_too_few_operations_give_a_model_and_say_why_there_is_no_estimate(learn, count, calibrated):
    model = learn([plain(seed) for seed in range(count)])
    assert model.metadata.estimate is None
    [note] = model.metadata.notes
    assert "needs 3 labelled operations" in note
    assert ("not calibrated" not in note) == calibrated
    assert scores(model, [plain(9)]).offline.accuracy > 95


def test_a_quick_refit_estimates_only_from_what_an_encoder_never_saw(learn, encoder):
    operations = [plain(seed) for seed in range(5)]
    keys = [operation.key for operation in operations]
    tuned = [TunedEncoder(encoder, frozenset(keys[:4]))]
    assert learn(operations, tuned=tuned).metadata.estimate is None
    tuned.append(TunedEncoder(encoder, frozenset(keys[:2])))
    assert learn(operations, tuned=tuned).metadata.estimate["operations"] == 3


def noting_encodings(operations):
    """The operations, and the set that gets (encoder, key) whenever features are asked for."""
    asked = set()

    def noting(op):
        return replace(op, features=lambda by: asked.add((by.id, op.key)) or op.features(by))

    return list(map(noting, operations)), asked


@pytest.mark.parametrize(("new", "estimated_on"), [(1, 3), (4, 4)])
def test_a_quick_refit_encodes_nothing_for_its_trials(learn, encoder, new, estimated_on):
    operations, asked = noting_encodings([plain(seed) for seed in range(4 + new)])
    keys = [operation.key for operation in operations]
    tuned = [
        TunedEncoder(encoder, frozenset(keys[:4])),
        TunedEncoder(SimpleNamespace(id="apart"), frozenset(keys[:2])),
    ]
    model = learn(operations, tuned=tuned)
    assert {key for by, key in asked if by == "apart"} <= set(keys[:4])
    assert model.metadata.estimate["operations"] == estimated_on


def test_a_sample_of_many_frames_teaches_the_classifiers_what_all_would(monkeypatch):
    def example(operation):
        plain = operation.features(None).mean((1, 2), dtype=np.float32)
        return Example.of(operation, plain, labels="abc", tools=[])

    def weights():
        options = {
            "scales": TimeScales(1, 45, 135),
            "phases": 3,
            "online": True,
            "steps": 0,
            "seed": 0,
        }
        return classifier_training.fit_classifiers(examples, **options).weights

    examples = [example(murky(seed)) for seed in range(40)]
    whole = weights()
    monkeypatch.setattr(classifier_training, "ENOUGH_FRAMES", 2000)
    for reader in ("plain", "centred"):
        gap = np.linalg.norm(weights()[reader] - whole[reader]) / np.linalg.norm(whole[reader])
        assert 0 < gap < 0.1


def test_the_estimate_of_many_operations_comes_from_a_sample(learn, monkeypatch):
    monkeypatch.setattr("trocar.training.tuned.ENOUGH_FRAMES", 1000)
    estimate = learn([plain(seed) for seed in range(20)]).metadata.estimate
    assert (estimate["operations"], estimate["accuracy"] > 97) == (12, True)


@pytest.mark.parametrize("limit", ["MOST_LABELLED_FRAMES", "MOST_LABELLED_CASES"])
def test_too_much_to_learn_from_is_refused_before_any_work(learn, monkeypatch, limit):
    monkeypatch.setattr(limits, limit, 2)
    operations, asked = noting_encodings([plain(seed) for seed in range(3)])
    with pytest.raises(UsageError, match=r"at most .* not 3 with"):
        learn(operations)
    assert not asked


def test_training_is_seeded_and_the_model_names_no_case(learn, murky_model):
    assert learn([murky(seed) for seed in range(12)]).id == murky_model.id
    assert b"signals" not in pickle.dumps([murky_model.about, murky_model.files])


def test_labels_that_no_frame_shows_are_not_enough(learn):
    between = Timeline([Span(0, 30, "a"), Span(30.2, 30.8, "b")])
    with pytest.raises(UsageError, match="two phases or more, and the labels give only 'a'"):
        learn([replace(plain(0), tracks={"phase": between})])
