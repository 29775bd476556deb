"""Clips that are safe to show, and pieces of video for a browser to play."""

from collections.abc import Iterable
from dataclasses import replace
from functools import lru_cache, partial
from pathlib import Path
from typing import TYPE_CHECKING

from trocar.clock import parse_time
from trocar.errors import InputError, UsageError, reworded
from trocar.labels.names import name_key
from trocar.library.arguments import PathLike, one_or_many
from trocar.library.clips.kept_open import OpenedRecordings, PausedConversions
from trocar.library.clips.summary import summary_of
from trocar.library.intake.reading_again import up_to_date
from trocar.library.mentions import NOTE, Mention
from trocar.library.phases import phases
from trocar.library.privacy.burnt_in_text import CaseText
from trocar.library.privacy.case_boxes import survey_case
from trocar.library.privacy.hiding import span_of
from trocar.library.recordings import missing_recording
from trocar.progress import Progress, silent
from trocar.store import Case, Source, Store, collections
from trocar.timeline import Span

if TYPE_CHECKING:
    from trocar.library.clips.exporting import Clip
    from trocar.video.cutting import Excerpt

PIECE_TYPE = 'video/mp4; codecs="avc1.42C028"'
LONGEST_PIECE_S = 30
MOST_MOMENTS = collections.MAX_MOMENTS

Time = float | str | None


def clip(
    store: Store,
    case: str | Case,
    *,
    start: Time = None,
    end: Time = None,
    phase: str | Iterable[str] | None = None,
    output: PathLike = ".",
    captions: bool = False,
    summary: Time = None,
    progress: Progress = silent,
) -> "Clip":
    """Export a span, every stretch of some phases within it, or by default the whole case.

    `output` is an MP4 file, or a folder in which to make one with a neutral name. `captions` and
    `summary` are as for `reel`.
    """
    span = span_of(store.cases[case], start, end)
    spans = [span] if phase is None else _stretches_of(store, case, phase, within=span)
    moments = [(case, span.start_s, span.end_s) for span in spans]
    return reel(
        store, moments, output=output, captions=captions, summary=summary, progress=progress
    )


def reel(
    store: Store,
    moments: Iterable[Mention | tuple[str | Case, Time, Time]],
    *,
    output: PathLike = ".",
    captions: bool = False,
    summary: Time = None,
    progress: Progress = silent,
) -> "Clip":
    """Export moments, each a hit of `find` or a case, a start and an end, one after the other.

    `captions` writes a hit's label on its pictures, and the phase on any others. `summary` is a
    length to shorten the reel to, by excerpts from every phase.
    """
    from trocar.library.clips.captions import Captions
    from trocar.library.clips.exporting import choose_file, export
    from trocar.library.clips.pauses import without_long_pauses
    from trocar.library.privacy.masking import cleared

    listed = list(moments)
    if not 0 < len(listed) <= MOST_MOMENTS:
        raise UsageError(f"a reel holds from 1 to {MOST_MOMENTS} moments, not {len(listed)}")
    file = choose_file(Path(output))
    if file.exists() and store.cases.holding(Source.read(file).fingerprint):
        raise UsageError(f"{file} is a recording of this library; choose another name")
    spans = [_labelled_span(store, moment) for moment in listed]
    spans, notes = up_to_date(store, spans, progress=progress)
    for case in {case.id: case for case, _ in spans}.values():  # refused now, not an hour in
        if missing := missing_recording(store.cases.sources(case)):
            raise InputError(reworded(missing, f"{case.name}: {missing}"))
        if not cleared(store, case).is_endoscopic:
            notes.append(
                f"{case.name} is marked as not endoscopic, so out-of-body views were not looked for"
            )
        if file == Path(output) and case.name.casefold() in file.stem.casefold():
            notes.append(f"the file's name gives away that of the case {case.name}")
    if summary is not None:
        spans = summary_of(store, spans, length_s=parse_time(summary))
    recording_of = store.cached(OpenedRecordings).recording
    spans, pauses = without_long_pauses(spans, recording_of)
    for case, span in spans:  # the excerpts would do it, but with no word of their progress
        text = CaseText(store, case, recording=partial(recording_of, case))
        survey_case(store, case, text, progress=progress)
        text.look_closely(span.start_s, span.end_s, progress=progress)
    captioner = Captions(store)
    clip = export(
        spans,
        file,
        excerpt_of=partial(_excerpt, store, safe=True),
        caption_at=captioner.at if captions else None,
        progress=progress,
    )
    notes += captioner.notes
    return replace(clip, notes=(*notes, *pauses, *clip.notes))


def clip_collection(
    store: Store,
    collection: str | int,
    *,
    output: PathLike = ".",
    captions: bool = False,
    summary: Time = None,
    progress: Progress = silent,
) -> "Clip":
    """Export a collection, given by name or id, as a reel."""
    names = {case.id: case.name for case in store.cases}
    moments = [
        (names[moment.case_id], moment.start_s, moment.end_s)
        for moment in collections.get(store, collection).moments
    ]
    return reel(
        store, moments, output=output, captions=captions, summary=summary, progress=progress
    )


def piece(
    store: Store, case: str | Case, start_s: float, end_s: float, *, safe: bool = True
) -> bytes:
    """Silent video of `PIECE_TYPE`, which Media Source Extensions append at its true time.

    A `safe` piece hides all that an export would.
    """
    from trocar.video.cutting_mp4 import Conversion

    found = store.cases[case]
    span = span_of(found, start_s, end_s)
    if span.duration_s > LONGEST_PIECE_S:
        raise UsageError(f"a piece lasts {LONGEST_PIECE_S} s at most, not {span.duration_s:g}")
    # What is hidden may have changed with any change to the catalogue.
    kind = found.id, safe, store.catalogue.revision if safe else None
    paused = store.cached(PausedConversions)
    conversion = paused.take(kind, span.start_s) or Conversion(
        _excerpt(store, found, Span(span.start_s, found.duration_s), safe=safe)
    )
    try:
        piece = conversion.piece(span.end_s)
    except BaseException:
        conversion.close()
        raise
    paused.keep(kind, conversion, is_finished=span.end_s >= found.duration_s)
    return piece


def playable_file(store: Store, case: str | Case) -> Path | None:
    """The case's recording, if a browser plays it as it is. For its owner alone."""
    found = store.cases[case]
    sources = store.cases.sources(found)
    if len(sources) != 1 or found.damage or missing_recording(sources):
        return None
    if not found.reading_of(0).is_plain:  # browsers differ in what they make of it
        return None
    return sources[0].path if _plays_as_it_is(sources[0]) else None


def _excerpt(store: Store, case: Case, span: Span, *, safe: bool) -> "Excerpt":
    from trocar.library.privacy.masking import censor_of
    from trocar.video import PictureArea
    from trocar.video.cutting import Excerpt

    recording = store.cached(OpenedRecordings).recording(case)
    return Excerpt(
        recording=recording,
        area=PictureArea(**case.picture_area),
        start_s=span.start_s,
        end_s=span.end_s,
        censor=censor_of(store, case, video=recording) if safe else None,
    )


def _labelled_span(
    store: Store, moment: Mention | tuple[str | Case, Time, Time]
) -> tuple[Case, Span]:
    """A note's text is never its label, since it may say anything."""
    case, start, end = moment[:3]
    label = moment.label if isinstance(moment, Mention) and moment.track != NOTE else ""
    found = store.cases[case]
    return found, replace(span_of(found, start, end), label=label)


def _stretches_of(
    store: Store, case: str | Case, wanted: Iterable[str], *, within: Span
) -> list[Span]:
    case, wanted = store.cases[case].name, one_or_many(wanted)
    timeline = phases(store, case).within(within.start_s, within.end_s).joined()
    keys = set(map(name_key, wanted))
    if spans := [span for span in timeline if name_key(span.label) in keys]:
        return spans
    listed = ", ".join(timeline.labels) or "none"
    raise UsageError(
        f"{case} has no phase {' or '.join(map(repr, wanted))} there; it has: {listed}"
    )


@lru_cache(maxsize=256)  # a browser asks for many ranges, and a long file is slow to open
def _plays_as_it_is(source: Source) -> bool:
    from trocar.video.cutting_mp4 import plays_as_it_is

    return plays_as_it_is(source.path)
