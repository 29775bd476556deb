"""Verifying a library, and rebuilding what is derived."""

import shutil
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass

from trocar import permissions
from trocar.encoder import Encoder
from trocar.encoder.saved import WEIGHTS_FILE
from trocar.errors import InputError, LibraryError, Message
from trocar.files import atomically, erase
from trocar.library import recognising
from trocar.library.deriving import apply_waiting, complete, encode_frames, explaining_full_disk
from trocar.library.intake.batch import catch_up
from trocar.library.intake.relinking import hashes_of
from trocar.library.modelling.stand_ins import has_stand_ins, note_stand_ins
from trocar.library.privacy import out_of_body
from trocar.library.privacy.burnt_in_text import CaseText
from trocar.library.recordings import missing_recording
from trocar.progress import Progress, silent
from trocar.store import Case, Store
from trocar.store.active_models import for_every_case
from trocar.store.arrays import arrays_are_sound
from trocar.store.index import save_shards
from trocar.store.scratch import erase_abandoned, erase_orphaned, scratch
from trocar.store.spare_uploads import erase_removed
from trocar.training import Model


@dataclass(frozen=True, slots=True)
class Finding:
    problem: str
    mended: bool
    case: str | None = None


def check(store: Store, *, progress: Progress = silent) -> list[Finding]:
    """Read everything in the library against its checksum, and mend what can be mended."""
    faults = store.catalogue.faults()
    findings = [Finding(f"the catalogue: {fault}", False) for fault in faults]
    findings += [Finding(fault, False) for fault in store.audit_log.faults()]
    if not permissions.is_private(store.folder):
        with suppress(OSError):
            permissions.make_private(store.folder)
        is_mended = permissions.is_private(store.folder)
        findings.append(Finding("other users could read the library's folder", is_mended))
    with explaining_full_disk(store.folder):
        findings += _check_models(store)
        if faults:
            return findings  # nothing should be erased or rebuilt on a broken catalogue
        findings += _clear_leftovers(store)
        models = store.models.usable()
        if store.models.can_index():
            catch_up(store, progress=progress)
        cases = list(store.cases)
        for done, listed in enumerate(cases):
            progress("Checking", done, len(cases))
            with store.case_lock(listed.fingerprint):
                if case := store.cases.with_id(listed.id):
                    try:
                        findings += _check_case(store, case, _needed(store, case, models))
                    except LibraryError as error:  # it needs an encoder that is damaged
                        findings.append(Finding(str(error), False, case.name))
        with suppress(LibraryError):  # the model for search is damaged, which has been told
            apply_waiting(store, progress=progress)
            save_shards(store, afresh=True)  # as quick as verifying them
    return findings


def _needed(store: Store, case: Case, usable: Sequence[Model]) -> list[Model]:
    """The models whose results a case has, or should have."""
    present = [model for model in usable if store.files(case).results_file(model).exists()]
    try:
        active = store.models.active()
    except LibraryError:  # the model for search is damaged
        return present
    needed = for_every_case(active.every) if case.id in active.waiting else active.needed_by(case)
    return list(dict.fromkeys([*needed, *present]))


def _clear_leftovers(store: Store) -> Iterator[Finding]:
    store.erase_leftovers()
    erase_orphaned(store.folder, store.cases.fingerprints())
    if erase_abandoned(store.folder):
        yield Finding("a server or a backup that was killed had left files behind", True)
    if erase_removed(store):
        yield Finding("a removal that was killed had left an upload behind", True)


def _check_models(store: Store) -> Iterator[Finding]:
    models = {entry: store.models.sound(entry.id) for entry in store.models.entries()}
    for entry in (entry for entry, model in models.items() if model is None):
        problem = f"model {entry.number}, for {entry.task}, is damaged"
        spare = Message(problem, code="spare_model_damaged")
        yield Finding(f"{problem}; train or import another" if entry.active else spare, False)
    for encoder in store.models.encoders().values():
        damaged = encoder.damaged_files()
        if mendable := WEIGHTS_FILE not in damaged and bool(damaged):
            _export_again(store, encoder)
        for name in damaged:
            yield Finding(f"{encoder.folder / name} is missing or damaged", mendable)


def _export_again(store: Store, encoder: Encoder) -> None:
    from trocar.encoder.export import save_encoder
    from trocar.encoder.network import Network

    with scratch(store.folder) as folder:
        for file in save_encoder(Network.of(encoder), folder / "encoder").folder.iterdir():
            with atomically(encoder.folder / file.name) as draft:
                shutil.copyfile(file, draft)


def _check_case(store: Store, case: Case, models: Sequence[Model]) -> Iterator[Finding]:
    files = store.files(case)
    files.erase_drafts()
    if missing := missing_recording(store.cases.sources(case)):
        yield Finding(missing, False, case.name)

    is_at_old_rate = has_stand_ins(store, case) and not missing
    if is_at_old_rate or not files.frames_are_sound():
        problems = [
            f"its frames are {'at an earlier rate' if is_at_old_rate else 'missing or damaged'}"
        ]
        if missing or not models:  # what is left of them is all there is
            yield Finding(problems[0], False, case.name)
            return
        erase(files.folder)
        note_stand_ins(store, case, False)
    else:
        problems = []
        if not arrays_are_sound(files.cues_file):
            problems.append("its evidence of out-of-body views is missing or damaged")
            erase(files.cues_file)
            out_of_body.measure(files)
        for model in models:
            if not files.features_are_sound(model.encoder):
                problems.append("its features are missing or damaged")
                erase(files.features_file(model.encoder))
                encode_frames(files, model.encoder)
            if not files.results_are_sound(model):
                problems.append(f"its results for {model.task} are missing or damaged")
                erase(files.results_file(model))
    try:
        complete(store, case, models)
        recognising.record(store, [case], store.models.usable())
        # A case that was never surveyed for text is left until it is needed.
        if (text := CaseText(store, case)).file.exists() and not text.is_surveyed:
            problems.append("its record of burnt-in text is damaged")
            text.survey()
    except InputError as error:
        yield Finding(str(error), False, case.name)
    else:
        hashes_of(store, case)
        yield from (Finding(problem, True, case.name) for problem in problems)
