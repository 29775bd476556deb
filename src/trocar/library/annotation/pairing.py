"""Deciding which case and which track the labels in a file belong to."""

from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from trocar.errors import InputError, Message, UsageError
from trocar.labels import Annotation, cataract101, class_folders
from trocar.labels.annotation import mistake
from trocar.labels.frames import Extent
from trocar.labels.names import some_of
from trocar.labels.pairing import Pairing, UnpairedError
from trocar.store import Case, Store, former_names
from trocar.timeline import PHASE_TRACK


class CaseMatcher:
    """The pairing of one import's files with cases. `unpaired` gathers names that fit none."""

    def __init__(self, store: Store, *, case: Case | None, skip_unknown: bool) -> None:
        self._case, self._skip_unknown = case, skip_unknown
        self._cases = {one.name: one for one in store.cases}
        recordings = [
            (name, source.path)
            for name, one in self._cases.items()
            for source in store.cases.sources(one)[:1]
        ]
        self._pairing = Pairing(self._cases, recordings, former_names.of_all(store))
        self.unpaired: list[str] = []

    def recording_of(self, path: Path, name: str | None) -> Extent | None:
        """The recording that a file's labels will go to, as far as can be told before reading."""
        case = self._case
        with suppress(UsageError):
            case = case or self._cases[self._named(path, name)]
        return Extent(case.duration_s, case.frame_rate) if case else None

    def _named(self, path: Path, name: str | None) -> str:
        return self._pairing.of_name(name) if name else self._pairing.of_file(path)

    def pair(
        self, path: Path, annotations: list[Annotation], *, is_alone: bool
    ) -> list[tuple[Case, Annotation]]:
        many_cases = len({one.case for one in annotations}) > 1
        if self._case and not many_cases and annotations[0].format != class_folders.FORMAT:
            with suppress(UsageError):
                if not is_alone and (other := self._pairing.of_file(path)) != self._case.name:
                    raise InputError(f"{path}: its name says {other}", code="file_of_other_case")
            return [(self._case, one) for one in annotations]
        # A data set's table lists all its videos, of which people often hold only some.
        lenient = self._skip_unknown or self._case or annotations[0].format == cataract101.FORMAT
        paired = []
        unknown: dict[str, str] = {}  # with the place of each
        for one in annotations:
            try:
                name = self._named(path, one.case)
            except UnpairedError:
                unknown.setdefault(one.case or path.name, one.entries[0].place)
            except UsageError as error:
                self.unpaired.append(one.case or path.name)
                raise UsageError(f"{error}", code="ambiguous_case") from error
            else:
                if self._case is None or name == self._case.name:
                    paired.append((self._cases[name], one))
        self.unpaired += unknown
        listed = some_of(unknown)
        if self._case and not paired:
            raise UsageError(f"it has no labels of {self._case.name}")
        if unknown and not many_cases and not self._skip_unknown:
            raise UsageError(f"no case fits {listed}", code="no_case_fits")
        if unknown and not self._skip_unknown and not (lenient and paired):
            cause = Message(f"no case fits {listed}", code="unknown_cases")
            raise mistake(path, next(iter(unknown.values())), cause)
        if unknown and not self._case:
            annotations[0].notes.append(f"no case fits {listed}; left out")
        return paired


def on_track(annotations: list[Annotation], track: str | None) -> list[Annotation]:
    tracks = list(dict.fromkeys(one.track for one in annotations))
    if track is None or track in tracks:
        return annotations
    if len(tracks) > 1 and PHASE_TRACK not in tracks:
        raise UsageError(f"it names its own tracks ({', '.join(tracks)})", code="has_own_tracks")
    main = tracks[0] if len(tracks) == 1 else PHASE_TRACK
    return [replace(one, track=track) if one.track == main else one for one in annotations]
