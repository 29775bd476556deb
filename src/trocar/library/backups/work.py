"""Putting people's work from a backup onto the cases of a library."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass

from trocar.errors import InputError
from trocar.library.backups.file import Contents, SavedCase
from trocar.library.deriving import open_recording
from trocar.library.intake.placing import has_files_name
from trocar.library.privacy import ENDOSCOPIC
from trocar.store import Case, Store, collections, fields, notes
from trocar.store.carrying import add_history, joined_history
from trocar.store.retiming import Retiming


@dataclass(frozen=True, slots=True)
class Match:
    saved: SavedCase
    case: Case
    retiming: Retiming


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
    by_case: dict[int, list[Match]] = {}
    for one in sorted(matches, key=lambda one: one.retiming.start(0)):
        by_case.setdefault(one.case.id, []).append(one)
    by_fingerprint = {one.saved.fingerprint: one for one in matches}
    with store.catalogue.writing():
        told = [line for same in by_case.values() for line in restore_case(store, contents, same)]
        notes.load(store, _notes(contents, by_fingerprint))
        collections.load(store, _collections(contents, by_fingerprint))
    return told


def restore_case(store: Store, contents: Contents, matches: Sequence[Match]) -> Iterator[str]:
    """The name, labels and fields of the one case that all of `matches` lead to."""
    case, name = matches[0].case, matches[0].saved.name
    is_same = case.fingerprint == matches[0].saved.fingerprint
    if is_same and has_files_name(store, case) and not store.cases.named(name):
        case = store.cases.rename(case, name)
    history = joined_history((one.saved.history, one.retiming) for one in matches)
    for kept in add_history(store, case, history):
        yield f"{case.name} keeps its own {kept.track} labels; the backup's are in their history"
    for one in matches:
        saved, own = dict(one.saved.fields), fields.of_case(store, case)
        # A library's word for itself holds for its own cases, and must not uncover another's.
        if contents.endoscopic != store.catalogue.setting(ENDOSCOPIC, True):
            saved.setdefault(ENDOSCOPIC, "yes" if contents.endoscopic else "no")
        if not is_same and saved.get(ENDOSCOPIC) != "yes":
            saved.pop(ENDOSCOPIC, None)
        fields.write(store, case, {key: value for key, value in saved.items() if key not in own})
        for key, value in saved.items():
            if own.get(key, value).casefold() != value.casefold():
                yield f"{case.name} keeps its {key} {own[key]!r}; the backup has {value!r}"


def _notes(contents: Contents, matches: Mapping[str, Match]) -> list[dict[str, object]]:
    return [
        note | {"fingerprint": one.case.fingerprint, "time_s": one.retiming.start(note["time_s"])}
        for note in contents.notes
        if (one := matches.get(note["fingerprint"]))
    ]


def _collections(contents: Contents, matches: Mapping[str, Match]) -> Iterator[dict[str, object]]:
    for collection in contents.collections:
        moments = [
            (one.case.fingerprint, one.retiming.start(start_s), one.retiming.end(end_s))
            for fingerprint, start_s, end_s in collection["moments"]
            if (one := matches.get(fingerprint))
        ]
        yield collection | {"moments": moments}
