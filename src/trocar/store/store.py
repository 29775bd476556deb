"""A library's folder."""

import logging
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, TypeVar, cast

from trocar import permissions
from trocar.errors import LibraryError
from trocar.files import UNFINISHED, erase
from trocar.store.accounts import Accounts
from trocar.store.audit_log import AuditLog
from trocar.store.case_files import CaseFiles
from trocar.store.cases import Cases, Footage
from trocar.store.catalogue import Catalogue
from trocar.store.encoders import Encoders
from trocar.store.models import Models
from trocar.training import Model

if TYPE_CHECKING:
    from filelock import BaseFileLock

Kept = TypeVar("Kept")

_CATALOGUE = "catalogue.sqlite"

_log = logging.getLogger(__name__)


class Store:
    """A library's folder: its catalogue, its models and each case's files.

    A case exists once its row does, and its files are complete before that, so readers need no
    lock. Whoever writes a case's files holds its `case_lock`, and whoever changes the models or
    the rate holds the `models_lock`. A killed process leaves no lock held.
    """

    def __init__(self, folder: Path) -> None:
        """Nothing is read until it is needed, and the folder need not hold a library yet."""
        self.folder = folder
        self.training_folder = folder / "training"
        self.index_folder = folder / "index"
        self.catalogue = Catalogue(folder / _CATALOGUE)
        self.accounts = Accounts(folder)
        self.audit_log = AuditLog(folder / "audit.sqlite")
        self.cases = Cases(self.catalogue)
        self.encoders = Encoders(self.catalogue, folder)
        self.models = Models(self.catalogue, self.encoders, folder)
        self._cached: dict[object, object] = {}

    @property
    def exists(self) -> bool:
        return self.catalogue.file.is_file()

    def cached(self, make: Callable[["Store"], Kept]) -> Kept:
        """What `make(store)` gave when first asked, such as an index that is kept in memory."""
        if make not in self._cached:
            self._cached.setdefault(make, make(self))  # of two threads, the first wins
        return cast(Kept, self._cached[make])

    @staticmethod
    def claim(folder: Path) -> None:
        """Make a private folder for a library, or take an empty one."""
        folder.mkdir(0o700, parents=True, exist_ok=True)
        # The locks come first, so they mark a folder as ours even if its making was cut short.
        found = {path.name for path in folder.glob("[!.]*")} - {"lost+found"}
        if found and not (folder / "locks").is_dir() and _CATALOGUE not in found:
            raise LibraryError(f"{folder} holds other files; a library needs a new or empty folder")
        if _CATALOGUE not in found or not permissions.is_private(folder):
            try:
                permissions.make_private(folder)
            except PermissionError as error:
                raise LibraryError(
                    f"{folder} cannot be closed to other users; choose a folder of your own"
                ) from error
            if not permissions.is_private(folder):
                _log.warning("%s is on a drive that cannot keep other users out.", folder)
        (folder / "locks").mkdir(exist_ok=True)

    @classmethod
    def create(cls, folder: Path, *, search_model: Model) -> None:
        """Make a library with the model's encoder and rate, unless another process just has."""
        cls.claim(folder)
        with _lock(folder, "models"):
            if cls(folder).exists:
                return
            for draft in folder.glob(f".*{UNFINISHED}*"):
                erase(draft)
            with Catalogue.creating(folder / _CATALOGUE) as catalogue:
                catalogue.set_setting("rate_hz", search_model.rate_hz)
                catalogue.set_setting("stock_encoder", search_model.encoder.id)
                models = Models(catalogue, Encoders(catalogue, folder), folder)
                models.activate([models.save(search_model, origin="stock")])
                models.erase_unused()

    @property
    def rate_hz(self) -> float:
        return float(self.catalogue.setting("rate_hz"))

    def files(self, case: Footage) -> CaseFiles:
        return self.files_at(case.fingerprint, rate_hz=case.rate_hz)

    def files_at(self, fingerprint: str, *, rate_hz: float) -> CaseFiles:
        return CaseFiles(self._case_folder(fingerprint) / f"{rate_hz!r}hz")

    def online_files(self, case: Footage) -> CaseFiles:
        """The frames as a live viewer got them. Made when asked for, and not kept for long."""
        return CaseFiles(self._case_folder(case.fingerprint) / f"{case.rate_hz!r}hz-online")

    def case_lock(self, fingerprint: str) -> "BaseFileLock":
        return _lock(self.folder, fingerprint)

    def index_lock(self) -> "BaseFileLock":
        return _lock(self.folder, "index")

    @contextmanager
    def models_lock(self) -> Iterator[None]:
        lock = _lock(self.folder, "models")
        if not try_to_take(lock):
            raise LibraryError("this library's models are being changed; try again afterwards")
        try:
            yield
        finally:
            lock.release()

    def erase_files(self, fingerprint: str) -> None:
        erase(self._case_folder(fingerprint))

    def erase_other_rates(self, case: Footage) -> None:
        for folder in set(self._case_folder(case.fingerprint).glob("*")):
            if folder != self.files(case).folder:
                erase(folder)

    def erase_leftovers(self) -> None:
        """The files that a killed `add` or `remove` left with no case."""
        folders = {folder.name for folder in self.folder.glob("cases/*")}
        for fingerprint in folders.difference(self.cases.fingerprints().values()):
            if try_to_take(lock := self.case_lock(fingerprint)):
                try:
                    if fingerprint not in self.cases.fingerprints().values():
                        self.erase_files(fingerprint)
                finally:
                    lock.release()

    def _case_folder(self, fingerprint: str) -> Path:
        return self.folder / "cases" / fingerprint


def try_to_take(lock: "BaseFileLock") -> bool:
    try:
        lock.acquire(blocking=False)
    except TimeoutError:
        return False
    return True


def _lock(library_folder: Path, name: str) -> "BaseFileLock":
    from filelock import FileLock  # slow to import, and readers never need it

    (library_folder / "locks").mkdir(exist_ok=True)
    return FileLock(library_folder / "locks" / name)
