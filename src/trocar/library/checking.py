"""Verifying a library, and rebuilding what is derived."""

import shutil
import tempfile
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from trocar.encoder import Encoder
from trocar.encoder.encoder import WEIGHTS_FILE
from trocar.errors import InputError
from trocar.files import atomically, erase
from trocar.library import privacy_survey
from trocar.library.base import LibraryBase
from trocar.library.deriving import (
    complete,
    encode_frames,
    explaining_full_disk,
    missing_recording,
)
from trocar.progress import Progress, silent
from trocar.store import Case, Store
from trocar.store.arrays import arrays_are_sound
from trocar.store.index import save_shelves


@dataclass(frozen=True, slots=True)
class Finding:
    problem: str
    mended: bool
    case: str | None = None


class Checking(LibraryBase):
    def check(self, *, progress: Progress = silent) -> list[Finding]:
        """Read everything in the library against its checksum, and mend what can be mended."""
        store = self.store
        findings = [Finding(f"the catalogue: {fault}", False) for fault in store.catalogue.faults()]
        if not store.is_private():
            store.make_private()
            findings.append(Finding("other users could read the library's folder", True))
        with explaining_full_disk(self.path):
            findings += _check_models(store)
            if not all(finding.mended for finding in findings):
                return findings  # nothing should be erased or rebuilt on a broken footing
            store.erase_leftovers()
            cases = list(store.cases)
            for done, listed in enumerate(cases):
                progress("Checking", done, len(cases))
                with store.case_lock(listed.fingerprint):
                    if case := store.cases.with_id(listed.id):
                        findings += _check_case(store, case)
            save_shelves(store, afresh=True)  # as quick as reading them against their checksums
        return findings


def _check_models(store: Store) -> Iterator[Finding]:
    models = {entry: store.models.sound(entry.id) for entry in store.models.entries()}
    for entry in (entry for entry, model in models.items() if model is None):
        cure = "train or import another" if entry.active else "`trocar models remove` it"
        yield Finding(f"model {entry.number}, for {entry.task}, is damaged; {cure}", False)
    for encoder in dict.fromkeys(model.encoder for model in models.values() if model):
        damaged = encoder.damaged_files()
        if mendable := WEIGHTS_FILE not in damaged and bool(damaged):
            _export_again(encoder)
        for name in damaged:
            yield Finding(f"{encoder.folder / name} is missing or damaged", mendable)


def _export_again(encoder: Encoder) -> None:
    from trocar.encoder.export import save_encoder
    from trocar.encoder.network import Network

    with tempfile.TemporaryDirectory() as scratch:
        for file in save_encoder(Network.of(encoder), Path(scratch, "encoder")).folder.iterdir():
            with atomically(encoder.folder / file.name) as draft:
                shutil.copyfile(file, draft)


def _check_case(store: Store, case: Case) -> Iterator[Finding]:
    files, models = store.files(case), list(store.models.active().values())
    files.erase_drafts()
    if missing := missing_recording(store.cases.sources(case)):
        yield Finding(missing, False, case.name)

    if not files.frames_are_sound():
        problems = ["its frames are missing or damaged"]
        if missing:  # what is left of them is all there is
            yield Finding(problems[0], False, case.name)
            return
        erase(files.folder)
    else:
        problems = []
        if not arrays_are_sound(files.cues_file):
            problems.append("its evidence of out-of-body views is missing or damaged")
            erase(files.cues_file)
            privacy_survey.measure(files)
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
    except InputError as error:
        yield Finding(str(error), False, case.name)
    else:
        yield from (Finding(problem, True, case.name) for problem in problems)
