"""Features to descriptors, and descriptors to ranked moments. Importing this loads no PyTorch."""

from trocar.retrieval.describing import describe_case
from trocar.retrieval.stock import stock_model

__all__ = ["describe_case", "stock_model"]
