"""Restoring a backup: its models first, then its recordings, then the work on them."""

from collections.abc import Callable, Iterable, Iterator
from contextlib import nullcontext
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

from trocar.errors import InputError, LibraryError, Message
from trocar.library.arguments import PathLike, absolute_paths
from trocar.library.deriving import apply_waiting, explaining_full_disk
from trocar.library.intake.adding import init
from trocar.library.intake.batch import catch_up, index_requests
from trocar.library.intake.grouping import CaseRequest
from trocar.library.intake.planning import Outcome
from trocar.library.modelling.managing import switch_to, use_model
from trocar.library.privacy.hiding import ENDOSCOPIC, learn_outside
from trocar.progress import Progress, silent
from trocar.store import Store, former_cases
from trocar.tasks.search import stock_model

if TYPE_CHECKING:  # it imports pydantic, which other commands should not wait for
    from trocar.library.backups.contents import Contents


@dataclass(frozen=True, slots=True)
class Restored:
    cases: list[str]
    """Those that now have their work, by their names in the library."""
    missing: dict[str, list[str]]
    """The rest, with where the recordings that could not be used were last seen."""
    models: int
    notes: list[str]


def restore(
    store: Store,
    file: PathLike,
    *recordings: PathLike | Iterable[PathLike],
    where_they_were: bool = True,
    cluster: str | None = None,
    progress: Progress = silent,
    on_outcome: Callable[[Outcome], None] | None = None,
) -> Restored:
    """Bring back a backup, making the library if there is none.

    Its recordings are looked for in the library, under `recordings`, and `where_they_were`.
    Nothing that the library has is lost, and restoring again adds only what was missing.
    """
    from trocar.library.backups.file import read_contents
    from trocar.library.backups.finding import find
    from trocar.library.backups.safeguards import restore_days_added, restore_safeguards
    from trocar.library.backups.work import match, restore_cases, restore_work

    file, named = Path(file), absolute_paths(recordings)
    if absent := [path for path in named if not path.exists()]:
        raise InputError(f"{absent[0]}: no such file or folder")
    contents = read_contents(file)
    with explaining_full_disk(store.folder):
        if not store.exists:
            progress("Preparing the encoder", 0, 1)
            _create_from(store, file, contents)
        if not len(store.cases) and store.catalogue.setting(ENDOSCOPIC) is None:
            store.catalogue.set_setting(ENDOSCOPIC, contents.endoscopic)
        # Models come first, so that recordings are indexed once, for the encoders in use.
        notes = list(_restore_models(store, file, contents, cluster=cluster, progress=progress))
        if can_index := store.models.can_index():
            catch_up(store, cluster=cluster, progress=progress)
        contents = restore_safeguards(store, file, contents, told=notes)
        contents = _without_split_cases(store, contents, told=notes)
        found = find(
            store,
            file,
            contents,
            named,
            where_they_were=where_they_were,
            told=notes,
            progress=progress,
        )
    saved_at = {
        CaseRequest(
            tuple(found[key].path for key in case.parts), case.name, "backup", case.frame_rate
        ): case
        for case in contents.cases
        if found.keys() >= case.parts.keys()
    }
    by_path = {request.paths[0]: case for request, case in saved_at.items()}

    withdrawn: set[str] = set()  # an earlier state of a recording is known only by its pictures

    def arrived(outcome: Outcome) -> None:
        if outcome.status in ("withdrawn", "expired"):
            withdrawn.add(by_path[outcome.path].fingerprint)
        # What a person hid must not show to viewers while the rest are indexed.
        if outcome.status in ("added", "joined") and (
            one := match(store, by_path[outcome.path], found)
        ):
            if one.is_whole:
                store.cases.seed_alias(one.case, one.saved.alias_seed or one.saved.fingerprint)
            notes.extend(restore_cases(store, contents, [one]))
        if on_outcome:
            on_outcome(outcome)

    if can_index:
        index_requests(
            store, list(saved_at), cluster=cluster, progress=progress, on_outcome=arrived
        )
    else:
        notes.append("no recording was added, since the library's encoder is damaged")
    matches = [one for case in contents.cases if (one := match(store, case, found))]
    notes += restore_work(store, contents, matches)
    restore_days_added(store, matches)
    if can_index:
        learn_outside(store, progress=progress)
        apply_waiting(store, progress=progress)

    restored = {one.case.id for one in matches}
    matched = {one.saved.fingerprint for one in matches} | withdrawn
    missing = {
        case.name: [path for key, path in case.parts.items() if key not in found]
        or list(case.parts.values())
        for case in contents.cases
        if case.fingerprint not in matched
    }
    names = [case.name for case in store.cases if case.id in restored]
    models = sum(store.models.sound(entry.id) is not None for entry in contents.models)
    return Restored(names, missing, models, list(dict.fromkeys(notes)))


def _create_from(store: Store, file: Path, contents: "Contents") -> None:
    from trocar.library.backups.file import saved_model, verify_model

    if contents.stock_model is None:
        init(store, rate_hz=contents.rate_hz)
        return
    try:
        verify_model(file, contents.stock_model)
        Store.claim(store.folder)
        unpacked = partial(saved_model, file, library_folder=store.folder)
        with (
            unpacked(contents.stock_model) as stock,
            unpacked(contents.first_model) if contents.first_model else nullcontext(stock) as first,
        ):
            Store.create(store.folder, search_model=stock)
            if first is not stock:
                store.encoders.set_own(stock=stock.encoder, first=first.encoder)
    except InputError as error:
        raise InputError(f"{error}", code="encoder_unusable") from error


def _restore_models(
    store: Store, file: Path, contents: "Contents", *, cluster: str | None, progress: Progress
) -> Iterator[str]:
    """Also mends the library's damaged ones, where the backup has them. None stops the rest."""
    from trocar.library.backups.file import saved_model

    models = store.models
    if contents.rate_hz != store.rate_hz:
        yield (
            Message(
                f"the library stays at {store.rate_hz:g} Hz; the backup's was at "
                f"{contents.rate_hz:g} Hz",
                code="backup_rate_differs",
            )
        )
    origins = {entry.id: entry.origin for entry in contents.models}
    entries = {entry.id: entry for entry in contents.models}
    for untrained in filter(None, (contents.first_model, contents.stock_model)):
        if not models.can_index():
            origins = {untrained: "stock", **origins}
    usable = [model.id for model in models.usable()]
    for done, (model_id, origin) in enumerate(origins.items()):
        progress("Restoring models", done, len(origins))
        if (own := models.sound(model_id)) and not own.encoder.damaged_files():
            continue
        known = [one for one in models.encoders().values() if not one.damaged_files()]
        try:
            with (
                saved_model(file, model_id, library_folder=store.folder, known=known) as model,
                store.models_lock(),
            ):
                entry = entries.get(model_id)
                is_new = all(one.id != model_id for one in models.entries())
                models.save(model, origin=origin, procedure=entry.procedure if entry else None)
                if entry and is_new:
                    models.set_renamed(model_id, entry.renamed)
                    models.set_replaced(model_id, entry.replaced)
        except InputError as error:
            yield f"the backup's model {model_id} is left out: {error}"
    try:
        is_mended = usable != [model.id for model in models.usable()]
        yield from _use_models(store, contents, cluster=cluster, progress=progress)
        if is_mended:  # cases that came while it was damaged lack its results
            with store.models_lock():
                switch_to(store, [], cluster=cluster, progress=progress)
    except LibraryError as error:
        yield f"the backup's models are not in use: {error}"


def _use_models(
    store: Store, contents: "Contents", *, cluster: str | None, progress: Progress
) -> Iterator[str]:
    models = store.models
    serving = [e for e in models.entries() if e.active and models.sound(e.id)]
    wanted = [models.load(e.id) for e in contents.models if e.active and models.sound(e.id)]
    if "search" not in {one.task for one in serving} | {one.task for one in wanted}:
        untrained = stock_model(store.encoders.stock, store.rate_hz)
        wanted.append(models.save(untrained, origin="stock"))
        yield "the model for search was damaged, so the untrained one is in use"
    own = {entry.id for entry in serving if entry.origin != "stock"}
    for model in sorted(wanted, key=lambda one: one.task != "search"):  # the others need it sound
        if model.id in own:
            continue
        usable = {one.id for one in models.usable()}
        if (own & usable) <= {one.id for one in models.with_new([model]).every}:
            use_model(store, model.id, cluster=cluster, progress=progress)
        else:
            yield Message(
                f"the library keeps its own model for {model.task}",
                code="own_model_kept",
                model=model.id,
            )


def _without_split_cases(store: Store, contents: "Contents", *, told: list[str]) -> "Contents":
    """A join that was undone may have been of two patients, so a backup must not bring it back."""
    kept = []
    for case in contents.cases:
        if former_cases.were_split(store, list(case.parts)):
            told.append(f"{case.name} has been split since, so its parts keep the work they have")
        else:
            kept.append(case)
    return replace(contents, cases=kept)
