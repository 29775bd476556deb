"""Restoring people's work from a backup onto the cases of a library."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from trocar.clock import format_time
from trocar.labels.names import name_key
from trocar.library.backups.contents import Contents, SavedCase
from trocar.library.colours import settle_colours
from trocar.library.intake.planning import has_files_name
from trocar.library.intake.relinking import hashes_of
from trocar.library.privacy.hiding import library_is_endoscopic
from trocar.store import (
    Case,
    Source,
    Store,
    boxes,
    collections,
    fields,
    former_cases,
    former_names,
    notes,
    outside,
)
from trocar.store.label_merging import add_history, joined_history
from trocar.store.notes import Note
from trocar.store.retiming import Retiming
from trocar.store.signatures import Signature


@dataclass(frozen=True, slots=True)
class MatchedCase:
    saved: SavedCase
    case: Case
    retiming: Retiming
    parts: dict[str, str]
    """By its fingerprint in the backup, that of each recording in the library."""
    is_whole: bool
    """Whether the case has no other parts."""


def match(store: Store, saved: SavedCase, found: Mapping[str, Source]) -> MatchedCase | None:
    """The case with these recordings. They may have grown, or been joined to others, since."""
    parts = {key: found[key].fingerprint if key in found else key for key in saved.parts}
    if (case := store.cases.holding(next(iter(parts.values())))) is None:
        return None
    sources = store.cases.sources(case)
    if sources[0].path.is_dir() and case.frame_rate != saved.frame_rate:
        return None  # the same frames at another rate lie at other times
    own = [part.fingerprint for part in sources]
    if not set(parts.values()) <= set(own):
        return None
    is_whole = len(own) == len(parts)
    is_plain = all(one.is_plain for one in saved.readings)
    if not is_plain and case.reading_of(0).as_stored:
        return None  # the case still shows what the backup's boxes were never drawn on
    is_read_alike = list(case.readings) == saved.readings or (
        is_plain and all(one.is_plain for one in case.readings)
    )
    if is_read_alike and (own == list(saved.parts) or len(own) == 1):
        return MatchedCase(saved, case, Retiming(limit_s=case.duration_s), parts, is_whole)
    durations_s = [one.duration_s for one in hashes_of(store, case)]
    own_s = [one.duration_s for one in saved.likenesses]
    # Where a part ended is not known without its hash, so none may follow one that has grown.
    if not durations_s or (not own_s and list(parts)[:-1] != list(parts.values())[:-1]):
        return None
    positions = list(map(own.index, parts.values()))
    retiming = Retiming.of_parts(
        positions, durations_s, own_s=own_s, own_readings=saved.readings, readings=case.readings
    )
    return MatchedCase(saved, case, retiming, parts, is_whole)


def restore_work(store: Store, contents: Contents, matches: Sequence[MatchedCase]) -> list[str]:
    """All of it or none. What the library has stays; returns where the backup differed."""
    by_fingerprint = {one.saved.fingerprint: one for one in matches}
    with store.catalogue.writing():
        told = restore_cases(store, contents, matches)
        told += _restore_notes(store, contents, by_fingerprint)
        saved_collections = []
        for saved in contents.collections:
            moments = [
                (one.case, *stretch)
                for fingerprint, start_s, end_s in saved.moments
                if (one := by_fingerprint.get(fingerprint))
                for stretch in one.retiming.stretches(start_s, end_s)
            ]
            saved_collections.append((saved.name, saved.origin, saved.shared, moments))
        collections.load(store, saved_collections)
        settle_colours(store, contents.colour_order)
    return told


def _restore_notes(
    store: Store, contents: Contents, by_fingerprint: Mapping[str, MatchedCase]
) -> list[str]:
    saved = []
    for note in contents.notes:
        if one := by_fingerprint.get(note.fingerprint):
            place = one.case.id, one.retiming.start(note.time_s)
            saved.append(Note(0, *place, note.text, note.shared, *note.signature, note.origin))
    names = {case.id: case.name for case in store.cases}
    return [
        f"{names[own.case_id]} keeps its own note at {format_time(own.time_s)}; "
        f"the backup's reads {other.text!r}"
        for own, other in notes.load(store, saved)
    ]


def restore_cases(store: Store, contents: Contents, matches: Sequence[MatchedCase]) -> list[str]:
    """Names, labels and fields. Several saved cases may now be the parts of one."""
    by_case: dict[int, list[MatchedCase]] = {}
    for one in sorted(matches, key=lambda one: one.retiming.start(0)):
        by_case.setdefault(one.case.id, []).append(one)
    told: list[str] = []
    new_fields, signatures = [], []
    with store.catalogue.writing():
        for same in by_case.values():
            case = _named_as_saved(store, same[0])
            history = joined_history((one.saved.history, one.retiming) for one in same)
            told += (
                f"{case.name} keeps its own {kept.track} labels; the backup's are in their history"
                for kept in add_history(store, case, history)
            )
            own, new = fields.of_case(store, case), dict[str, str]()
            for key, value in (pair for one in same for pair in one.saved.fields.items()):
                stays = own[key] if key in own else new.setdefault(key, value)
                if name_key(stays) != name_key(value):
                    told.append(f"{case.name} keeps its {key} {stays!r}; the backup has {value!r}")
            new_fields.append((case, new))
            signatures.append((case, {name: _signature_of(name, same) for name in new}))
            told += _restore_endoscopic(store, contents, case, same)
            for one in same:
                _restore_boxes(store, one)
                former_names.remember(store, case, one.saved.former_names)
                former_cases.remember(
                    store, case, (f.with_parts(one.parts) for f in one.saved.formers)
                )
        fields.write_all(store, new_fields)
        for case, by_field in signatures:
            fields.sign(store, case, by_field)
    return told


def _signature_of(field: str, matches: Sequence[MatchedCase]) -> Signature:
    first = next(one.saved for one in matches if field in one.saved.fields)
    return first.field_signatures.get(field, Signature())


def _named_as_saved(store: Store, one: MatchedCase) -> Case:
    is_free = not store.cases.named(one.saved.name)
    was_given_up = one.saved.name in former_names.of_case(store, one.case)
    if one.is_whole and is_free and not was_given_up and has_files_name(store, one.case):
        return store.cases.rename(one.case, one.saved.name)
    return one.case


def _restore_boxes(store: Store, one: MatchedCase) -> None:
    durations_s = [part.duration_s for part in one.saved.likenesses]
    has_grown = one.is_whole and any(saved != own for saved, own in one.parts.items())
    leads_s = sum(reading.lead_s for reading in one.saved.readings)
    grown_from_s = sum(durations_s) + leads_s if durations_s and has_grown else None
    said = boxes.retimed(one.saved.boxes, one.retiming, grown_from_s=grown_from_s)
    boxes.merge(store, one.case, said)


def _restore_endoscopic(
    store: Store, contents: Contents, case: Case, matches: Sequence[MatchedCase]
) -> list[str]:
    """What was said of the case here stays, and what was said of a part uncovers no other."""
    # A library's word for itself holds for its own cases, and must not uncover another's.
    usual = None if contents.endoscopic == library_is_endoscopic(store) else contents.endoscopic
    said = {
        usual if one.saved.is_endoscopic is None else one.saved.is_endoscopic for one in matches
    }
    if True not in said and not (said == {False} and matches[0].is_whole):
        return []
    saved, own = True in said, outside.said_endoscopic(store, case)
    if own is None:
        outside.say_endoscopic(store, case, saved)
    elif own != saved:
        return [f"{case.name} stays {'' if own else 'not '}endoscopic; the backup says otherwise"]
    return []
