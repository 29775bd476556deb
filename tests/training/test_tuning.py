from dataclasses import replace

import numpy as np
import pytest
import torch

from tests.footage import write_video
from tests.paper_operations import filmed, signalled
from trocar import Span, Timeline
from trocar.encoder import to_pixels
from trocar.encoder.network import Network
from trocar.training import Run, TunedEncoder, TunedEncoders, epochs, quick_passes
from trocar.training.split_encoder import SplitEncoder
from trocar.training.targets import judged_tools, tool_presence
from trocar.training.tuning import tune_final, tune_held_out
from trocar.training.tuning_frames import sample_frames
from trocar.video import Recording

SCRIPT = [("open", 0, 4), ("cut", 1, 4), ("close", 2, 4)]
STEPS = 10


@pytest.fixture(scope="module")
def operations():
    return [filmed(SCRIPT, seed=seed) for seed in range(3)]


@pytest.fixture
def run(encoder, tmp_path):
    return Run(tmp_path / "run", encoder, 1)


@pytest.fixture(scope="module")
def tuned(operations, encoder, tmp_path_factory):
    run = Run(tmp_path_factory.mktemp("tuned"), encoder, 1)
    return run, tune_final(operations[:2], run, steps=STEPS)


@pytest.mark.parametrize(
    "architecture", ["test_resnet", "test_efficientnet", "test_vit", "test_convnext", "test_nfnet"]
)
def test_any_encoder_is_cut_so_that_stem_and_tail_make_the_whole(architecture):
    network = Network(architecture)
    cut = SplitEncoder(network, tail_share=0.3)
    pixels = torch.randint(256, (3, 224, 224, 3), dtype=torch.uint8)
    features = cut.tail(cut.stem(pixels))
    torch.testing.assert_close(features, network(pixels), rtol=1e-3, atol=1e-3)
    features.square().sum().backward()
    reached = {weight for weight in network.parameters() if weight.grad is not None}
    assert reached <= set(cut.tail_weights)
    assert 0 < len(reached) < len(list(network.parameters()))


@pytest.mark.parametrize(
    "architecture", ["mobilenetv3_small_050", "test_resnet", "test_vit", "resnetv2_18"]
)
def test_the_quick_passes_give_the_plain_features_and_gradients(architecture, monkeypatch):
    monkeypatch.setattr(quick_passes, "_has_bfloat16", lambda: False)
    torch.manual_seed(0)
    network = Network(architecture).requires_grad_(False)
    for norm in network.modules():
        if isinstance(norm, torch.nn.BatchNorm2d):
            for values in (norm.weight, norm.bias, norm.running_mean, norm.running_var):
                values.uniform_(0.5, 1)
    cut = SplitEncoder(network, tail_share=0.8)
    scales = {norm.weight for norm in network.modules() if isinstance(norm, torch.nn.BatchNorm2d)}
    weights = [w for w in cut.tail_weights if w not in scales and w.shape[1:2] != (1,)]
    pixels = torch.randint(256, (2, 224, 224, 3), dtype=torch.uint8)

    def features_and_gradients(features):
        return features, *torch.autograd.grad(features.square().sum(), weights)

    for weight in weights:
        weight.requires_grad_()
    quick = features_and_gradients(cut.quick(cut.tail, cut.quick(cut.stem, pixels)))
    for one, plain in zip(quick, features_and_gradients(network(pixels)), strict=True):
        assert (one - plain).norm() <= 1e-2 * plain.norm()


def test_a_red_clip_gives_the_same_tensor_in_training_and_in_use(encoder, tmp_path):
    red = np.full((96, 128, 3), (255, 0, 0), dtype=np.uint8)
    write_video(tmp_path / "red.mp4", lambda _: red, fps=2, duration_s=2)
    jpegs = [frame.jpeg for frame in Recording(tmp_path / "red.mp4").sample(1)]
    pixels = to_pixels(jpegs)
    assert np.abs(pixels - np.array([255, 0, 0])).max() <= 6
    cut = SplitEncoder(Network.of(encoder), tail_share=0.7)
    in_training = cut.tail(cut.stem(torch.from_numpy(pixels))).detach().numpy()
    np.testing.assert_allclose(encoder.encode(jpegs), in_training, rtol=2e-3, atol=2e-3)


def test_tuning_sets_the_phases_of_an_unseen_operation_further_apart(tuned, operations, encoder):
    def apartness(features):
        by_phase = features.mean((1, 2), dtype=np.float32).reshape(3, 4, -1)
        return by_phase.mean(1).var(0).sum()

    unseen = operations[2]
    assert apartness(unseen.features(tuned[1].encoder)) > apartness(unseen.features(encoder))
    assert tuned[1].seen == {operations[0].key, operations[1].key}


def test_a_batch_shared_among_cores_teaches_what_it_does_whole(operations, run, monkeypatch):
    monkeypatch.setattr(quick_passes, "_has_bfloat16", lambda: False)
    threads, changes = torch.get_num_threads(), []
    for cores in (1, 3):
        monkeypatch.setattr("trocar.training.tuning.core_count", lambda cores=cores: cores)
        own = replace(run, folder=run.folder / str(cores))
        tuned = tune_final(operations[:1], own, steps=2).encoder
        changes.append(operations[2].features(tuned) - operations[2].features(run.stock))
    whole, shared = np.array(changes, dtype=np.float32)
    assert np.linalg.norm(shared - whole) < 0.05 * np.linalg.norm(whole)
    assert torch.get_num_threads() == threads


def test_both_models_find_one_encoder_whatever_else_they_pass(tuned, operations):
    run, first = tuned
    stages = []
    run = replace(run, progress=lambda stage, *_: stages.append(stage))
    passed = [replace(operations[2], tracks={}), operations[1], operations[0]]
    assert tune_final(passed, run, steps=STEPS).encoder.id == first.encoder.id
    assert not stages


def test_a_killed_run_carries_on_to_the_very_same_encoder(tuned, operations, run, monkeypatch):
    monkeypatch.setattr(epochs, "SAVE_EVERY_S", 0)
    steps = []

    def progress(stage, done, total):
        if stage.endswith("the encoder"):
            steps.append(done)
            if len(steps) == 4:
                raise KeyboardInterrupt

    run = replace(run, progress=progress)
    with pytest.raises(KeyboardInterrupt):
        tune_final(operations[:2], run, steps=STEPS)
    assert tune_final(operations[:2], run, steps=STEPS).encoder.id == tuned[1].encoder.id
    assert steps[:5] == [0, 1, 2, 3, 3]


def test_a_held_out_encoder_owes_nothing_to_what_it_holds_out(operations, run):
    halves = tune_held_out(operations[:2], run, steps=2)
    assert [half.seen for half in halves] == [{operations[1].key}, {operations[0].key}]
    other = replace(filmed([("x", 5, 3), ("y", 6, 9)]), key=operations[0].key)
    elsewhere = replace(run, folder=run.folder / "again")
    again = tune_held_out([other, operations[1]], elsewhere, steps=2)
    assert again[0].encoder.id == halves[0].encoder.id
    assert again[1].encoder.id != halves[1].encoder.id


@pytest.mark.parametrize(
    ("count", "enough_frames", "wanted"), [(5, 1, 5), (40, 800, 40), (40, 400, 20), (40, 1, 12)]
)
def test_a_trial_takes_a_sample_of_many_operations_from_both_sides(
    run, monkeypatch, count, enough_frames, wanted
):
    monkeypatch.setattr("trocar.training.tuned.ENOUGH_FRAMES", enough_frames)
    many = [signalled([("a", 0, 10), ("b", 1, 10)], seed=seed) for seed in range(count)]
    apart = TunedEncoder(run.stock, frozenset(operation.key for operation in many[2:]))
    [(_, tried)] = TunedEncoders(apart).validation_sets(many)
    assert (len(tried), tried[:2]) == (wanted, many[:2])
    assert list(TunedEncoders(apart).validation_sets(many[::-1])) == [(apart, tried[::-1])]


def test_one_label_leaves_the_encoder_as_published(run):
    assert tune_final([filmed([("open", 0, 3)])], run).encoder is run.stock


def test_tools_are_absent_outside_their_spans_and_unknown_in_a_case_without_them(operations):
    tools = Timeline([Span(1, 3, "hook"), Span(2, 3, "bag"), Span(4, 5, "hook")])
    presence = tool_presence(replace(operations[0], tracks={"tools": tools}), ["bag", "hook"])
    np.testing.assert_array_equal(presence[:6].T, [[0, 0, 1, 0, 0, 0], [0, 1, 1, 0, 1, 0]])
    assert np.isnan(tool_presence(replace(operations[0], tracks={}), ["bag", "hook"])).all()


def test_a_few_ticks_for_a_tool_are_learnt_from_more_often_than_other_frames(encoder):
    ticked = replace(
        filmed([("open", 0, 30), ("cut", 1, 30)]),
        judged={"tools": Timeline([Span(1, 3, "hook"), Span(4, 5, "bag")])},
    )
    painted = Timeline([Span(1, 2, "hook"), Span(4, 5, "bag")])
    ticked = replace(ticked, tracks={**ticked.tracks, "tools": painted})
    [hook] = judged_tools([ticked])[0].T  # the bag was never said to be absent
    np.testing.assert_array_equal(hook[:4], [np.nan, 1, 0, np.nan])
    frames = _drawn(ticked, encoder, ["cut", "open"])
    ticks = frames.tools[frames.tools.isfinite()].tolist()
    assert (len(ticks), set(ticks)) == (4, {0, 1})  # a fifth of those drawn, from 2 frames in 60


def test_a_short_phase_is_drawn_more_often_than_its_length_and_unlabelled_time_never(encoder):
    operation = filmed([("open", 0, 54), ("cut", 1, 6), ("idle", 2, 30)])
    operation = replace(operation, tracks={"phase": operation.phases.within(0, 60)})
    drawn = _drawn(operation, encoder, ["open", "cut", "idle"]).phases
    open_, cut, idle = drawn.mean(0).view(3, -1).sum(1).tolist()
    assert open_ > cut > 0.14
    assert idle == 0


def test_the_start_middle_and_end_of_a_gesture_are_classes_of_their_own(encoder):
    gestures = _drawn(filmed([("reach", 0, 9), ("pull", 1, 9)]), encoder, ["reach", "pull"])
    assert gestures.phases.argmax(1).unique_consecutive().tolist() == list(range(6))
    phases = _drawn(filmed([("open", 0, 31), ("cut", 1, 31)]), encoder, ["open", "cut"])
    assert phases.phases.shape[1] == 2


def _drawn(operation, encoder, labels):
    split = SplitEncoder(Network.of(encoder), tail_share=0.7)
    with quick_passes.single_threaded_workers(2) as workers:
        return sample_frames(
            [operation],
            split,
            labels=labels,
            count=20,
            seed=0,
            workers=workers,
            progress=lambda *_: None,
        )
