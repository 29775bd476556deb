"""People's labels, with their history.

A set is one person's labels on one track of one case. Of a track's sets, one is the reference.
"""

import json
from collections.abc import Iterable, Sequence
from dataclasses import replace
from itertools import pairwise

from trocar.clock import format_time
from trocar.errors import LibraryError, UsageError
from trocar.labels.annotation import MAX_SPANS
from trocar.labels.names import OUTSIDE_TRACK, name_key, tidy, track_key, track_name
from trocar.labels.words import natural_key
from trocar.privacy.stretches import keeping_hides
from trocar.store.authorship import Authorship, authorship, carried_over, credited, overlaid
from trocar.store.cases import Case
from trocar.store.label_rows import IN_FORCE, OF_CASE, append, by_case, select
from trocar.store.revisions import Action, OpenMark, Revision, RevisionSummary, decode_spans
from trocar.store.signatures import signed
from trocar.store.spelling import spelled, spelled_judged, spelled_marks
from trocar.store.store import Store
from trocar.timeline import PHASE_TRACK, Timeline
from trocar.training.judged import judged_whole

_REFERENCES = (
    f"{IN_FORCE} WHERE is_reference AND s.track = coalesce(:track, s.track) AND spans != '[]'"
)


class StaleLabelsError(LibraryError):
    """The track has changed since the writer read it."""


def current(store: Store, case: Case, *, track: str | None = None) -> dict[str, Timeline]:
    """By track, or for the one given, the reference set, accepted predictions included."""
    query = f"{_REFERENCES} AND s.case_id = :case ORDER BY s.track != :first, s.track"
    rows = store.catalogue.query(query, {"track": track, "case": case.id, "first": PHASE_TRACK})
    return {row["track"]: decode_spans(json.loads(row["spans"])) for row in rows}


def truth(store: Store, case: Case, *, track: str | None = None) -> dict[str, Timeline]:
    """By track, the labels of the reference set that a person made."""
    return _made_by_people(current(store, case, track=track))


def current_of_all(store: Store, *, track: str | None = None) -> dict[int, dict[str, Timeline]]:
    """`current` by case id, for every case that has labels."""
    found: dict[int, dict[str, Timeline]] = {}
    for row in store.catalogue.query(_REFERENCES, {"track": track}):
        found.setdefault(row["case_id"], {})[row["track"]] = decode_spans(json.loads(row["spans"]))
    return found


def truth_of_all(store: Store, *, track: str | None = None) -> dict[int, dict[str, Timeline]]:
    """`truth` by case id, for every case that has any."""
    everything = current_of_all(store, track=track).items()
    return {case_id: made for case_id, tracks in everything if (made := _made_by_people(tracks))}


def presence_sets(store: Store, case: Case | None = None) -> dict[int, list[Revision]]:
    """By case id, the references that say anything, on the tracks whose labels may overlap."""
    query = f"{IN_FORCE} WHERE is_reference AND (spans != '[]' OR judged != '[]')"
    return by_case(store, f"{query} AND s.track NOT IN (?, '{OUTSIDE_TRACK}')", PHASE_TRACK, case)


def open_marks(store: Store, case: Case | None = None) -> dict[int, tuple[OpenMark, ...]]:
    """By case id, the reference's phases that have no end yet: of one case, or of all."""
    query = f"{IN_FORCE} WHERE is_reference AND s.track = ? AND marks != '[]'"
    found = by_case(store, query, PHASE_TRACK, case)
    return {case_id: reference.marks for case_id, (reference,) in found.items()}


def left_empty(store: Store) -> dict[int, Timeline]:
    """By case id, where a person said that there is no phase."""
    query = f"{IN_FORCE} WHERE is_reference AND s.track = ? AND judged != '[]'"
    found = by_case(store, query, PHASE_TRACK, None)
    return {case_id: reference.judged for case_id, (reference,) in found.items()}


def is_labelled(store: Store, case: Case) -> bool:
    """Whether any set, reference or not, holds a label or a mark that a person made."""
    return any(
        one.marks or one.judged or any(span.source == "person" for span in one.timeline)
        for one in sets(store, case)
    )


def sets_on(store: Store, track: str, case: Case | None = None) -> dict[int, list[Revision]]:
    """By case id, everybody's revisions in force on one track: of one case, or of all."""
    return by_case(store, f"{IN_FORCE} WHERE s.track = ?", track, case)


def sets(store: Store, case: Case) -> list[Revision]:
    """The revisions in force, emptied sets included: phases first, and references first."""
    order = "s.track != ?, s.track, NOT is_reference, s.annotator"
    return select(store, f"{IN_FORCE} WHERE s.case_id = ? ORDER BY {order}", case.id, PHASE_TRACK)


def find(store: Store, case: Case, track: str, annotator: str | None = None) -> Revision | None:
    """A person's set in force, or with no person named, the reference."""
    query = "SELECT track, annotator, is_reference, revision FROM label_sets WHERE case_id = ?"
    for its_track, who, is_reference, number in store.catalogue.query(query, [case.id]):
        is_theirs = is_reference if annotator is None else name_key(who) == name_key(annotator)
        if is_theirs and track_key(its_track) == track_key(track):
            return revision_at(store, case, number)
    return None


def revision_at(store: Store, case: Case, number: int) -> Revision:
    return select(store, f"{OF_CASE} AND number = ?", case.id, number)[0]


def last_number(store: Store, case: Case) -> int:
    query = "SELECT coalesce(max(number), 0) FROM label_revisions WHERE case_id = ?"
    return int(store.catalogue.query(query, [case.id])[0][0])


def summaries(store: Store, case: Case) -> list[RevisionSummary]:
    """The case's `history` without its spans, which is much quicker to read."""
    query = """
        SELECT number, track, annotator, action, with_previous, is_reference, author
        FROM label_revisions JOIN label_sets USING (case_id, track, annotator)
        WHERE case_id = ? ORDER BY number
    """
    return [RevisionSummary(*row) for row in store.catalogue.query(query, [case.id])]


def history(store: Store, case: Case) -> list[Revision]:
    """Every revision of every set, oldest first."""
    return select(store, f"{OF_CASE} ORDER BY number", case.id)


def names(store: Store, *, track: str | None = None) -> dict[str, dict[str, list[int]]]:
    """By track and label, the ids of the cases that use it in any set."""
    found: dict[str, dict[str, list[int]]] = {}
    query = """
        SELECT DISTINCT track, name, case_id FROM label_names
        WHERE track = coalesce(?, track)
    """
    rows = store.catalogue.query(query, [track])
    for its_track, name, case_id in sorted(rows, key=lambda row: (row[0], natural_key(row[1]))):
        found.setdefault(its_track, {}).setdefault(name, []).append(case_id)
    return found


def write(
    store: Store,
    case: Case,
    track: str,
    timeline: Timeline,
    *,
    marks: Sequence[OpenMark] = (),
    judged: Timeline | None = None,
    annotator: str | None = None,
    action: Action = "edited",
    origin: str | None = None,
    file: str = "",
    with_previous: bool = False,
    may_end_hides: bool = False,
    respell: bool = True,
    authors: Authorship | None = None,
    even_if_same: bool = False,
) -> Revision:
    """Put a timeline in force, as the reference unless an annotator is named.

    Labels take the spelling that the library already has. An unchanged timeline adds no revision.
    What a person hid stays in the set unless `may_end_hides`, which is for shows, resets and undo.
    Without `judged`, the timeline is taken for the whole track.
    What changes becomes the work of whoever is acting, unless `authors` says whose it is.
    """
    with store.catalogue.writing():
        before = find(store, case, track, annotator)
        if store.cases.with_id(case.id) is None:
            raise UsageError(f"the case {case.name} has been removed")
        reference = before if annotator is None else find(store, case, track)
        track = reference.track if reference else track_name(track)
        if respell:
            timeline, marks = spelled(store, timeline), spelled_marks(store, marks)
            judged = judged and spelled_judged(store, judged)
        if judged is None:
            judged = judged_whole(track, timeline, duration_s=case.duration_s)
            if before and timeline and before.timeline == timeline:
                judged = before.judged  # an export that comes back judges nothing more
        if before and track == OUTSIDE_TRACK and not may_end_hides:
            timeline = keeping_hides(timeline, of=before.timeline)
        _check(case, track, timeline)
        author, saved_at = signed()
        revision = Revision(
            number=last_number(store, case) + 1,
            track=track,
            annotator=before.annotator if before else tidy(annotator or ""),
            saved_at=saved_at,
            origin=tidy(origin or action),
            is_reference=before.is_reference if before else reference is None,
            timeline=timeline,
            marks=tuple(marks),
            action=action,
            file=tidy(file),
            with_previous=with_previous,
            judged=judged,
            author="" if action == "drawn" else author,
        )
        kept = carried_over(before, revision) if before else {}
        revision = credited(revision, overlaid(authors or {}, kept))
        is_same = before and before.content == revision.content and not even_if_same
        if before and is_same and (not authors or authorship(before) == authorship(revision)):
            return before
        append(store, case, revision)
        return revision


def choose_reference(store: Store, case: Case, chosen: Revision) -> None:
    with store.catalogue.writing() as db:
        of_track = "WHERE case_id = ? AND track = ?"
        db.execute(f"UPDATE label_sets SET is_reference = 0 {of_track}", [case.id, chosen.track])
        db.execute(
            f"UPDATE label_sets SET is_reference = 1 {of_track} AND annotator = ?",
            [case.id, chosen.track, chosen.annotator],
        )


def replace_history(store: Store, case: Case, revisions: Iterable[Revision]) -> None:
    with store.catalogue.writing() as db:
        # Spelled first, or an old revision's spelling would undo a later renaming.
        respelled = [
            replace(
                one,
                timeline=spelled(store, one.timeline),
                marks=spelled_marks(store, one.marks),
                judged=spelled_judged(store, one.judged),
            )
            for one in revisions
        ]
        for table in ("label_revisions", "label_sets", "label_names"):
            db.execute(f"DELETE FROM {table} WHERE case_id = ?", [case.id])
        for revision in respelled:
            append(store, case, revision)


def _check(case: Case, track: str, timeline: Timeline) -> None:
    if len(timeline) > MAX_SPANS:
        raise UsageError(f"a track holds at most {MAX_SPANS:,} spans, not {len(timeline):,}")
    if timeline.end_s > case.duration_s + 0.001:
        raise UsageError(
            f"a label ends at {timeline.end_s:g} s, but {case.name} ends at {case.duration_s:g} s"
        )
    if sources := {span.source for span in timeline} - {"person", "model"}:
        raise UsageError(f"a label's source is person or model, not {min(sources)!r}")
    for earlier, later in pairwise(timeline if track == PHASE_TRACK else ()):
        if later.start_s < earlier.end_s:
            raise UsageError(
                f"{earlier.label!r} and {later.label!r} overlap at {format_time(later.start_s)}; "
                f"the {PHASE_TRACK} track has one label at a time"
            )


def _made_by_people(tracks: dict[str, Timeline]) -> dict[str, Timeline]:
    made = {track: [s for s in spans if s.source == "person"] for track, spans in tracks.items()}
    return {track: Timeline(spans) for track, spans in made.items() if spans}
