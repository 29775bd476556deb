"""Reading, replacing and restoring people's labels."""

from collections.abc import Iterable
from dataclasses import replace

from trocar.errors import UsageError
from trocar.library.annotation.renaming import with_later_names
from trocar.store import Case, Store
from trocar.store import labels as stored
from trocar.store.authorship import authorship
from trocar.store.revisions import Revision
from trocar.timeline import PHASE_TRACK, Span, Timeline


def labels(store: Store, case: str | Case) -> dict[str, Timeline]:
    """By track, the reference labels of a case, accepted predictions included."""
    return stored.current(store, store.cases[case])


def label_names(store: Store) -> dict[str, dict[str, int]]:
    """By track and label, how many cases use it."""
    return {
        track: {label: len(case_ids) for label, case_ids in labels.items()}
        for track, labels in stored.names(store).items()
    }


def set_labels(
    store: Store,
    case: str | Case,
    timeline: Iterable[Span],
    *,
    track: str = PHASE_TRACK,
    annotator: str | None = None,
) -> Revision:
    """Replace a track of a case; an empty timeline clears it. History keeps what was there.

    Here as in `clear_labels` and `restore_labels`, hides stay: `correct_outside` ends them.
    """
    found = store.cases[case]
    return stored.write(store, found, track, Timeline(timeline), annotator=annotator)


def clear_labels(
    store: Store, case: str | Case, *, track: str = PHASE_TRACK, annotator: str | None = None
) -> Revision:
    """Empty a track of a case. Its history keeps what was there."""
    found = store.cases[case]
    _set_of(store, found, track, annotator)
    return stored.write(store, found, track, Timeline(), annotator=annotator, action="cleared")


def label_history(store: Store, case: str | Case) -> list[Revision]:
    """Every revision of a case's labels, on all tracks."""
    return stored.history(store, store.cases[case])


def restore_labels(
    store: Store, case: str | Case, *, revision: int | None = None, track: str = PHASE_TRACK
) -> Revision:
    """Bring back a revision, by default the track's last but one, as a new revision."""
    found = store.cases[case]
    with store.catalogue.writing():
        history = stored.summaries(store, found)
        if revision is None:
            latest = _set_of(store, found, track, None)
            earlier = [
                old for old in history if old.track == latest.track and old.number < latest.number
            ]
            wanted = [old for old in earlier if old.annotator == latest.annotator] or earlier
        else:
            wanted = [old for old in history if old.number == revision]
        if not wanted:
            which = "earlier revision" if revision is None else f"revision {revision}"
            raise UsageError(f"{found.name} has no {which}", code="no_such_revision")
        old = with_later_names(store, found, stored.revision_at(store, found, wanted[-1].number))
        restored = stored.write(
            store,
            found,
            old.track,
            old.timeline,
            annotator=old.annotator,
            marks=old.marks,
            judged=old.judged,
            action="restored",
            origin=f"restored revision {old.number}",
            authors=authorship(old),
        )
        stored.choose_reference(store, found, restored)
        return replace(restored, is_reference=True)


def choose_reference(
    store: Store, case: str | Case, *, annotator: str, track: str = PHASE_TRACK
) -> None:
    """Make one person's set the one that is shown, trained on and scored against."""
    found = store.cases[case]
    with store.catalogue.writing():
        chosen = _set_of(store, found, track, annotator)
        if not chosen.is_reference:
            stored.write(  # so that the history says who chose it
                store,
                found,
                chosen.track,
                chosen.timeline,
                annotator=chosen.annotator,
                marks=chosen.marks,
                judged=chosen.judged,
                action="chosen",
                even_if_same=True,
            )
            stored.choose_reference(store, found, chosen)


def _set_of(store: Store, case: Case, track: str, annotator: str | None) -> Revision:
    if found := stored.find(store, case, track, annotator):
        return found
    sets = [
        one.track + f" by {one.annotator}" * bool(one.annotator) for one in stored.sets(store, case)
    ]
    wanted = f"{track} labels" + f" by {annotator!r}" * (annotator is not None)
    raise UsageError(f"{case.name} has no {wanted}; it has: {', '.join(sets) or 'none'}")
