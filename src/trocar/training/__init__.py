"""Training machinery that tasks share: operations, splits, encoder tuning, checkpoints, models."""

from trocar.training.arrays import Arrays
from trocar.training.model import Metadata, Model
from trocar.training.operation import Operation
from trocar.training.run import Run
from trocar.training.tuned import TunedEncoder, TunedEncoders

__all__ = ["Arrays", "Metadata", "Model", "Operation", "Run", "TunedEncoder", "TunedEncoders"]
