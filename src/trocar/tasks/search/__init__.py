"""Search by example: features to descriptors, which `trocar.index` ranks."""

from trocar.tasks.search.stock import stock_model
from trocar.tasks.search.task import SEARCH, describer

__all__ = ["SEARCH", "describer", "stock_model"]
