"""People's corrections of the out-of-body detector: the labels on the out-of-body track.

Every set's hides apply, but only the reference's shows. A hide ends here, or by an undo.
"""

from collections.abc import Sequence

from trocar.labels.names import OUTSIDE_TRACK
from trocar.privacy.stretches import in_force, joined_by_source, says_inside, without
from trocar.store import labels
from trocar.store.authorship import claimed
from trocar.store.cases import Case
from trocar.store.revisions import Revision
from trocar.store.store import Store
from trocar.timeline import Span, Timeline


def of_case(store: Store, case: Case) -> Timeline:
    return _in_force(labels.sets_on(store, OUTSIDE_TRACK, case).get(case.id, []))


def of_all(store: Store) -> dict[int, Timeline]:
    """By case id, for every case that has had a correction."""
    found = labels.sets_on(store, OUTSIDE_TRACK)
    return {case_id: _in_force(sets) for case_id, sets in found.items()}


def write(store: Store, case: Case, said: Sequence[Span], *, reset: Sequence[Span] = ()) -> None:
    """Record one act: `said` goes into the reference, and `reset` back to the detector.

    What is shown or reset leaves everybody's sets, each in a revision of its own.
    """
    with store.catalogue.writing():
        sets = labels.sets_on(store, OUTSIDE_TRACK, case).get(case.id, [])
        own = next((one.timeline for one in sets if one.is_reference), Timeline())
        wanted: dict[str | None, Timeline] = {
            None: joined_by_source([*without(own, [*said, *reset]), *said])
        }
        ended = [*reset, *filter(says_inside, said)]
        wanted |= {s.annotator: without(s.timeline, ended) for s in sets if not s.is_reference}
        before = labels.last_number(store, case)
        for annotator, timeline in wanted.items():
            labels.write(
                store,
                case,
                OUTSIDE_TRACK,
                timeline,
                annotator=annotator,
                with_previous=labels.last_number(store, case) > before,
                may_end_hides=True,
                authors=claimed(said) if annotator is None else None,
            )


def _in_force(sets: Sequence[Revision]) -> Timeline:
    reference = [span for one in sets if one.is_reference for span in one.timeline]
    others = [span for one in sets if not one.is_reference for span in one.timeline]
    return in_force(reference, others)
