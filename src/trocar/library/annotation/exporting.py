"""Exporting people's labels, or the phase model's timelines."""

from collections.abc import Iterable
from pathlib import Path

from trocar.errors import UsageError
from trocar.labels import LabelSet, writing
from trocar.labels.names import name_key, track_key
from trocar.library.arguments import PathLike, one_or_many
from trocar.library.audit.events import record
from trocar.library.deriving import apply_waiting
from trocar.library.phases import phase_models, phases_of
from trocar.store import Case, Store
from trocar.store import labels as stored
from trocar.timeline import PHASE_TRACK


def label_sets(
    store: Store,
    *,
    cases: Iterable[str] | None = None,
    track: str | None = None,
    annotator: str | None = None,
    reference_only: bool = False,
) -> list[LabelSet]:
    """Everybody's labels, each track's reference first."""
    return [
        LabelSet(case.name, one.track, one.annotator, one.timeline)
        for case in _named_or_all(store, cases)
        for one in stored.sets(store, case)
        if one.timeline
        and (one.is_reference or not reference_only)
        and (track is None or track_key(one.track) == track_key(track))
        and (annotator is None or name_key(one.annotator) == name_key(annotator))
    ]


def export_labels(
    store: Store,
    target: PathLike,
    *,
    format: str | None = None,
    cases: Iterable[str] | None = None,
    track: str | None = None,
    annotator: str | None = None,
    predicted: bool = False,
) -> list[Path]:
    """Write a file, or into a folder; the format follows the file's ending unless named.

    With `predicted`, write the phase model's timelines and not people's labels.
    """
    format = writing.choose_format(Path(target), format)
    one_file = Path(target).suffix.lower() == writing.SUFFIXES[format]
    sets = _to_export(store, format, cases, track, annotator, predicted, one_file=one_file)
    files = writing.write(sets, Path(target), format=format)
    _record_export(store, sets)
    return files


def encode_labels(
    store: Store,
    *,
    format: str = "csv",
    cases: Iterable[str] | None = None,
    track: str | None = None,
    annotator: str | None = None,
    predicted: bool = False,
) -> bytes:
    """What `export_labels` would write to one file."""
    format = writing.choose_format(None, format)
    sets = _to_export(store, format, cases, track, annotator, predicted, one_file=True)
    encoded = writing.encode(sets, format=format)
    _record_export(store, sets)
    return encoded


def _record_export(store: Store, sets: Iterable[LabelSet]) -> None:
    names = {one.case for one in sets}
    cases = [case for case in store.cases if case.name in names]
    record(store, "export", "exported labels", cases=cases)


def _named_or_all(store: Store, names: Iterable[str] | None) -> list[Case]:
    known = store.cases
    cases = known if names is None else (known[name] for name in one_or_many(names))
    return list({case.id: case for case in cases}.values())


def _to_export(
    store: Store,
    format: str,
    cases: Iterable[str] | None,
    track: str | None,
    annotator: str | None,
    predicted: bool,
    *,
    one_file: bool,
) -> list[LabelSet]:
    if predicted:
        if annotator is not None or name_key(track or PHASE_TRACK) != PHASE_TRACK:
            raise UsageError(
                "predictions are phases, and nobody's", code="predictions_have_no_track"
            )
        phase_models(store)  # raises if there is none
        apply_waiting(store)
        models = store.models.active()
        sets = [
            LabelSet(case.name, PHASE_TRACK, "", timeline)
            for case in _named_or_all(store, cases)
            if (timeline := phases_of(store, case, models).predicted)
        ]
        if not sets:
            raise UsageError("none of these cases is of a taught procedure", code="not_taught")
        return sets
    single = format in writing.ONE_SET_A_FILE
    sets = label_sets(
        store,
        cases=cases,
        track=track,
        annotator=annotator,
        reference_only=single and annotator is None,
    )
    if single and one_file:
        sets = [one for one in sets if one.track == PHASE_TRACK] or sets
    if format == "cholec80" and sets and not (sets := writing.people_only(sets)):
        raise UsageError("Cholec80 text cannot mark labels as a model's; choose another format")
    if not sets:
        raise UsageError("there are no such labels to export", code="no_such_labels")
    return sets
