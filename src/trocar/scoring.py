"""Scoring label files against each other. None of this needs a library."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace
from itertools import combinations, pairwise, product
from pathlib import Path

from trocar.clock import format_time
from trocar.errors import InputError, UsageError, reworded
from trocar.labels import Annotation, LabelSet, cholec80, read_all, to_tracks
from trocar.labels.annotation import OPEN_END, mistake
from trocar.labels.frames import slack_s
from trocar.labels.names import name_key, track_name
from trocar.labels.pairing import Pairing, UnpairedError, bare_name
from trocar.labels.reading import PathLike
from trocar.metrics import Difference, PhaseScores, agreement, compare_models, score_phases
from trocar.timeline import PHASE_TRACK, Timeline
from trocar.workflows import CHOLEC80_PHASES, M2CAI_PHASES

_ByCase = dict[str, list[Annotation]]
_Timelines = dict[str, Timeline]
_Pairs = dict[str, tuple[Annotation, Annotation]]
# Two lengths that differ by more than this were not counted at one rate. 30 to 25 is 1.2.
_MOST_LENGTH_RATIO = 1.15


@dataclass(slots=True)
class Scoring:
    scores: PhaseScores
    agreement: dict[str, float] | None = None  # where the "operations" are pairs of people
    difference: dict[str, Difference] | None = None  # the prediction less the baseline
    unpredicted: list[str] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)


def score_files(
    truth: PathLike,
    predicted: PathLike | None = None,
    *,
    baseline: PathLike | None = None,
    protocol: str = "strict",
    fps: float | None = None,
    predicted_fps: float | None = None,
    unit: str | None = None,
    track: str = PHASE_TRACK,
    background: str | None = None,
) -> Scoring:
    """Score a file or folder against another, paired by name.

    With no prediction, score the people who labelled the same cases against each other.
    """
    if baseline and not predicted:
        raise UsageError("a baseline is compared with a prediction; name that too")
    truths = _read(truth, fps, unit, track)
    models = [
        _read(path, predicted_fps or fps, unit, track) for path in (predicted, baseline) if path
    ]
    sides = [[one for sets in side.values() for one in sets] for side in (truths, *models)]
    _share_names(sides)
    notes: list[str] = []
    pairs = _pair(truths, models[0], notes) if models else _among_people(truths)
    if not pairs:
        raise UsageError(
            f"no case of {predicted} is among those of {truth}"
            if models
            else f"no case in {truth} has two people's labels; give a prediction to score"
        )
    true_timelines, predictions = _timelines(pairs, notes)
    scoring = Scoring(_scores(true_timelines, predictions, protocol, background), notes=notes)
    if pairs.keys() - truths.keys() or all(a.annotator and b.annotator for a, b in pairs.values()):
        scoring.agreement = {n: agreement(true_timelines[n], predictions[n]) for n in pairs}
    if predicted and Path(predicted).is_dir():
        scored = {id(pair[0]) for pair in pairs.values()}
        scoring.unpredicted = [case for case, sets in truths.items() if id(sets[0]) not in scored]
    if len(models) > 1:
        others = _timelines(_pair(truths, models[1], notes), notes)[1]
        if lacking := sorted(predictions.keys() - others.keys()):
            raise InputError(f"{baseline}: the baseline lacks {', '.join(lacking)}")
        others = {name: others[name] for name in predictions}
        scoring.difference = compare_models(true_timelines, predictions, others, protocol=protocol)
    read_notes = (
        reworded(note, f"{one.path}: {note}")
        for side in sides
        for one in side
        for note in one.notes
    )
    notes += dict.fromkeys(read_notes)
    return scoring


def score_agreement(
    sets: Iterable[LabelSet], *, protocol: str = "strict", background: str | None = None
) -> Scoring:
    """Each pair of people who labelled one track of one case, the earlier as the truth."""
    pairs = {
        f"{first.case}: {first.annotator or 'unnamed'} / {second.annotator or 'unnamed'}": (
            _one_at_a_time(first.timeline, first.track),
            _one_at_a_time(second.timeline, second.track),
        )
        for first, second in combinations(sets, 2)
        if (first.case, first.track) == (second.case, second.track)
    }
    if not pairs:
        raise UsageError("no two people have labelled this", code="one_annotator")
    firsts, seconds = ({name: pair[side] for name, pair in pairs.items()} for side in (0, 1))
    agreements = {name: agreement(*pair) for name, pair in pairs.items()}
    return Scoring(_scores(firsts, seconds, protocol, background), agreements)


def _scores(
    truths: _Timelines, predictions: _Timelines, protocol: str, background: str | None
) -> PhaseScores:
    spellings = {name_key(label): label for one in truths.values() for label in one.labels}
    if background is not None and (background := spellings.get(name_key(background))) is None:
        raise UsageError(f"the background must be one of: {', '.join(spellings.values())}")
    return score_phases(truths, predictions, protocol=protocol, background=background)


def _read(path: PathLike, fps: float | None, unit: str | None, track: str) -> _ByCase:
    reading = read_all([path], fps=fps, unit=unit, name_phases=False)
    if reading.failures:
        raise InputError(reading.failures[0])
    by_case: _ByCase = {}
    for one in reading.annotations:
        if one.track == track_name(track):
            by_case.setdefault(bare_name(one.case or one.path.stem), []).append(one)
    if not by_case:
        tracks = ", ".join(dict.fromkeys(one.track for one in reading.annotations))
        raise UsageError(
            f"{path} has no {track} labels; its tracks are: {tracks}", code="no_such_track"
        )
    return by_case


def _share_names(sides: Sequence[list[Annotation]]) -> None:
    """Spell each label in one way, and give phase numbers the names that the other side uses."""
    everything = [one for side in sides for one in side]
    spellings = {name_key(phase): phase for phase in M2CAI_PHASES}
    for one in everything:
        for label in dict.fromkeys(entry.label for entry in one.entries):
            if (usual := spellings.setdefault(name_key(label), label)) != label:
                one.entries = [
                    e._replace(label=usual) if e.label == label else e for e in one.entries
                ]
    numbered = [one for one in everything if all(e.label.isdecimal() for e in one.entries)]
    names = {e.label for one in everything for e in one.entries if not e.label.isdecimal()}
    if not names:
        named = [replace(one, notes=[]) for one in everything]
        cholec80.name_phases(named)
        if all(one.notes for one in named):
            for one, its_copy in zip(everything, named, strict=True):
                one.entries = its_copy.entries
    elif names <= set(M2CAI_PHASES):
        phases = CHOLEC80_PHASES if names <= set(CHOLEC80_PHASES) else M2CAI_PHASES
        for one in numbered:
            for index, entry in enumerate(one.entries):
                if int(entry.label) >= len(phases):
                    cause = f"the phases are numbered 0 to {len(phases) - 1}, not {entry.label}"
                    raise mistake(one.path, entry.place, cause)
                one.entries[index] = entry._replace(label=phases[int(entry.label)])
    elif numbered and not any(
        e.label.isdecimal() for one in everything if one not in numbered for e in one.entries
    ):
        raise InputError(
            f"{numbered[0].path}: its phases are numbers, but those of other files are names that "
            f"no benchmark numbers ({', '.join(sorted(names - set(M2CAI_PHASES))[:3])})"
        )


def _pair(truths: _ByCase, predictions: _ByCase, notes: list[str]) -> _Pairs:
    pairing = Pairing(truths)
    by_case: _ByCase = {}
    for name, sets in predictions.items():
        try:
            case = (
                next(iter(truths))
                if len(truths) == len(predictions) == 1
                else pairing.of_name(name)
            )
        except UnpairedError:
            notes.append(f"{sets[0].path}: there is no truth for {name}; not scored")
        else:
            by_case.setdefault(case, []).extend(sets)
    pairs = {}
    for case, sets in by_case.items():
        if len(sets) == len(truths[case]) == 1:
            pairs[case] = (truths[case][0], sets[0])
        else:
            pairs |= _named(
                case, (pair for pair in product(truths[case], sets) if not _same(*pair))
            )
    return pairs


def _among_people(truths: _ByCase) -> _Pairs:
    by_case = (_named(case, combinations(sets, 2)) for case, sets in truths.items())
    return {name: pair for pairs in by_case for name, pair in pairs.items()}


def _named(case: str, pairs: Iterable[tuple[Annotation, Annotation]]) -> _Pairs:
    def who(one: Annotation, other: Annotation) -> str:
        return one.annotator if one.annotator not in ("", other.annotator) else str(one.path)

    return {f"{case}: {who(a, b)} / {who(b, a)}": (a, b) for a, b in pairs}


def _same(first: Annotation, second: Annotation) -> bool:
    return first.annotator == second.annotator and first.path.samefile(second.path)


def _timelines(pairs: _Pairs, notes: list[str]) -> tuple[_Timelines, _Timelines]:
    truths, predictions = {}, {}
    for name, (truth, predicted) in pairs.items():
        _check_rates(truth, predicted)
        end_s = max(truth.end_s, predicted.end_s)
        if predicted.end_s < truth.end_s - slack_s(end_s) - truth.row_s and not _is_open(predicted):
            ends_at = format_time(predicted.end_s)
            notes.append(f"{predicted.path}: ends at {ends_at}; the rest counts as wrong")
        if _is_open(truth) and _is_open(predicted):
            notes.append(f"{name}: neither file gives an end; scored up to {format_time(end_s)}")
        truths[name], predictions[name] = (_timeline(one, end_s) for one in (truth, predicted))
    return truths, predictions


def _timeline(one: Annotation, end_s: float) -> Timeline:
    entries = [e._replace(end_s=end_s) if e.end_s == OPEN_END else e for e in one.entries]
    kept = [
        new
        for new, old in zip(entries, one.entries, strict=True)
        if new == old or new.start_s < end_s
    ]
    return _one_at_a_time(to_tracks(replace(one, entries=kept))[one.track], one.track)


def _is_open(one: Annotation) -> bool:
    return any(entry.end_s == OPEN_END for entry in one.entries)


def _check_rates(truth: Annotation, predicted: Annotation) -> None:
    """A file with a row for each frame should not be far shorter than the other."""
    shorter, longer = sorted((truth, predicted), key=lambda one: one.end_s)
    should_match = shorter.row_s and (longer.row_s or shorter is predicted)
    if should_match and longer.end_s > _MOST_LENGTH_RATIO * shorter.end_s + 2 * longer.row_s:
        counted = f" at {shorter.fps:g} fps" if shorter.fps else ""
        raise InputError(
            f"{shorter.path}:{counted} it ends at {format_time(shorter.end_s)}, but {longer.path} "
            f"ends at {format_time(longer.end_s)}; their frames may be counted at different rates",
            code="lengths_differ",
        )


def _one_at_a_time(timeline: Timeline, track: str) -> Timeline:
    if any(later.start_s < earlier.end_s for earlier, later in pairwise(timeline)):
        raise UsageError(f"the {track} labels overlap, and these scores need one label at a time")
    return timeline
