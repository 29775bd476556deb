"""Saving all that cannot be recomputed, and restoring it onto the same recordings."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from trocar.errors import InputError
from trocar.library.backups.file import (
    Contents,
    SavedCase,
    read_contents,
    saved_model,
    write_backup,
)
from trocar.library.backups.work import match, restore_cases, restore_work
from trocar.library.base import PathLike
from trocar.library.deriving import explaining_full_disk, missing_recording
from trocar.library.intake.adding import Adding, absolute_paths
from trocar.library.intake.grouping import Wanted
from trocar.library.intake.placing import Outcome
from trocar.library.modelling.models import Models
from trocar.library.privacy import ENDOSCOPIC
from trocar.progress import Progress, silent
from trocar.store import Store


@dataclass(frozen=True, slots=True)
class Saved:
    """How much a backup holds."""

    cases: int
    label_revisions: int
    notes: int
    collections: int
    models: int
    uploaded_recordings: int
    """These lie in the library's own folder, and like all recordings are not in the backup."""


@dataclass(frozen=True, slots=True)
class Restored:
    cases: list[str]
    """Those that now have their work, by their names in the library."""
    missing: dict[str, list[str]]
    """The rest, with where the recordings that could not be used were last seen."""
    models: int
    notes: list[str]


class Backup(Adding, Models):
    def backup(self, file: PathLike) -> Saved:
        """Write one file that only its owner can read. The library may be in use meanwhile."""
        contents = write_backup(self.store, Path(file))
        paths = (Path(path) for case in contents.cases for path in case.parts.values())
        return Saved(
            cases=len(contents.cases),
            label_revisions=sum(len(case.history) for case in contents.cases),
            notes=len(contents.notes),
            collections=len(contents.collections),
            models=len(contents.models),
            uploaded_recordings=sum(path.is_relative_to(self.path) for path in paths),
        )

    def restore(
        self,
        file: PathLike,
        *recordings: PathLike | Iterable[PathLike],
        cluster: str | None = None,
        progress: Progress = silent,
        on_outcome: Callable[[Outcome], None] | None = None,
    ) -> Restored:
        """Bring back a backup, making the library if there is none.

        Its recordings are looked for in the library, under `recordings`, and where they were.
        Nothing that the library has is lost, and restoring again adds only what was missing.
        """
        file, named = Path(file), absolute_paths(recordings)
        if absent := [path for path in named if not path.exists()]:
            raise InputError(f"{absent[0]}: no such file or folder")
        contents = read_contents(file)
        with explaining_full_disk(self.path):
            if not self.exists:
                progress("Preparing the encoder", 0, 1)
                with saved_model(file, contents.stock_model) as stock:
                    Store.create(self.path, search_model=stock)
            store = self.store
            if not len(store.cases) and store.catalogue.setting(ENDOSCOPIC) is None:
                store.catalogue.set_setting(ENDOSCOPIC, contents.endoscopic)
            # Models come first, so that recordings are indexed once, for the encoders in use.
            notes = list(self._restore_models(file, contents, cluster=cluster, progress=progress))
        found = self._locate(contents.cases, named, progress)
        wanted = [
            Wanted(tuple(found[key] for key in case.parts), case.name, "backup", case.frame_rate)
            for case in contents.cases
            if found.keys() >= case.parts.keys()
        ]
        by_path = {found.get(next(iter(case.parts))): case for case in contents.cases}

        def arrived(outcome: Outcome) -> None:
            # What a person hid must not show to viewers while the rest are indexed.
            if outcome.status in ("added", "joined") and (
                one := match(store, by_path[outcome.path])
            ):
                notes.extend(restore_cases(store, contents, [one]))
            if on_outcome:
                on_outcome(outcome)

        self._index(wanted, cluster=cluster, progress=progress, on_outcome=arrived)
        matches = [one for case in contents.cases if (one := match(store, case))]
        notes += restore_work(store, contents, matches)
        self.learn_outside(progress=progress)

        restored = {one.case.id for one in matches}
        matched = {one.saved.fingerprint for one in matches}
        missing = {
            case.name: [path for key, path in case.parts.items() if key not in found]
            or list(case.parts.values())
            for case in contents.cases
            if case.fingerprint not in matched
        }
        names = [case.name for case in store.cases if case.id in restored]
        return Restored(names, missing, len(contents.models), list(dict.fromkeys(notes)))

    def _restore_models(
        self, file: Path, contents: Contents, *, cluster: str | None, progress: Progress
    ) -> Iterator[str]:
        models = self.store.models
        if contents.rate_hz != self.store.rate_hz:
            yield (
                f"the library stays at {self.store.rate_hz:g} Hz; the backup's was at "
                f"{contents.rate_hz:g} Hz, which `trocar resample` can bring back"
            )
        known = {entry.id for entry in models.entries()}
        encoders = [models.stock_encoder, *(models.load(one).encoder for one in known)]
        for done, entry in enumerate(contents.models):
            progress("Restoring models", done, len(contents.models))
            if entry.id not in known:
                with saved_model(file, entry.id, known=encoders) as model, self.store.models_lock():
                    encoders.append(models.save(model, origin=entry.origin).encoder)
        serving = {entry.task: entry for entry in models.entries() if entry.active}
        for entry in (entry for entry in contents.models if entry.active):
            own = serving.get(entry.task)
            if own is None or own.origin == "stock":
                self.use_model(entry.id, cluster=cluster, progress=progress)
            elif own.id != entry.id:
                yield (
                    f"the library keeps its own model for {entry.task}; "
                    f"`trocar models use {entry.id}` switches to the backup's"
                )

    def _locate(
        self, saved: Sequence[SavedCase], named: Sequence[Path], progress: Progress
    ) -> dict[str, Path]:
        """By fingerprint, where recordings are now. Those that the library knows come first."""
        from trocar.video import find_recordings

        cases = self.store.cases
        known = (part for case in cases for part in cases.sources(case))
        found = {part.fingerprint: part.path for part in known if not missing_recording([part])}
        last_seen = {key: Path(path) for case in saved for key, path in case.parts.items()}
        lacking = last_seen.keys() - found.keys()
        places = [*find_recordings(named, frame_folders=True), *map(last_seen.__getitem__, lacking)]
        for done, path in enumerate(places):
            if not lacking:
                break
            progress("Looking for recordings", done, len(places))
            with suppress(InputError):
                fingerprint = cases.identify(path).fingerprint
                found.setdefault(fingerprint, path)
                lacking.discard(fingerprint)
        return found
