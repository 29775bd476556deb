"""Undoing a join."""

from collections.abc import Sequence
from contextlib import ExitStack
from functools import partial

from trocar.errors import LibraryError, UsageError
from trocar.library import recognising
from trocar.library.deriving import Indexed, apply_waiting, explaining_full_disk, index_recording
from trocar.library.intake.batch import catch_up
from trocar.library.intake.relinking import save_hashes
from trocar.library.privacy import out_of_body
from trocar.library.recordings import open_recording
from trocar.progress import Progress, silent
from trocar.store import Case, Source, Store, former_cases
from trocar.store.former_cases import FormerCase
from trocar.store.index import save_shards
from trocar.store.retiming import Retiming
from trocar.store.sources import fingerprint_of_parts
from trocar.store.transfer import Transfer, transfer_work
from trocar.video.discovery import name_of

_Piece = tuple[list[Source], FormerCase | None]  # the parts of a case to be, and what it was before


def split(store: Store, case: str | Case, *, progress: Progress = silent) -> list[str]:
    """Undo the last join of a case, and return the names of the cases that this makes.

    The cases that were joined come back with their names and fields, and each other part
    becomes a case. Labels, hides, notes and collected moments stay with their pictures.
    """
    if len(store.cases.sources(store.cases[case])) < 2:
        raise UsageError(f"{store.cases[case].name} has only one part, so it cannot be split")
    name = store.cases[case].name  # catching up may put a new case in its place
    catch_up(store, progress=progress)
    joined = store.cases[name]
    try:
        # No model or rate can change under the pieces while the lock is held.
        with explaining_full_disk(store.folder), store.models_lock(), ExitStack() as held:
            held.enter_context(store.case_lock(joined.fingerprint))
            if store.cases.with_id(joined.id) != joined:
                raise LibraryError(f"{joined.name} has just been changed; try again")
            old_s = open_recording(store, joined).part_durations_s
            pieces, indexed = _pieces(store, joined), []
            models, fps = store.models.active().every, joined.frame_rate
            index = partial(index_recording, rate_hz=joined.rate_hz, fps=fps, models=models)
            for done, (parts, _) in enumerate(pieces):
                fingerprint = fingerprint_of_parts([part.fingerprint for part in parts])
                held.enter_context(store.case_lock(fingerprint))
                store.erase_files(fingerprint)

                def reached(share: float, done: int = done) -> None:
                    progress("Indexing", done + share, len(pieces))

                indexed.append(index(store, parts, fingerprint=fingerprint, reached=reached))
            names = _enter(store, joined, pieces, indexed, old_s=old_s)
        apply_waiting(store, progress=progress)
        return names
    finally:
        store.erase_leftovers()
        save_shards(store)


def _pieces(store: Store, joined: Case) -> list[_Piece]:
    """The largest former cases, and each remaining part alone, in the order in which they play."""
    sources = store.cases.sources(joined)
    left, pieces = {part.fingerprint: part for part in sources}, list[_Piece]()
    for former in sorted(former_cases.of_case(store, joined), key=lambda one: -len(one.parts)):
        if left.keys() >= set(former.parts):
            pieces.append(([left.pop(key) for key in former.parts], former))
    pieces += [([part], None) for part in left.values()]
    return sorted(pieces, key=lambda piece: sources.index(piece[0][0]))


def _enter(
    store: Store,
    joined: Case,
    pieces: Sequence[_Piece],
    indexed: Sequence[Indexed],
    *,
    old_s: Sequence[float],
) -> list[str]:
    """Replace the joined case by its pieces, in one transaction."""
    with store.catalogue.writing():
        if not (sources := store.cases.sources(joined)):
            raise LibraryError(f"{joined.name} has just been changed; try again")
        order, transfers = [part.fingerprint for part in sources], []
        for (parts, former), one in zip(pieces, indexed, strict=True):
            # It is named last, since the joined case may have the name.
            case = store.cases.insert(one.footage.fingerprint, one.footage, parts)
            save_hashes(store, case, one.part_durations_s)
            places = {order.index(part.fingerprint): new for new, part in enumerate(parts)}
            retiming = Retiming.between(
                old_s,
                one.part_durations_s,
                places,
                old_readings=joined.readings,
                new_readings=case.readings,
            )
            transfers.append(Transfer(case, [(joined, retiming)], is_split=True, former=former))
        transfer_work(store, transfers)
        recognising.record(store, [one.into for one in transfers], store.models.active().every)
        former_cases.note_split(store, order)
        names = {}
        for transfer in sorted(transfers, key=lambda transfer: transfer.former is None):
            former, path = transfer.former, store.cases.sources(transfer.into)[0].path
            name = store.cases.free_name(former.name if former else name_of(path))
            case = store.cases.rename(transfer.into, name)
            store.cases.seed_alias(case, former.alias_seed if former else None)
            out_of_body.survey(store, case)
            names[case.id] = case.name
    return [names[transfer.into.id] for transfer in transfers]
