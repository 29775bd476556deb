"""The catalogue and the per-case files: the only package that knows the library's layout."""

from trocar.store.case_files import CaseFiles
from trocar.store.cases import Case, Footage
from trocar.store.sources import Source
from trocar.store.store import Store

__all__ = ["Case", "CaseFiles", "Footage", "Source", "Store"]
