"""Importing label files. Each file is stored whole or not at all."""

from collections.abc import Iterable, Sequence
from contextlib import nullcontext
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Literal

from trocar.clock import format_time
from trocar.errors import InputError, Message, UsageError, reworded
from trocar.labels import Annotation, ParsedFiles, Question, read_all, to_tracks
from trocar.labels.annotation import OVERLAPS_TRACK, mistake
from trocar.labels.names import OUTSIDE_TRACK, checked_name, name_key, tidy, track_name
from trocar.library.annotation.pairing import CaseMatcher, on_track
from trocar.library.arguments import PathLike
from trocar.privacy.stretches import hides_in, keeping_hides, says_inside, without
from trocar.store import Case, Store, corrections, fields, labels
from trocar.store.revisions import Revision
from trocar.store.spelling import spelled
from trocar.timeline import PHASE_TRACK, Span, Timeline

_FILES_A_COMMIT = 200  # a commit waits for the disk, and other writers wait for it
_MOST_PREVIEWS = 8
_MOST_PREVIEWED_SPANS = 1000
_ROUNDING_S = 0.0006  # WebVTT holds milliseconds


@dataclass(frozen=True, slots=True)
class ImportedSet:
    file: str
    format: str
    case: str
    track: str
    annotator: str
    spans: int
    outcome: Literal["added", "replaced", "unchanged"]
    replaced_revision: int | None = None  # `restore_labels` brings it back
    replaced_labels: tuple[str, ...] = ()  # those that a person had given there


@dataclass(frozen=True, slots=True)
class Preview:
    case: str
    track: str
    duration_s: float
    spans: list[Span]


@dataclass(slots=True)
class ImportReport:
    imported: list[ImportedSet] = field(default_factory=list)
    unpaired: list[str] = field(default_factory=list)  # names that fit no case
    notes: list[str] = field(default_factory=list)
    failures: list[str] = field(default_factory=list)  # nothing of these files was stored
    questions: list[Question] = field(default_factory=list)  # about tables among the failures
    previews: list[Preview] = field(default_factory=list, compare=False)  # of a dry run


def import_labels(
    store: Store,
    paths: PathLike | Iterable[PathLike],
    *,
    case: str | None = None,
    fps: float | None = None,
    unit: str | None = None,
    columns: str | Sequence[str] | None = None,
    track: str | None = None,
    annotator: str | None = None,
    skip_unknown: bool = False,
    dry_run: bool = False,
) -> ImportReport:
    """Read label files and folders. A file that fails is reported, and the rest go on.

    `columns` says which column of a table is which, as in "start,end,-,label" or
    "label=Schritt,start=2".
    With `dry_run`, nothing is stored, and the report says what would be added or replaced.
    """
    only = None if case is None else store.cases[case]
    track = None if track is None else track_name(track)
    annotator = None if annotator is None else checked_name(annotator, of="annotator")
    listed = paths if isinstance(paths, Iterable) and not isinstance(paths, str) else [paths]
    matcher = CaseMatcher(store, case=only, skip_unknown=skip_unknown)
    parsed = read_all(
        listed, fps=fps, unit=unit, columns=columns, recording_of=matcher.recording_of
    )
    with store.catalogue.savepoint(dry_run=True) if dry_run else nullcontext():
        report = _Importer(store, matcher, track, annotator).run(parsed)
    return report if dry_run else replace(report, previews=[])


class _Importer:
    def __init__(
        self, store: Store, matcher: CaseMatcher, track: str | None, annotator: str | None
    ) -> None:
        self._store, self._matcher, self._track, self._annotator = store, matcher, track, annotator
        self._written: dict[tuple[int, str, str], tuple[Path, Timeline]] = {}
        self._report = ImportReport(unpaired=matcher.unpaired)

    def run(self, parsed: ParsedFiles) -> ImportReport:
        report = self._report
        report.failures, report.questions = parsed.failures, parsed.questions
        report.notes += [f"{path}: not a label file; passed over" for path in parsed.passed_over]
        # Where two files claim one track, a data set's own comes before a stray table.
        files = sorted(parsed.files.items(), key=lambda file: file[1][0].format == "table")
        for first in range(0, len(files), _FILES_A_COMMIT):
            with self._store.catalogue.writing():
                for path, annotations in files[first : first + _FILES_A_COMMIT]:
                    self._import(path, annotations, parsed)
        return report

    def _import(self, path: Path, annotations: list[Annotation], parsed: ParsedFiles) -> None:
        report, earlier, previews = self._report, len(self._written), len(self._report.previews)
        try:
            with self._store.catalogue.savepoint():
                annotations = on_track(annotations, self._track)
                paired = self._matcher.pair(path, annotations, is_alone=len(parsed.files) == 1)
                report.imported += self._store_file(path, paired)
        except (InputError, UsageError) as error:
            while len(self._written) > earlier:
                self._written.popitem()
            del report.previews[previews:]
            named = reworded(error, f"{path}: {error}")
            parsed.fail(path, named if isinstance(error, UsageError) else str(error))
        else:
            notes = (reworded(note, f"{path}: {note}") for one in annotations for note in one.notes)
            report.notes += dict.fromkeys(notes)

    def _store_file(
        self, path: Path, paired: Sequence[tuple[Case, Annotation]]
    ) -> list[ImportedSet]:
        sets: dict[tuple[str, str, str], tuple[Annotation, Timeline]] = {}
        for case, one in paired:
            annotator = one.annotator if self._annotator is None else self._annotator
            tracks = to_tracks(one, duration_s=case.duration_s, frame_rate=case.frame_rate)
            for track, timeline in tracks.items():
                if (owner := (case.name, track, annotator)) in sets:
                    if track != OVERLAPS_TRACK:
                        cause = f"a second set of {track} labels for {case.name} starts here"
                        if (first := sets[owner][0].case) != one.case:
                            cause = f"{first!r} and {one.case!r} both fit {case.name}; use one name"
                        raise mistake(path, one.entries[0].place, cause)
                    timeline = Timeline([*sets[owner][1], *timeline])
                if not timeline:
                    raise mistake(path, one.entries[0].place, f"{case.name} has ended by then")
                sets[owner] = (one, timeline)
            if one.fields:
                fields.write(self._store, case, one.fields | fields.of_case(self._store, case))
        firsts = set({owner[:2]: owner for owner in reversed(sets)}.values())
        imported = [
            self._store_set(*owner, *found, leads=owner in firsts) for owner, found in sets.items()
        ]
        for name, track, annotator in sets:
            if track == PHASE_TRACK and (name, OVERLAPS_TRACK, annotator) not in sets:
                self._drop_mended_overlaps(self._store.cases[name], annotator, path)
        return imported

    def _store_set(
        self,
        name: str,
        track: str,
        annotator: str,
        one: Annotation,
        timeline: Timeline,
        *,
        leads: bool,
    ) -> ImportedSet:
        store, case = self._store, self._store.cases[name]
        timeline = spelled(store, timeline)
        if len(self._report.previews) < _MOST_PREVIEWS:
            spans = list(timeline.spans[:_MOST_PREVIEWED_SPANS])
            self._report.previews.append(Preview(name, track, case.duration_s, spans))
        adds = track == OUTSIDE_TRACK
        if not adds:
            annotator = self._free_annotator(case, track, annotator, one, timeline)
        reference = labels.find(store, case, track)
        # Labels with no name on them are the user's own: the reference, unless their file has one.
        is_own = leads and not annotator
        before = reference if is_own else labels.find(store, case, track, annotator)
        if adds:
            one.notes += _kept_hidden(store, case, timeline)
        if before and _is_rounded(timeline, before.timeline):
            timeline = before.timeline
        elif before and adds:
            timeline = _added_corrections(before.timeline, timeline)
        result = ImportedSet(
            str(one.path), one.format, name, track, annotator, len(timeline), "unchanged"
        )
        if before and before.timeline == timeline:
            return result
        if before and _persons_labels(before) and not _has_persons(timeline):
            one.notes.append(
                Message(
                    f"a prediction never replaces a person's labels, so {name} keeps its own",
                    code="labels_kept",
                )
            )
            return result
        if before and self._was_edited_since(case, before, timeline):
            one.notes.append(f"imported before; the changes made to {name} since then are kept")
            return result
        written = _write(store, case, track, timeline, annotator=annotator, path=one.path)
        if is_own or not (reference and reference.labels):
            labels.choose_reference(store, case, written)
        if not (before and before.labels) or (adds and {*before.timeline} <= {*timeline}):
            return replace(result, outcome="added")
        one.notes.append(
            Message(
                f"replaced the {track} labels of {name}",
                code="labels_replaced",
                case=name,
                revision=before.number,
            )
        )
        return replace(
            result,
            outcome="replaced",
            replaced_revision=before.number,
            replaced_labels=_persons_labels(before),
        )

    def _free_annotator(
        self, case: Case, track: str, annotator: str, one: Annotation, timeline: Timeline
    ) -> str:
        """Within one call, a file never replaces another's labels: it is another person's set."""
        for name in (annotator, f"{one.path.parent.name}/{one.path.name}", str(one.path)):
            key = (case.id, track, name_key(name))
            first_file, first = self._written.setdefault(key, (one.path, timeline))
            if first == timeline:
                break
            if not set(first.labels) & set(timeline.labels):
                raise UsageError(
                    f"{first_file} also gives the {track} labels of {case.name}, and the two have "
                    "no label in common",
                    code="needs_own_track",
                )
        if name != annotator:
            one.notes.append(f"{case.name} was labelled twice; this set is kept as that of {name}")
        return name

    def _was_edited_since(self, case: Case, latest: Revision, timeline: Timeline) -> bool:
        """Whether these very labels came in last time, so that storing them would undo work."""
        if not latest.labels or latest.action == "restored":
            return False
        imports = [
            old.number
            for old in labels.summaries(self._store, case)
            if (old.track, old.annotator) == (latest.track, latest.annotator)
            and old.action == "imported"
        ]
        last = labels.revision_at(self._store, case, imports[-1]) if imports else None
        return last is not None and spelled(self._store, last.timeline) == timeline

    def _drop_mended_overlaps(self, case: Case, annotator: str, path: Path) -> None:
        stale = labels.find(self._store, case, OVERLAPS_TRACK, annotator)
        if stale and (stale.action, stale.file) == ("imported", tidy(path.name)):
            _write(self._store, case, stale.track, Timeline(), annotator=annotator, path=path)


def _write(
    store: Store, case: Case, track: str, timeline: Timeline, *, annotator: str, path: Path
) -> Revision:
    return labels.write(
        store,
        case,
        track,
        timeline,
        annotator=annotator,
        action="imported",
        origin=f"imported from {path.name}",
        file=path.name,
    )


def _added_corrections(before: Timeline, read: Timeline) -> Timeline:
    """A file overrules the stretches that it names, but ends no hide and no person's show."""
    theirs = [span for span in before if span.source == "person"]
    said = [span for span in read if span.source == "person"]
    guessed = without((span for span in read if span.source != "person"), theirs)
    merged = Timeline([*without(before, [*said, *guessed]), *said, *guessed])
    return keeping_hides(merged, of=before)


def _kept_hidden(store: Store, case: Case, read: Timeline) -> list[str]:
    """A note for each of a person's hides that a file calls inside."""
    shown = Timeline(filter(says_inside, read))
    return [
        Message(
            f"{case.name} stays hidden from {format_time(span.start_s)} to "
            f"{format_time(span.end_s)}, because a person hid it",
            code="stays_hidden",
        )
        for hide in hides_in(corrections.of_case(store, case))
        for span in shown.within(hide.start_s, hide.end_s)
    ]


def _persons_labels(revision: Revision) -> tuple[str, ...]:
    made = [span.label for span in revision.timeline if span.source == "person"]
    return tuple(dict.fromkeys([*made, *(mark.label for mark in revision.marks)]))


def _has_persons(timeline: Timeline) -> bool:
    return any(span.source == "person" for span in timeline)


def _is_rounded(read: Timeline, stored: Timeline) -> bool:
    """Whether labels are the stored ones, but for the digits that a file could not hold."""
    return len(read) == len(stored) and all(
        max(abs(new.start_s - old.start_s), abs(new.end_s - old.end_s)) < _ROUNDING_S
        and replace(new, start_s=old.start_s, end_s=old.end_s) == old
        for new, old in zip(read, stored, strict=True)
    )
