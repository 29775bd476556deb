"""Training the SSM-LSTM (Ban et al., IV-3 and IV-4): the encoder first, then both together."""

from collections.abc import Sequence
from dataclasses import asdict, replace
from functools import partial
from pathlib import Path

import numpy as np
import safetensors.numpy
import torch
from torch import Tensor, nn

from trocar.papers.ssm_lstm.hmm import Hmm
from trocar.papers.ssm_lstm.network import SsmLstm
from trocar.papers.ssm_lstm.settings import (
    ACAUSAL_FILE,
    CAUSAL_FILE,
    HMM_FILE,
    Settings,
    SsmMetadata,
)
from trocar.papers.ssm_lstm.windows import WindowLearner
from trocar.training import Model, Operation, Run
from trocar.training.arrays import Integers
from trocar.training.backbone import SHORTENED, Backbone, FrameFeatures, is_shortened
from trocar.training.epochs import Schedule, run_epochs
from trocar.training.model import Files
from trocar.training.modules import WEIGHTS_FILE, saved_weights, with_weights
from trocar.training.sequences import StepSequence
from trocar.training.settings import Weights
from trocar.training.targets import UNCALIBRATED, labelled_by_key, labels_to_learn, rate_notes

_EPOCHS = 20
_LEAST_STEPS = 400


def train(operations: Sequence[Operation], settings: Settings, run: Run) -> Model:
    labels, operations = labels_to_learn(operations), labelled_by_key(operations)
    sequence = StepSequence.of(operations, labels=labels, rate_hz=run.rate_hz)
    hmm = Hmm.counted(np.split(sequence.classes, sequence.edges[1:-1]), phases=len(labels))

    shortened = is_shortened(settings.weights) and not settings.encoder_epochs
    backbone = Backbone.chosen(settings.backbone, settings.weights, shortened=shortened)
    if backbone.weights != "frozen" and settings.encoder_epochs != 0:
        # The checkpoint is named by these settings alone, so that LSTM ablations share it.
        rates = [settings.learning_rate, settings.encoder_learning_rate]
        name = ["paper-frames", labels, settings.encoder_epochs, settings.batch, rates]
        fit = partial(_fit_encoder, sequence, len(labels), settings, run)
        encoder, _ = backbone.train_with(fit, operations, run, method=name)
        further: Weights = "last-stage" if settings.weights == "last-stage" else "tuned"
        backbone = Backbone(encoder, further)
    weights = backbone.weights if settings.joint else "frozen"
    backbone = replace(backbone, weights=weights, batch_statistics=False)
    fit = partial(_fit_lstm, sequence, hmm, settings, run)
    method = ["paper-phases", labels, asdict(settings)]
    encoder, files = backbone.train_with(fit, operations, run, method=method)
    files[HMM_FILE] = safetensors.numpy.save(asdict(hmm))
    metadata = SsmMetadata(
        labels=labels,
        notes=[*rate_notes(operations, run.rate_hz), *[SHORTENED] * shortened, UNCALIBRATED],
        settings=settings,
        statistics=settings.kinds,
        period_s=sequence.period_s,
    )
    return Model.of("phases", "paper", encoder, run.rate_hz, metadata, files)


def trained_network(model: Model) -> SsmLstm:
    """The network of a model that `train` made."""
    about = model.read(SsmMetadata)
    network = _network(about.settings, channels=model.encoder.channels, phases=len(about.labels))
    return with_weights(network, model)


def _fit_encoder(
    sequence: StepSequence,
    phases: int,
    settings: Settings,
    run: Run,
    features: FrameFeatures,
    checkpoint: Path,
) -> Files:
    """Train the encoder to classify single frames, through a linear head that is discarded."""
    head = nn.Linear(features.channels, phases)

    def loss(picked: Integers, random: np.random.Generator) -> Tensor:
        steps = sequence.labelled[picked]
        scores = head(features(sequence.frames[steps, None], random)[:, 0])
        truth = torch.from_numpy(sequence.classes[steps]).to(scores.device)
        return nn.functional.cross_entropy(scores, truth)

    schedule = Schedule(
        "Training the encoder, before the LSTM", _EPOCHS, len(sequence.labelled), settings.batch
    ).chosen(settings.encoder_epochs, setting="encoder_epochs", least_steps=_LEAST_STEPS)
    learner, adam = nn.ModuleList([features, head]), _optimiser(settings, features, head)
    run_epochs(learner, loss, adam, schedule, run, checkpoint=checkpoint)
    return {}


def _fit_lstm(
    sequence: StepSequence,
    hmm: Hmm,
    settings: Settings,
    run: Run,
    features: FrameFeatures,
    checkpoint: Path,
) -> Files:
    network = _network(settings, channels=features.channels, phases=len(hmm.start))
    network.start.copy_(torch.from_numpy(hmm.start))
    network.transitions.copy_(torch.from_numpy(hmm.transitions))
    by_file = {
        file: WindowLearner(sequence, network, acausal=file == ACAUSAL_FILE)
        for file in [CAUSAL_FILE, ACAUSAL_FILE][: len(network.passes)]
    }
    for one in by_file.values():
        one.lstm.standardise.set(*features.moments())
    learners = nn.ModuleList(by_file.values())
    learners.register_buffer("lag_weight", torch.zeros(()))

    def before_epoch(epoch: int) -> None:
        if epoch == 0:
            run.progress("Reading the operations through", 0, 1)
        vectors, outputs = features.all_frames(), None
        for lstm in by_file.values():
            outputs = lstm.refresh(vectors, first_pass=outputs)
        # No lag penalty in the first epoch, whose record comes from an untrained network.
        learners.get_buffer("lag_weight").fill_(settings.lag_weight if epoch else 0)

    def loss(picked: Integers, random: np.random.Generator) -> Tensor:
        steps, classes = sequence.windows(picked, length=settings.window)
        vectors = features(sequence.frames[steps], random)
        known = [torch.from_numpy(array).to(vectors.device) for array in (steps, classes)]
        lag_weight = learners.get_buffer("lag_weight")
        losses = [one.loss(vectors, *known, lag_weight=lag_weight) for one in by_file.values()]
        return torch.stack(losses).sum()

    schedule = Schedule(
        "Training the LSTM",
        _EPOCHS,
        len(sequence.labelled),
        settings.batch,
        settings.window,
        settings.decay,
    ).chosen(settings.epochs, setting="epochs", least_steps=_LEAST_STEPS)
    learner, adam = nn.ModuleList([features, learners]), _optimiser(settings, features, learners)
    run_epochs(learner, loss, adam, schedule, run, checkpoint=checkpoint, before_epoch=before_epoch)
    graphs = {file: lstm.exported() for file, lstm in by_file.items()}
    return graphs | {WEIGHTS_FILE: saved_weights(network)}


def _network(settings: Settings, *, channels: int, phases: int) -> SsmLstm:
    return SsmLstm(
        channels,
        phases,
        statistics=settings.kinds,
        acausal=settings.acausal,
        window=settings.memory,
    )


def _optimiser(settings: Settings, features: nn.Module, head: nn.Module) -> torch.optim.Optimizer:
    rates = {head: settings.learning_rate, features: settings.encoder_learning_rate}
    return torch.optim.Adam([{"params": one.parameters(), "lr": lr} for one, lr in rates.items()])
