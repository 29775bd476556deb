"""What every recipe learns from, works in and hands back. Importing this loads no PyTorch."""

from trocar.training.model import Arrays, Model, Task
from trocar.training.operation import Operation
from trocar.training.run import Tuned, Workshop

__all__ = ["Arrays", "Model", "Operation", "Task", "Tuned", "Workshop"]
