"""Training the SSM-LSTM (Ban et al., IV-3 and IV-4): the encoder first, then both together."""

from collections.abc import Sequence
from dataclasses import asdict, replace
from functools import partial
from pathlib import Path

import numpy as np
import safetensors.numpy
import torch
from torch import Tensor, nn

from trocar.encoder.export import to_onnx
from trocar.encoder.runtime import load_onnx
from trocar.papers.ssm_lstm.hmm import Hmm
from trocar.papers.ssm_lstm.inference import Feedback
from trocar.papers.ssm_lstm.losses import lagged_cross_entropy
from trocar.papers.ssm_lstm.network import SsmLstm
from trocar.papers.ssm_lstm.settings import (
    ACAUSAL_FILE,
    CAUSAL_FILE,
    HMM_FILE,
    UNITS,
    Settings,
    SsmMetadata,
)
from trocar.papers.ssm_lstm.statistics import Kind, Statistics
from trocar.training import Model, Operation, Run
from trocar.training.arrays import Floats, Integers
from trocar.training.backbone import Backbone, FrameFeatures
from trocar.training.epochs import Schedule, run_epochs
from trocar.training.model import Files
from trocar.training.sequences import StepSequence
from trocar.training.settings import Weights
from trocar.training.targets import UNCALIBRATED, labelled_by_key, labels_to_learn, rate_notes

_OPERATIONS_AT_ONCE = 64


def train(operations: Sequence[Operation], settings: Settings, run: Run) -> Model:
    labels, operations = labels_to_learn(operations), labelled_by_key(operations)
    sequence = StepSequence.of(operations, labels=labels, rate_hz=run.rate_hz)
    hmm = Hmm.counted(np.split(sequence.classes, sequence.edges[1:-1]), phases=len(labels))

    backbone = Backbone(settings.backbone, settings.weights)
    if settings.weights != "frozen" and settings.encoder_epochs:
        # The checkpoint is named by these settings alone, so that LSTM ablations share it.
        rates = [settings.learning_rate, settings.encoder_learning_rate]
        method = ["paper-frames", labels, settings.encoder_epochs, settings.batch, rates]
        fit = partial(_fit_encoder, sequence, len(labels), settings, run)
        encoder, _ = backbone.train_with(fit, operations, run, method=method)
        further: Weights = "last-stage" if settings.weights == "last-stage" else "tuned"
        backbone = Backbone(encoder, further)
    weights = backbone.weights if settings.joint else "frozen"
    backbone = replace(backbone, weights=weights, batch_statistics=False)
    fit, method = (
        partial(_fit_lstm, sequence, hmm, settings, run),
        ["paper-phases", labels, asdict(settings)],
    )
    encoder, files = backbone.train_with(fit, operations, run, method=method)
    files[HMM_FILE] = safetensors.numpy.save(asdict(hmm))
    metadata = SsmMetadata(
        labels=labels,
        notes=[*rate_notes(operations, run.rate_hz), UNCALIBRATED],
        settings=settings,
        statistics=settings.kinds,
        period_s=sequence.period_s,
    )
    return Model.of("phases", "paper", encoder, run.rate_hz, metadata, files)


class WindowLearner(nn.Module):
    """An SsmLstm with a record of its inputs, states and outputs at every training step.

    The record is refreshed once an epoch and carries no gradient. It lets the network learn from
    short windows in any order, each starting from the state that the whole operation gave.
    """

    statistics: Tensor
    states: Tensor
    probabilities: Tensor

    def __init__(
        self,
        sequence: StepSequence,
        *,
        channels: int,
        kinds: Sequence[Kind],
        hmm: Hmm,
        acausal: bool,
    ) -> None:
        super().__init__()
        self._sequence, self._kinds, self._hmm = sequence, kinds, hmm
        steps, phases = len(sequence.frames), len(hmm.start)
        width = Statistics(kinds, hmm).width * (2 if acausal else 1)
        self.network = SsmLstm(channels + width, phases)
        self.register_buffer("statistics", torch.zeros(steps, width))
        self.register_buffer("states", torch.zeros(steps, 2, UNITS))
        self.register_buffer("probabilities", torch.zeros(steps, phases))

    def loss(
        self, vectors: Tensor, steps: Tensor, classes: Tensor, *, lag_weight: float | Tensor
    ) -> Tensor:
        inputs = torch.cat([vectors, self.statistics[steps]], dim=-1)
        outputs, _ = self.network(inputs, self.states[steps[:, 0]])
        previous = self.probabilities[steps]
        return lagged_cross_entropy(outputs, classes, previous=previous, lag_weight=lag_weight)

    def exported(self) -> bytes:
        example = [torch.zeros(1, 1, self.network.lstm.input_size), torch.zeros(1, 2, UNITS)]
        return to_onnx(self.network, inputs=example, free_axes={0: [0], 1: [0]})

    def refresh(self, vectors: Floats, *, first_pass: Floats | None = None) -> Floats:
        """Run algorithm 1 through every operation, record it, and return the probabilities.

        An acausal network also needs the probabilities of the causal `first_pass`.
        """
        lstm, edges = load_onnx(self.exported()), self._sequence.edges
        record = self.statistics, self.states, self.probabilities
        statistics, states, probabilities = (
            np.zeros(buffer.shape, dtype=np.float32) for buffer in record
        )
        given = 0
        if first_pass is not None:
            summarise = Statistics(self._kinds, self._hmm)
            given = summarise.width
            operations = np.split(first_pass, edges[1:-1])
            statistics[:, :given] = np.concatenate([summarise.acausal(op) for op in operations])

        by_length = np.argsort(np.diff(edges))
        for start in range(0, len(by_length), _OPERATIONS_AT_ONCE):
            group = by_length[start : start + _OPERATIONS_AT_ONCE]
            firsts, stops = edges[group], edges[group + 1]
            feedback = Feedback(lstm, kinds=self._kinds, hmm=self._hmm, operations=len(group))
            for offset in range((stops - firsts).max()):
                running, steps = firsts + offset < stops, np.minimum(firsts + offset, stops - 1)
                kept = steps[running]
                statistics[kept, given:] = feedback.summary[running]
                states[kept] = feedback.state[running]
                inputs = [vectors[self._sequence.frames[steps]], statistics[steps, :given]]
                probabilities[kept] = feedback.step(np.concatenate(inputs, axis=1))[running]

        for buffer, values in zip(record, (statistics, states, probabilities), strict=True):
            buffer.copy_(torch.from_numpy(values))
        return probabilities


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

    stage = f"Training the encoder, before the LSTM (encoder_epochs={settings.encoder_epochs})"
    schedule = Schedule(stage, settings.encoder_epochs, len(sequence.labelled), settings.batch)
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
    make = partial(
        WindowLearner, sequence, channels=features.channels, kinds=settings.kinds, hmm=hmm
    )
    by_file = {CAUSAL_FILE: make(acausal=False)}
    if settings.acausal and settings.kinds:
        by_file[ACAUSAL_FILE] = make(acausal=True)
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

    stage = f"Training the LSTM (epochs={settings.epochs})"
    examples = len(sequence.labelled)
    schedule = Schedule(
        stage, settings.epochs, examples, settings.batch, settings.window, settings.decay
    )
    learner, adam = nn.ModuleList([features, learners]), _optimiser(settings, features, learners)
    run_epochs(learner, loss, adam, schedule, run, checkpoint=checkpoint, before_epoch=before_epoch)
    return {file: lstm.exported() for file, lstm in by_file.items()}


def _optimiser(settings: Settings, features: nn.Module, head: nn.Module) -> torch.optim.Optimizer:
    rates = {head: settings.learning_rate, features: settings.encoder_learning_rate}
    return torch.optim.Adam([{"params": one.parameters(), "lr": lr} for one, lr in rates.items()])
