"""Training the SSM-LSTM of Ban et al.: the encoder first, and then both together."""

from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass
from functools import partial
from pathlib import Path

import numpy as np
import safetensors.numpy
import torch
from torch import Tensor, nn

from trocar.errors import UsageError
from trocar.papers.ssm_lstm.hmm import Hmm
from trocar.papers.ssm_lstm.statistics import Kind
from trocar.tasks.phases.paper import ACAUSAL_FILE, CAUSAL_FILE, HMM_FILE
from trocar.tasks.phases.paper_steps import Course, Numbers
from trocar.tasks.phases.recipe import Fitted
from trocar.tasks.phases.ssm_lstm import SsmLstm
from trocar.training import Operation, Workshop
from trocar.training.backbone import RESNET_18, Backbone, Files, FrameFeatures, Weights
from trocar.training.epochs import Schedule, run_epochs
from trocar.training.settings import require_positive, with_settings

UNCALIBRATED = (
    "This recipe holds no operation out, so its confidences are not calibrated. "
    "`trocar evaluate phases` with the same recipe and settings gives an estimate."
)


@dataclass(frozen=True)
class Settings:
    hmm: bool = True
    csl: bool = True
    gabor: bool = True
    acausal: bool = True  # also train the second pass that the offline timeline uses
    smoothing: bool = True
    backbone: str = RESNET_18
    weights: Weights = "tuned"
    encoder_epochs: int = 20
    joint: bool = True  # whether the encoder goes on learning under the LSTM
    epochs: int = 20
    window: int = 8
    batch: int = 32
    learning_rate: float = 0.0025
    encoder_learning_rate: float = 1e-4
    decay: bool = True  # of the learning rates, while the LSTM learns
    lag_weight: float = 2.0

    def __post_init__(self) -> None:
        require_positive(self, "window", "batch")
        if self.weights == "untrained" and not (self.joint or self.encoder_epochs):
            raise UsageError("with weights=untrained, joint=off needs encoder_epochs of 1 or more")

    @property
    def kinds(self) -> list[Kind]:
        switches: dict[Kind, bool] = {"hmm": self.hmm, "csl": self.csl, "gabor": self.gabor}
        return [kind for kind, wanted in switches.items() if wanted]

    def optimiser(self, features: FrameFeatures, head: nn.Module) -> torch.optim.Optimizer:
        groups = [
            {"params": head.parameters(), "lr": self.learning_rate},
            {"params": features.parameters(), "lr": self.encoder_learning_rate},
        ]
        return torch.optim.Adam(groups)


def fit(
    operations: Sequence[Operation],
    workshop: Workshop,
    *,
    labels: Sequence[str],
    settings: Mapping[str, str],
) -> Fitted:
    chosen = with_settings(Settings(), settings)
    operations = sorted(operations, key=lambda operation: operation.key)
    course = Course.of(operations, labels=labels, rate_hz=workshop.rate_hz)
    hmm = Hmm.counted(np.split(course.classes, course.edges[1:-1]), phases=len(labels))

    backbone = Backbone(chosen.backbone, chosen.weights, batch_statistics=False)
    if chosen.weights != "frozen" and chosen.encoder_epochs:
        # Named by its own settings alone, so that ablations of the LSTM share one encoder.
        rates = [chosen.learning_rate, chosen.encoder_learning_rate]
        encoder, _ = Backbone(chosen.backbone, chosen.weights).train_under(
            partial(_fit_encoder, course, len(labels), chosen, workshop),
            operations,
            workshop,
            method=["paper-frames", list(labels), chosen.encoder_epochs, chosen.batch, rates],
        )
        further: Weights = "last-stage" if chosen.weights == "last-stage" else "tuned"
        backbone = Backbone(encoder, further if chosen.joint else "frozen", batch_statistics=False)
    elif not chosen.joint:
        backbone = Backbone(chosen.backbone, "frozen")
    encoder, files = backbone.train_under(
        partial(_fit_lstm, course, hmm, chosen, workshop),
        operations,
        workshop,
        method=["paper-phases", list(labels), asdict(chosen)],
    )
    about = {
        "settings": asdict(chosen),
        "statistics": chosen.kinds,
        "period_s": course.period_s,
        "notes": [UNCALIBRATED],
    }
    return Fitted(encoder, files | {HMM_FILE: safetensors.numpy.save(asdict(hmm))}, about)


def _fit_encoder(
    course: Course,
    phases: int,
    settings: Settings,
    workshop: Workshop,
    features: FrameFeatures,
    state: Path,
) -> Files:
    """Single frames to phases, through a linear layer that is then thrown away."""
    head = nn.Linear(features.channels, phases)

    def loss(picked: Numbers, random: np.random.Generator) -> Tensor:
        steps = course.labelled[picked]
        scores = head(features(course.frames[steps, None], random)[:, 0])
        truth = torch.from_numpy(course.classes[steps]).to(scores.device)
        return nn.functional.cross_entropy(scores, truth)

    stage = f"Training the encoder, before the LSTM (encoder_epochs={settings.encoder_epochs})"
    run_epochs(
        nn.ModuleList([features, head]),
        loss=loss,
        optimiser=settings.optimiser(features, head),
        schedule=Schedule(stage, settings.encoder_epochs, len(course.labelled), settings.batch),
        workshop=workshop,
        state=state,
    )
    return {}


def _fit_lstm(
    course: Course,
    hmm: Hmm,
    settings: Settings,
    workshop: Workshop,
    features: FrameFeatures,
    state: Path,
) -> Files:
    make = partial(SsmLstm, course, channels=features.channels, kinds=settings.kinds, hmm=hmm)
    passes = {CAUSAL_FILE: make(acausal=False)}
    if settings.acausal and settings.kinds:
        passes[ACAUSAL_FILE] = make(acausal=True)
    heads = nn.ModuleList(passes.values())
    heads.register_buffer("lag_weight", torch.zeros(()))

    def before_epoch(epoch: int) -> None:
        if epoch == 0:
            workshop.progress("Reading the operations through", 0, 1)
        vectors, outputs = features.everything(), None
        for lstm in passes.values():
            outputs = lstm.remember(vectors, first_pass=outputs)
        # What an untrained network said is nothing to stay close to.
        heads.get_buffer("lag_weight").fill_(settings.lag_weight if epoch else 0)

    def loss(picked: Numbers, random: np.random.Generator) -> Tensor:
        steps, classes = course.windows(picked, length=settings.window)
        vectors = features(course.frames[steps], random)
        known = [torch.from_numpy(array).to(vectors.device) for array in (steps, classes)]
        costs = [lstm(vectors, *known, lag_weight=heads.lag_weight) for lstm in heads]
        return torch.stack(costs).sum()

    stage = f"Training the LSTM (epochs={settings.epochs})"
    run_epochs(
        nn.ModuleList([features, heads]),
        loss=loss,
        optimiser=settings.optimiser(features, heads),
        schedule=Schedule(
            stage,
            settings.epochs,
            len(course.labelled),
            settings.batch,
            one_in=settings.window,
            decay=settings.decay,
        ),
        workshop=workshop,
        state=state,
        before_epoch=before_epoch,
    )
    return {file: lstm.network.exported() for file, lstm in passes.items()}
