"""How each kind of people's work moves when cases are joined, lengthened, reordered or split.

A new kind of work gets a function in `_KINDS`. What has a time follows its pictures, through each
source's `Retiming`. What belongs to a whole case is merged in a join, and remembered in a `Former`.
"""

import json
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace

from trocar.labels.names import name_key
from trocar.store import boxes, fields, formers, labels, notes, outside
from trocar.store.carrying import add_history, joined_history
from trocar.store.cases import Case
from trocar.store.formers import Former
from trocar.store.retiming import Retiming
from trocar.store.revisions import Revision
from trocar.store.store import Store


@dataclass(frozen=True, slots=True)
class Move:
    """The work of some cases, on its way into a new one."""

    into: Case
    sources: Sequence[tuple[Case, Retiming]]
    grown: Mapping[str, str] = field(default_factory=dict)
    """By the fingerprint that a recording had, the one that it has now that it is longer."""
    is_split: bool = False
    """Whether `into` gets only some parts of its one source."""
    former: Former | None = None
    """In a split, what `into` was before the join, if it was a case."""
    told: list[str] = field(default_factory=list)
    """What the owner should be told."""


def move_work(store: Store, moves: Sequence[Move]) -> list[str]:
    """Carry all work into the new cases and delete the old ones. Returns what to tell."""
    with store.catalogue.writing():
        for move in moves:
            for carry in _KINDS:
                carry(store, move)
        for case, _ in (source for move in moves for source in move.sources):
            store.cases.delete(case)
    return [line for move in moves for line in move.told]


def _labels(store: Store, move: Move) -> None:
    """Hides and shows are labels too."""
    history = joined_history((labels.history(store, case), by) for case, by in move.sources)
    if move.is_split:
        history = _own_history(history, move.former.references if move.former else {})
    add_history(store, move.into, history)


def _own_history(history: Sequence[Revision], references: dict[str, str]) -> list[Revision]:
    """Without the revisions that changed only other parts, and with a reference on each track."""
    kept: list[Revision] = []
    latest: dict[tuple[str, str], Revision] = {}
    for one in history:
        before = latest.get((one.track, one.annotator))
        if (one.timeline, one.marks) != (before.timeline, before.marks) if before else one.labels:
            latest[one.track, one.annotator] = one
            kept.append(one)
    joined = {(one.track, one.annotator) for one in history if one.is_reference}
    ranked = sorted(latest, key=lambda key: (references.get(key[0]) == key[1], key in joined))
    chosen = {track: latest[track, annotator] for track, annotator in ranked}
    # Undo is replayed from the history, so it must stop where steps have been left out.
    return [
        replace(one, is_reference=one is chosen[one.track], action="restored", with_previous=False)
        if one is latest[one.track, one.annotator]
        else replace(one, is_reference=False)
        for one in kept
    ]


def _fields(store: Store, move: Move) -> None:
    if move.is_split:
        fields.write(store, move.into, _own_fields(store, move))
        return
    for case, _ in move.sources:
        kept, own = fields.of_case(store, move.into), fields.of_case(store, case)
        fields.write(store, move.into, own | kept)
        move.told.extend(
            f"the {name} of {case.name} was {value!r}; the joined case keeps {kept[name]!r}"
            for name, value in own.items()
            if kept.get(name, value) != value
        )


def _endoscopic(store: Store, move: Move) -> None:
    """Not endoscopic only if that was said of every file: one part must not uncover the rest."""
    said = {outside.said_endoscopic(store, case) for case, _ in move.sources}
    files = sum(len(store.cases.sources(case)) for case, _ in move.sources)
    if move.is_split and said == {None}:
        answer = move.former.is_endoscopic if move.former else None
    elif True in said:
        answer = True
    else:
        answer = False if said == {False} and files >= len(store.cases.sources(move.into)) else None
    outside.say_endoscopic(store, move.into, answer)


def _own_fields(store: Store, move: Move) -> dict[str, str]:
    """A part's fields from before the join, with the changes made to the whole since."""
    joined = move.sources[0][0]
    now, own = fields.of_case(store, joined), move.former.fields if move.former else {}
    brought = {
        (name, name_key(value))
        for former in formers.of_case(store, joined)
        for name, value in former.fields.items()
    }
    typed = {name: value for name, value in now.items() if (name, name_key(value)) not in brought}
    return {name: own[name] for name in own if name in now} | typed


def _boxes(store: Store, move: Move) -> None:
    for case, retiming in move.sources:
        has_grown = move.grown and len(move.sources) == 1
        grown_from_s = case.duration_s if has_grown else None
        said = boxes.retimed(boxes.of_case(store, case), retiming, grown_from_s=grown_from_s)
        boxes.merge(store, move.into, said)


def _notes(store: Store, move: Move) -> None:
    with store.catalogue.writing() as db:
        for case, retiming in move.sources:
            db.executemany(
                "UPDATE notes SET case_id = ?, time_s = ? WHERE id = ?",
                [
                    (move.into.id, retiming.start(note.time_s), note.id)
                    for note in notes.find(store, case=case)
                    if retiming.holds(note.time_s)
                ],
            )


def _collected_moments(store: Store, move: Move) -> None:
    """A moment that is cut in two keeps its place in its collection, as two."""
    query = (
        "SELECT collection_id, position, start_s, end_s FROM collected_moments WHERE case_id = ?"
    )
    with store.catalogue.writing() as db:
        db.executemany(
            "INSERT OR IGNORE INTO collected_moments "
            "(collection_id, position, case_id, start_s, end_s) VALUES (?, ?, ?, ?, ?)",
            [
                (collection_id, position, move.into.id, *stretch)
                for case, retiming in move.sources
                for collection_id, position, *times_s in store.catalogue.query(query, [case.id])
                for stretch in retiming.stretches(*times_s)
            ],
        )


def _lessons(store: Store, move: Move) -> None:
    """The detector keeps what it was taught, and learns nothing unasked."""
    with store.catalogue.writing() as db:
        taken = "DELETE FROM outside_lessons WHERE case_id = ? RETURNING examples"
        rows = [row for case, _ in move.sources for row in db.execute(taken, [case.id]).fetchall()]
        if examples := [example for (text,) in rows for example in json.loads(text)]:
            db.execute(
                "INSERT INTO outside_lessons (case_id, examples) VALUES (?, ?)",
                [move.into.id, json.dumps(examples)],
            )


def _former_cases(store: Store, move: Move) -> None:
    for case, _ in move.sources:
        records = [*formers.of_case(store, case), formers.as_it_is(store, case)]
        formers.remember(store, move.into, (one.with_parts(move.grown) for one in records))


def _training_record(store: Store, move: Move) -> None:
    """An encoder that was tuned on a part has seen the operation, so must not be scored on it."""
    before, new = {case.fingerprint for case, _ in move.sources}, {move.into.fingerprint}
    if tuned := store.models.tuned_encoders:
        store.models.keep_tuned_encoders(
            {
                role: replace(one, seen=one.seen | new) if one.seen & before else one
                for role, one in tuned.items()
            }
        )


_KINDS: Sequence[Callable[[Store, Move], None]] = (
    _labels,
    _fields,
    _endoscopic,
    _boxes,
    _notes,
    _collected_moments,
    _lessons,
    _former_cases,
    _training_record,
)
