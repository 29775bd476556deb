"""The public verbs, one module each, behind one class."""

from trocar.library.annotation.editing import Editing
from trocar.library.annotation.labelling import Labelling
from trocar.library.annotation.reviewing import Reviewing
from trocar.library.annotation.teaching import Teaching
from trocar.library.backups.backup import Backup
from trocar.library.checking import Checking
from trocar.library.clips.clipping import Clipping
from trocar.library.cohorts.reporting import Reporting
from trocar.library.demo import Demo
from trocar.library.intake.splitting import Splitting
from trocar.library.listing import Listing
from trocar.library.live import Live
from trocar.library.modelling.evaluating import Evaluating
from trocar.library.modelling.training import Training
from trocar.library.search.searching import Searching

__all__ = ["Library"]


class Library(
    Backup,
    Checking,
    Clipping,
    Demo,
    Editing,
    Evaluating,
    Labelling,
    Listing,
    Live,
    Reporting,
    Reviewing,
    Searching,
    Splitting,
    Teaching,
    Training,
):
    """A folder of indexed operations. One object may be shared between threads."""
