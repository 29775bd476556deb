"""Saving all that cannot be recomputed."""

from dataclasses import dataclass
from pathlib import Path

from trocar.library.aliases import alias_from
from trocar.library.arguments import PathLike
from trocar.library.audit.events import record_aliases
from trocar.progress import Progress, silent
from trocar.store import Store


@dataclass(frozen=True, slots=True)
class Saved:
    """The counts of what a backup holds."""

    cases: int
    label_revisions: int
    notes: int
    collections: int
    models: int
    uploaded_recordings: int
    left_out: list[str]
    """What was damaged, or was not to be saved."""


def backup(
    store: Store, file: PathLike, *, uploads: bool = True, progress: Progress = silent
) -> Saved:
    """Write one file that only its owner can read. The library may be in use meanwhile.

    It holds the uploaded recordings too, unless `uploads` is False.
    """
    from trocar.library.backups.file import write_backup

    contents, left_out = write_backup(store, Path(file), with_uploads=uploads, progress=progress)
    aliases = [alias_from(case.alias_seed or case.fingerprint) for case in contents.cases]
    record_aliases(store, "export", "backed up the library", aliases)
    return Saved(
        cases=len(contents.cases),
        label_revisions=sum(len(case.history) for case in contents.cases),
        notes=len(contents.notes),
        collections=len(contents.collections),
        models=len(contents.models),
        uploaded_recordings=len(contents.uploads),
        left_out=left_out,
    )
