"""The public verbs, one module each, behind one class."""

from trocar.library.adding import Adding
from trocar.library.checking import Checking
from trocar.library.clipping import Clipping
from trocar.library.comparing import Comparing
from trocar.library.evaluating_phases import EvaluatingPhases
from trocar.library.evaluating_search import EvaluatingSearch
from trocar.library.labelling import Labelling
from trocar.library.listing import Listing
from trocar.library.live import Live
from trocar.library.phases import Phases
from trocar.library.privacy import Hiding
from trocar.library.searching import Searching
from trocar.library.training import Training

__all__ = ["Library"]


class Library(
    Adding,
    Checking,
    Clipping,
    Comparing,
    EvaluatingPhases,
    EvaluatingSearch,
    Hiding,
    Labelling,
    Listing,
    Live,
    Phases,
    Searching,
    Training,
):
    """A folder of indexed operations. One object may be shared between threads."""
