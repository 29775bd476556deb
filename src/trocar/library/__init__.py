"""The public verbs, one module each, behind one class."""

from trocar.library.backup import Backup
from trocar.library.checking import Checking
from trocar.library.clipping import Clipping
from trocar.library.demo import Demo
from trocar.library.editing import Editing
from trocar.library.evaluating_phases import EvaluatingPhases
from trocar.library.evaluating_search import EvaluatingSearch
from trocar.library.labelling import Labelling
from trocar.library.listing import Listing
from trocar.library.live import Live
from trocar.library.reporting import Reporting
from trocar.library.reviewing import Reviewing
from trocar.library.searching import Searching
from trocar.library.teaching import Teaching
from trocar.library.training import Training

__all__ = ["Library"]


class Library(
    Backup,
    Checking,
    Clipping,
    Demo,
    Editing,
    EvaluatingPhases,
    EvaluatingSearch,
    Labelling,
    Listing,
    Live,
    Reporting,
    Reviewing,
    Searching,
    Teaching,
    Training,
):
    """A folder of indexed operations. One object may be shared between threads."""
