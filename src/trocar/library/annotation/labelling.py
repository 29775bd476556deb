"""Reading, replacing, restoring and renaming people's labels."""

from collections.abc import Iterable
from dataclasses import replace

from trocar.errors import UsageError
from trocar.labels.names import OUTSIDE_TRACK, checked_name, name_key, track_name
from trocar.library.colours import hand_on_colour
from trocar.privacy.stretches import INSIDE
from trocar.store import Case, Store
from trocar.store import labels as stored
from trocar.store.revisions import OpenMark, Revision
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
    found = store.cases[case]
    _set_of(store, found, track, annotator)
    return stored.write(store, found, track, Timeline(), annotator=annotator, action="cleared")


def label_history(store: Store, case: str | Case) -> list[Revision]:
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
        old = stored.revision_at(store, found, wanted[-1].number)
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
        )
        stored.choose_reference(store, found, restored)
        return replace(restored, is_reference=True)


def choose_reference(
    store: Store, case: str | Case, *, annotator: str, track: str = PHASE_TRACK
) -> None:
    """Make one person's set the one that is shown, trained on and scored against."""
    found = store.cases[case]
    stored.choose_reference(store, found, _set_of(store, found, track, annotator))


def rename_label(store: Store, *labels: str, to: str, track: str | None = None) -> list[str]:
    """Rename labels everywhere, and return the cases changed. A name in use is a merge."""
    to = checked_name(to, of="label")
    wanted = {name_key(label): label for label in labels}
    with store.catalogue.writing():
        tracks = stored.names(store)
        if name_key(to) not in wanted:
            spellings = {name_key(name): name for names in tracks.values() for name in names}
            to = spellings.get(name_key(to), to)
        track = None if track is None else track_name(track)
        uses = [
            (name, on, case_ids)
            for on, names in tracks.items()
            for name, case_ids in names.items()
            # A label has one spelling on all tracks.
            if track in (None, on) or name_key(name) == name_key(to)
        ]
        if missing := wanted.keys() - {name_key(name) for name, _, _ in uses}:
            known = ", ".join(dict.fromkeys(name for name, _, _ in uses)) or "none yet"
            label = wanted[min(missing)]
            raise UsageError(f"there is no label {label!r}; the labels are: {known}")
        changed: dict[int, set[tuple[str, str]]] = {}
        for name, on, case_ids in uses:
            for case_id in case_ids if name_key(name) in wanted and name != to else ():
                changed.setdefault(case_id, set()).add((on, name))
        if name_key(to) == INSIDE and any(
            on == OUTSIDE_TRACK and name_key(name) != INSIDE
            for uses in changed.values()
            for on, name in uses
        ):
            raise UsageError(
                f"on the track {OUTSIDE_TRACK}, {to!r} would show what people hid",
                code="would_show_hidden",
            )
        cases = [case for case in store.cases if case.id in changed]
        for case in cases:
            _rename_in(store, case, changed[case.id], to)
        if renamed := {name for uses in changed.values() for on, name in uses if on == PHASE_TRACK}:
            hand_on_colour(store, renamed, to=to)
    return [case.name for case in cases]


def _rename_in(store: Store, case: Case, old: set[tuple[str, str]], new: str) -> None:
    for one in stored.sets(store, case):
        if names := [name for name in one.labels if (one.track, name) in old]:
            spans = (replace(s, label=new) if s.label in names else s for s in one.timeline)
            judged = (replace(s, label=new) if s.label in names else s for s in one.judged)
            stored.write(
                store,
                case,
                one.track,
                Timeline(dict.fromkeys(spans)),
                marks=[OpenMark(m.time_s, new) if m.label in names else m for m in one.marks],
                judged=Timeline(judged).joined(touching=False),
                annotator=one.annotator,
                action="renamed",
                origin=f"renamed {', '.join(names)} to {new}",
                respell=False,
            )


def _set_of(store: Store, case: Case, track: str, annotator: str | None) -> Revision:
    if found := stored.find(store, case, track, annotator):
        return found
    sets = [
        one.track + f" by {one.annotator}" * bool(one.annotator) for one in stored.sets(store, case)
    ]
    wanted = f"{track} labels" + f" by {annotator!r}" * (annotator is not None)
    raise UsageError(f"{case.name} has no {wanted}; it has: {', '.join(sets) or 'none'}")
