"""Finding the recordings of a backup's cases, which may have moved, grown or been saved anew."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from functools import lru_cache
from pathlib import Path, PureWindowsPath

from trocar.errors import InputError
from trocar.library.backups.contents import Contents, SavedCase
from trocar.library.backups.file import restore_upload
from trocar.library.intake.relinking import open_part
from trocar.progress import Progress
from trocar.store import Source, Store
from trocar.store.sources import began_as
from trocar.video import find_recordings
from trocar.video.reading import AS_STORED

Found = dict[str, Source]
"""By its fingerprint in the backup, each recording as the library knows it, or would."""


def find(
    store: Store,
    file: Path,
    contents: Contents,
    named: Sequence[Path],
    *,
    where_they_were: bool,
    told: list[str],
    progress: Progress,
) -> Found:
    """In the library; then in the backup, under `named` or where they were; then by pictures."""
    last_seen = {key: path for case in contents.cases for key, path in case.parts.items()}
    own = store.cases.every_source()
    found = {
        one.fingerprint: one for one in own if one.fingerprint in last_seen and one.is_in_place()
    }
    held = {one.rewritten or one.fingerprint: one for one in own}
    for key in (key for key in contents.uploads if key in last_seen and key not in found):
        progress("Restoring uploads", len(found), len(last_seen))
        try:
            path = restore_upload(store, file, key, saved_path=last_seen[key])
        except InputError as error:
            told.append(f"the upload {PureWindowsPath(last_seen[key]).name} is damaged: {error}")
            continue
        found[key] = store.cases.identify(path)
        if (twin := held.get(found[key].fingerprint)) and twin.is_in_place():
            store.cases.uploads.erase(path)
            found[key] = twin

    others: dict[str, Source] = {}
    lacking = last_seen.keys() - found.keys()
    places = [*find_recordings(named, frame_folders=True)]
    places += (Path(last_seen[key]) for key in lacking if where_they_were)
    for done, path in enumerate(places):
        if not lacking:
            return found
        progress("Looking for recordings", done, len(places))
        with suppress(InputError):
            source = store.cases.identify(path)
            (found if source.fingerprint in lacking else others).setdefault(
                source.fingerprint, source
            )
            lacking.discard(source.fingerprint)

    taken = {*last_seen, *(one.fingerprint for one in found.values())}
    spare = {one.fingerprint: one for one in own} | others
    files = [one for key, one in spare.items() if key not in taken]
    for done, case in enumerate(contents.cases):
        for key in (key for key in case.parts if key in lacking):
            progress("Comparing pictures", done, len(contents.cases))
            if changed := next(_changed_since(case, key, files, also=others), None):
                found[key] = changed
                files.remove(changed)
    _opened.cache_clear()
    return found


def _changed_since(
    case: SavedCase, key: str, files: Sequence[Source], *, also: Found
) -> Iterator[Source]:
    """The files that are a saved recording, grown longer or saved anew.

    Those of its name are tried first, and then `also` the files that were named. A backup of
    format 1 has no perceptual hashes, so there a file must begin with the very same bytes.
    """
    stem = PureWindowsPath(case.parts[key]).stem
    namesakes = [one for one in files if one.path.stem == stem and one.is_in_place()]
    if not case.likenesses:
        yield from (one for one in namesakes if began_as(one.path, key))
        return
    position = list(case.parts).index(key)
    known = case.likenesses[position]
    reading = case.readings[position] if case.readings else AS_STORED
    for source in dict.fromkeys([*namesakes, *(one for one in files if one.fingerprint in also)]):
        if (part := _opened(source.path, reading)) and known.fits(part):
            yield source


_opened = lru_cache(maxsize=64)(open_part)
