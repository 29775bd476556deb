"""What every kind of job has."""

from abc import ABC, abstractmethod
from dataclasses import dataclass
from pathlib import Path
from typing import ClassVar, Self

from trocar.jobs.reporter import Reporter
from trocar.library.verbs import Library
from trocar.store.served_files import ServedFiles


@dataclass(frozen=True)
class JobSpec(ABC):
    """The description of a job's work, which the queue stores and sends to a worker.

    Its fields are JSON values. Only `paths` and `case` may hold names, since a removal clears
    those from the stored record. A field `folder` is a scratch folder, erased with the job.
    """

    kind: ClassVar[str]
    is_for_admins: ClassVar[bool] = False
    is_repeatable: ClassVar[bool] = True

    @abstractmethod
    def title(self, library: Library) -> str:
        """What the job is called in the list of jobs."""

    def title_after_removal(self, library: Library) -> str:
        """A title that names no case which has been removed since."""
        return self.title(library)

    def outlasts_removal(self, library: Library) -> bool:
        """False if its files may hold a case that has been removed since."""
        return True

    def in_new_folder(self, files: ServedFiles) -> Self:
        """The same work, with a new scratch folder if it needs one."""
        return self

    @property
    def scratch_folder(self) -> Path | None:
        return Path(folder) if (folder := getattr(self, "folder", None)) else None

    @abstractmethod
    def run(self, library: Library, reporter: Reporter) -> None: ...
