"""Features to descriptors, and descriptors to ranked moments. Importing this loads no PyTorch."""

from trocar.tasks.search.stock import stock_model
from trocar.tasks.search.task import describe_case

__all__ = ["describe_case", "stock_model"]
