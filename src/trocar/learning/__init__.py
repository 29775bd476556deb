"""What every recipe learns from, works in and hands back. Importing this loads no PyTorch."""

from trocar.learning.model import Arrays, Model, Task
from trocar.learning.operation import Operation
from trocar.learning.workshop import Tuned, Workshop

__all__ = ["Arrays", "Model", "Operation", "Task", "Tuned", "Workshop"]
