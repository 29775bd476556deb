"""Transferring people's work from old cases to new ones, in a join, a split or a reordering.

Work that has a time follows its pictures, through a `Retiming`. What belongs to a whole case is
merged in a join, and kept in a `FormerCase` for a later split. A new kind of work needs a function
in `_KINDS`.
"""

import json
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace

from trocar.labels.names import name_key
from trocar.store import boxes, fields, former_cases, former_names, labels, notes, outside
from trocar.store.cases import Case
from trocar.store.former_cases import FormerCase
from trocar.store.label_merging import add_history, joined_history
from trocar.store.retiming import Retiming
from trocar.store.revisions import Revision
from trocar.store.signatures import Signature
from trocar.store.store import Store
from trocar.training import TunedEncoders


@dataclass(frozen=True, slots=True)
class Transfer:
    """A new case, and the old cases whose work it receives."""

    into: Case
    sources: Sequence[tuple[Case, Retiming]]
    grown: Mapping[str, str] = field(default_factory=dict)
    """By the fingerprint that a recording had, the one that it has now that it is longer."""
    is_split: bool = False
    """Whether `into` gets only some parts of its one source."""
    former: FormerCase | None = None
    """In a split, what `into` was before the join, if it was a case."""
    told: list[str] = field(default_factory=list)
    """What the owner should be told."""


def transfer_work(store: Store, transfers: Sequence[Transfer]) -> list[str]:
    """Carry all work into the new cases and delete the old ones. Returns what to tell."""
    with store.catalogue.writing():
        for transfer in transfers:
            for carry in _KINDS:
                carry(store, transfer)
        for case, _ in (source for transfer in transfers for source in transfer.sources):
            store.cases.delete(case)
    return [line for transfer in transfers for line in transfer.told]


def _labels(store: Store, transfer: Transfer) -> None:
    """Hides and shows are labels too."""
    history = joined_history((labels.history(store, case), by) for case, by in transfer.sources)
    if transfer.is_split:
        history = _own_history(history, transfer.former.references if transfer.former else {})
    add_history(store, transfer.into, history)


def _own_history(history: Sequence[Revision], references: dict[str, str]) -> list[Revision]:
    """Without the revisions that changed only other parts, and with a reference on each track."""
    kept: list[Revision] = []
    latest: dict[tuple[str, str], Revision] = {}
    for one in history:
        before = latest.get((one.track, one.annotator))
        # An empty reference is kept, since it stops a set that was labelled apart from counting.
        if one.content != before.content if before else (one.labels or one.action == "cleared"):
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


def _fields(store: Store, transfer: Transfer) -> None:
    if transfer.is_split:
        fields.write(store, transfer.into, _own_fields(store, transfer))
        return
    for case, _ in transfer.sources:
        kept, own = fields.of_case(store, transfer.into), fields.of_case(store, case)
        fields.write(store, transfer.into, own | kept)
        transfer.told.extend(
            f"the {name} of {case.name} was {value!r}; the joined case keeps {kept[name]!r}"
            for name, value in own.items()
            if kept.get(name, value) != value
        )


def _field_signatures(store: Store, transfer: Transfer) -> None:
    """Each value stays the work of whoever gave it first."""
    sources = [former_cases.as_it_is(store, case) for case, _ in transfer.sources]
    now = fields.of_case(store, transfer.into)
    for one in reversed([transfer.former, *sources] if transfer.former else sources):
        same = (name for name in now if name_key(one.fields.get(name, "")) == name_key(now[name]))
        by_field = {name: one.field_signatures.get(name, Signature()) for name in same}
        fields.sign(store, transfer.into, by_field)


def _endoscopic(store: Store, transfer: Transfer) -> None:
    """Not endoscopic only if that was said of every file: one part must not uncover the rest."""
    said = {outside.said_endoscopic(store, case) for case, _ in transfer.sources}
    files = sum(len(store.cases.sources(case)) for case, _ in transfer.sources)
    if transfer.is_split and said == {None}:
        answer = transfer.former.is_endoscopic if transfer.former else None
    elif True in said:
        answer = True
    else:
        answer = (
            False if said == {False} and files >= len(store.cases.sources(transfer.into)) else None
        )
    outside.say_endoscopic(store, transfer.into, answer)


def _own_fields(store: Store, transfer: Transfer) -> dict[str, str]:
    """A part's fields from before the join, with the changes made to the whole since."""
    joined = transfer.sources[0][0]
    now, own = fields.of_case(store, joined), transfer.former.fields if transfer.former else {}
    brought = {
        (name, name_key(value))
        for former in former_cases.of_case(store, joined)
        for name, value in former.fields.items()
    }
    typed = {name: value for name, value in now.items() if (name, name_key(value)) not in brought}
    return {name: own[name] for name in own if name in now} | typed


def _boxes(store: Store, transfer: Transfer) -> None:
    for case, retiming in transfer.sources:
        has_grown = transfer.grown and len(transfer.sources) == 1
        grown_from_s = case.duration_s if has_grown else None
        said = boxes.retimed(boxes.of_case(store, case), retiming, grown_from_s=grown_from_s)
        boxes.merge(store, transfer.into, said)


def _notes(store: Store, transfer: Transfer) -> None:
    with store.catalogue.writing() as db:
        for case, retiming in transfer.sources:
            db.executemany(
                "UPDATE notes SET case_id = ?, time_s = ? WHERE id = ?",
                [
                    (transfer.into.id, retiming.start(note.time_s), note.id)
                    for note in notes.find(store, case=case)
                    if retiming.holds(note.time_s)
                ],
            )


def _collected_moments(store: Store, transfer: Transfer) -> None:
    """A moment that is cut in two keeps its place in its collection, as two."""
    query = (
        "SELECT collection_id, position, start_s, end_s FROM collected_moments WHERE case_id = ?"
    )
    with store.catalogue.writing() as db:
        db.executemany(
            "INSERT OR IGNORE INTO collected_moments "
            "(collection_id, position, case_id, start_s, end_s) VALUES (?, ?, ?, ?, ?)",
            [
                (collection_id, position, transfer.into.id, *stretch)
                for case, retiming in transfer.sources
                for collection_id, position, *times_s in store.catalogue.query(query, [case.id])
                for stretch in retiming.stretches(*times_s)
            ],
        )


def _lessons(store: Store, transfer: Transfer) -> None:
    """The detector keeps what it was taught, and learns nothing unasked."""
    with store.catalogue.writing() as db:
        taken = "DELETE FROM outside_lessons WHERE case_id = ? RETURNING examples"
        rows = [
            row for case, _ in transfer.sources for row in db.execute(taken, [case.id]).fetchall()
        ]
        if examples := [example for (text,) in rows for example in json.loads(text)]:
            db.execute(
                "INSERT INTO outside_lessons (case_id, examples) VALUES (?, ?)",
                [transfer.into.id, json.dumps(examples)],
            )


def _former_cases(store: Store, transfer: Transfer) -> None:
    for case, _ in transfer.sources:
        records = [*former_cases.of_case(store, case), former_cases.as_it_is(store, case)]
        grown = (one.with_parts(transfer.grown) for one in records)
        former_cases.remember(store, transfer.into, grown)


def _former_names(store: Store, transfer: Transfer) -> None:
    """Only of a whole case: labels by a part's name would have that part's times."""
    if len(transfer.sources) == 1 and not transfer.is_split:
        names = former_names.of_case(store, transfer.sources[0][0])
        former_names.remember(store, transfer.into, names)


def _training_record(store: Store, transfer: Transfer) -> None:
    """An encoder that was tuned on a part has seen the operation, so must not be scored on it."""
    before, new = {case.fingerprint for case, _ in transfer.sources}, {transfer.into.fingerprint}

    def marked(tuning: TunedEncoders) -> TunedEncoders:
        final, *rest = (replace(e, seen=e.seen | new) if e.seen & before else e for e in tuning)
        return TunedEncoders(final, tuple(rest))

    if tunings := list(map(marked, store.encoders.tunings())):
        shared = tunings.pop(0) if store.encoders.shared_tuning else None
        store.encoders.keep_tunings(shared, tunings)


_KINDS: Sequence[Callable[[Store, Transfer], None]] = (
    _labels,
    _fields,
    _field_signatures,
    _endoscopic,
    _boxes,
    _notes,
    _collected_moments,
    _lessons,
    _former_cases,
    _former_names,
    _training_record,
)
