"""Putting people's work from a backup onto the cases of a library."""

from collections.abc import Sequence
from dataclasses import dataclass

from trocar.errors import InputError
from trocar.labels.names import name_key
from trocar.library.backups.file import Contents, SavedCase
from trocar.library.cohorts.colours import settle_colours
from trocar.library.deriving import open_recording
from trocar.library.intake.placing import has_files_name
from trocar.library.privacy import ENDOSCOPIC
from trocar.store import Case, Store, collections, fields, notes, outside
from trocar.store.carrying import add_history, joined_history
from trocar.store.retiming import Retiming


@dataclass(frozen=True, slots=True)
class Match:
    saved: SavedCase
    case: Case
    retiming: Retiming

    @property
    def is_whole(self) -> bool:
        return self.case.fingerprint == self.saved.fingerprint


def match(store: Store, saved: SavedCase) -> Match | None:
    """The case with these recordings. It may have gained other parts since the backup."""
    if (case := store.cases.holding(next(iter(saved.parts)))) is None:
        return None
    if store.cases.sources(case)[0].path.is_dir() and case.frame_rate != saved.frame_rate:
        return None  # the same frames at another rate lie at other times
    if case.fingerprint == saved.fingerprint:
        return Match(saved, case, Retiming())
    own = [part.fingerprint for part in store.cases.sources(case)]
    if not set(saved.parts) <= set(own):
        return None
    positions = [own.index(fingerprint) for fingerprint in saved.parts]
    if positions != sorted(positions):
        return None
    try:
        durations_s = open_recording(store, case).part_durations_s
    except InputError:
        return None
    return Match(saved, case, Retiming.of_parts(positions, durations_s))


def restore_work(store: Store, contents: Contents, matches: Sequence[Match]) -> list[str]:
    """All of it or none. What the library has stays; returns where the backup differed."""
    by_fingerprint = {one.saved.fingerprint: one for one in matches}
    with store.catalogue.writing():
        told = restore_cases(store, contents, matches)
        saved_notes = (
            (one.case, one.retiming.start(note["time_s"]), note["text"], bool(note["shared"]))
            for note in contents.notes
            if (one := by_fingerprint.get(note["fingerprint"]))
        )
        notes.load(store, saved_notes)
        for collection in contents.collections:
            moments = (
                (one.case, one.retiming.start(start_s), one.retiming.end(end_s))
                for fingerprint, start_s, end_s in collection["moments"]
                if (one := by_fingerprint.get(fingerprint))
            )
            collections.load(store, collection["name"], moments, shared=bool(collection["shared"]))
        settle_colours(store, contents.colour_order)
    return told


def restore_cases(store: Store, contents: Contents, matches: Sequence[Match]) -> list[str]:
    """Names, labels and fields. Several saved cases may now be the parts of one."""
    by_case: dict[int, list[Match]] = {}
    for one in sorted(matches, key=lambda one: one.retiming.start(0)):
        by_case.setdefault(one.case.id, []).append(one)
    told: list[str] = []
    new_fields = []
    with store.catalogue.writing():
        for same in by_case.values():
            case = _named_as_saved(store, same[0])
            history = joined_history((one.saved.history, one.retiming) for one in same)
            told += (
                f"{case.name} keeps its own {kept.track} labels; the backup's are in their history"
                for kept in add_history(store, case, history)
            )
            told += _restore_endoscopic(store, contents, case, same)
            own, new = fields.of_case(store, case), dict[str, str]()
            for key, value in (pair for one in same for pair in one.saved.fields.items()):
                stays = own[key] if key in own else new.setdefault(key, value)
                if name_key(stays) != name_key(value):
                    told.append(f"{case.name} keeps its {key} {stays!r}; the backup has {value!r}")
            new_fields.append((case, new))
        fields.write_all(store, new_fields)
    return told


def _named_as_saved(store: Store, one: Match) -> Case:
    if one.is_whole and not store.cases.named(one.saved.name) and has_files_name(store, one.case):
        return store.cases.rename(one.case, one.saved.name)
    return one.case


def _restore_endoscopic(
    store: Store, contents: Contents, case: Case, matches: Sequence[Match]
) -> list[str]:
    """What was said of the case here stays, and what was said of a part uncovers no other."""
    # A library's word for itself holds for its own cases, and must not uncover another's.
    differs = contents.endoscopic != store.catalogue.setting(ENDOSCOPIC, True)
    usual = contents.endoscopic if differs else None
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
