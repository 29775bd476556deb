"""Bringing outdated cases up to date before an export, which might show what a player hides."""

from collections.abc import Sequence

from trocar.library.intake.batch import read_again
from trocar.library.intake.relinking import hashes_of
from trocar.progress import Progress
from trocar.store import Case, Store
from trocar.store.retiming import Retiming
from trocar.timeline import Span


def up_to_date(
    store: Store, moments: Sequence[tuple[Case, Span]], *, progress: Progress
) -> tuple[list[tuple[Case, Span]], list[str]]:
    """The same pictures in the cases as they then are, and what to tell."""
    olds = list({case.id: case for case, _ in moments if not case.readings}.values())
    notes = [note for one in read_again(store, olds, progress=progress) for note in one.notes]
    kept = []
    for old, span in moments:
        if store.cases.with_id(old.id):
            kept.append((old, span))
            continue
        case = store.cases[old.name]
        durations_s = [one.duration_s for one in hashes_of(store, case)]
        retiming = Retiming.of_parts(range(len(durations_s)), durations_s, readings=case.readings)
        kept += [
            (case, Span(*times_s, span.label))
            for times_s in retiming.stretches(span.start_s, span.end_s)
        ]
    return kept, notes
