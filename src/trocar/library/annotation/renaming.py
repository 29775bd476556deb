"""Renaming a case, and renaming or merging labels throughout the library."""

from collections.abc import Collection, Sequence
from contextlib import ExitStack
from dataclasses import replace
from itertools import pairwise

from trocar.errors import UsageError
from trocar.labels.names import OUTSIDE_TRACK, checked_name, name_key, track_name
from trocar.library.colours import hand_on_colour
from trocar.privacy.stretches import INSIDE
from trocar.store import Case, Store, former_names
from trocar.store import labels as stored
from trocar.store.authorship import authorship
from trocar.store.revisions import OpenMark, Revision
from trocar.timeline import PHASE_TRACK, Span, Timeline

_Uses = dict[str, dict[str, list[int]]]  # by track and label, the ids of the cases that have it


def rename_case(store: Store, case: str | Case, *, to: str) -> Case:
    """Give a case another name. Its alias and files stay, and labels still pair by the old name."""
    to = checked_name(to, of="case")
    with store.catalogue.writing():
        found = store.cases[case]
        if (other := store.cases.named(to)) and other.id != found.id:
            raise UsageError(f"there is a case {other.name} already; choose another name")
        if to != found.name:
            former_names.remember(store, found, [found.name])
        return store.cases.rename(found, to)


def rename_label(store: Store, *labels: str, to: str, track: str | None = None) -> list[str]:
    """Rename labels everywhere, and return the cases changed. A name in use is a merge.

    A phase keeps its colour, and the library's models predict it by its new name.
    """
    to = checked_name(to, of="label")
    wanted = {name_key(label): label for label in labels}
    track = None if track is None else track_name(track)
    with ExitStack() as held, store.catalogue.writing():
        tracks = _uses(store)
        if name_key(to) not in wanted:
            spellings = {name_key(name): name for names in tracks.values() for name in names}
            to = spellings.get(name_key(to), to)
        uses = [
            (on, name)
            for on, names in tracks.items()
            for name in names
            # A label has one spelling on all tracks.
            if track in (None, on) or name_key(name) == name_key(to)
        ]
        if missing := wanted.keys() - {name_key(name) for _, name in uses}:
            known = ", ".join(dict.fromkeys(name for _, name in uses)) or "none yet"
            label = wanted[min(missing)]
            raise UsageError(f"there is no label {label!r}; the labels are: {known}")
        old = {(on, name) for on, name in uses if name_key(name) in wanted and name != to}
        if name_key(to) == INSIDE and any(
            on == OUTSIDE_TRACK and name_key(name) != INSIDE for on, name in old
        ):
            raise UsageError(
                f"on the track {OUTSIDE_TRACK}, {to!r} would show what people hid",
                code="would_show_hidden",
            )
        if phases := {name for on, name in old if on == PHASE_TRACK}:
            # A training that is under way would bring the old names back.
            held.enter_context(store.models_lock())
            store.models.rename_phases(phases, to=to)
            hand_on_colour(store, phases, to=to)
        changed = {case_id for on, name in old for case_id in tracks[on][name]}
        cases = [case for case in store.cases if case.id in changed]
        for case in cases:
            for one in stored.sets(store, case):
                if names := [name for name in one.labels if (one.track, name) in old]:
                    _write_renamed(store, case, one, names, to=to)
    return [case.name for case in cases]


def with_later_names(store: Store, case: Case, old: Revision) -> Revision:
    """An earlier revision, with its labels called what they have been renamed to since.

    A renaming that directly follows it is left out, since to restore it is to take that back.
    So is a merge, which the revision may be wanted to undo.
    """
    later = [
        one
        for one in stored.history(store, case)
        if (one.track, one.annotator) == (old.track, old.annotator) and one.number > old.number
    ]
    for before, after in pairwise(later):
        gone, new = {*before.labels} - {*after.labels}, {*after.labels} - {*before.labels}
        if after.action == "renamed" and len(gone) == len(new) == 1:
            old = _renamed(old, gone, to=new.pop())
    return old


def _uses(store: Store) -> _Uses:
    """With the phases that only a model still knows."""
    tracks = stored.names(store)
    for model in store.models.phase_models():
        for phase in model.metadata.labels:
            tracks.setdefault(PHASE_TRACK, {}).setdefault(phase, [])
    return tracks


def _write_renamed(
    store: Store, case: Case, revision: Revision, names: Sequence[str], *, to: str
) -> None:
    new = _renamed(revision, names, to=to)
    stored.write(
        store,
        case,
        new.track,
        new.timeline,
        marks=new.marks,
        judged=new.judged,
        annotator=new.annotator,
        action="renamed",
        origin=f"renamed {', '.join(names)} to {to}",
        respell=False,
        authors=authorship(new),
    )


def _renamed(revision: Revision, names: Collection[str], *, to: str) -> Revision:
    def relabelled(span: Span) -> Span:
        return replace(span, label=to) if span.label in names else span

    keys = dict.fromkeys(map(name_key, names), name_key(to))
    spans: list[Span] = []
    for before, span in zip([None, *revision.timeline], revision.timeline, strict=False):
        new = relabelled(span)
        # Two phases that a merge has made one are one stretch where they met.
        if (
            revision.track == PHASE_TRACK
            and before
            and before.label != span.label
            and (spans[-1].label, spans[-1].source) == (new.label, new.source)
            and before.end_s == span.start_s
        ):
            new = replace(spans.pop(), end_s=span.end_s)
        spans.append(new)
    return replace(
        revision,
        timeline=Timeline(dict.fromkeys(spans)),
        marks=tuple(OpenMark(m.time_s, to) if m.label in names else m for m in revision.marks),
        judged=Timeline(map(relabelled, revision.judged)).joined(touching=False),
        inherited={
            author: Timeline(replace(s, label=keys.get(s.label, s.label)) for s in its).joined()
            for author, its in revision.inherited.items()
        },
    )
