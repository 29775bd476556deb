"""Libraries of any size, made from the five trained operations of `phases_cost`.

A further case shares an operation's recording, frames, features and phases, by hard links. Its
search descriptors are synthetic, so that no two cases tie.
"""

import os
import shutil
from dataclasses import replace
from pathlib import Path

import numpy as np

from benchmarks.search_synthetic import Blender
from trocar import Library
from trocar.library.privacy.out_of_body import survey
from trocar.store import labels
from trocar.store.index import save_shards


def linked_copy(library: Path, folder: Path) -> Library:
    """Trocar replaces files and never writes into them, but for the catalogue."""

    def link(old: str, new: str) -> None:
        is_own = old.endswith(".sqlite") or Path(old).parent.name == "locks"
        (shutil.copyfile if is_own else os.link)(old, new)

    shutil.rmtree(folder, ignore_errors=True)
    return Library(shutil.copytree(library, folder, copy_function=link))


def multiplied(seed: Library, folder: Path, *, cases: int, labelled: int) -> Library:
    """Every case has fields and a note, and every fifth begins a collection."""
    library, blender, chance = (
        linked_copy(seed.path, folder),
        Blender(seed),
        np.random.default_rng(0),
    )
    store, originals = library.store, library.cases()
    model = store.models.active()["search"]
    with store.catalogue.writing():
        for number in range(len(originals), cases):
            old = originals[number % len(originals)]
            footage = replace(old, fingerprint=f"{number:024}")
            source, name = store.cases.sources(old)[0], f"video{number + 1:02}"
            os.link(source.path, path := folder.with_name(f"{name}.mp4"))
            source = replace(source, path=path, fingerprint=footage.fingerprint)
            case = store.cases.insert(name, footage, [source])
            files = store.files(case)
            shutil.copytree(store.files(old).folder, files.folder, copy_function=os.link)
            files.write_results(model, blender.results(round(case.duration_s), chance))
            survey(store, case)
            for track, timeline in labels.current(store, old).items() if number < labelled else ():
                labels.write(store, case, track, timeline)
    for number, case in enumerate(library.cases()):
        library.set_fields(case.name, {"surgeon": f"S{number % 10}", "procedure": "Gallbladder"})
        library.add_note(case.name, time=600, text="The critical view", shared=True)
        library.collect(f"Talk {number // 5}", moments=[(case.name, 600, 602)])
    save_shards(store)
    return library
