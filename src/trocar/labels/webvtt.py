"""WebVTT chapters, and SubRip's cues, which have the same form.

What a cue has no place for travels in a NOTE and in the cue's identifier.
"""

import html
import json
import re
from pathlib import Path

from trocar.clock import parse_time
from trocar.labels.annotation import Annotation, Entry, LabelSet, at, mistake

NOTE = "NOTE trocar "
_TIMES = re.compile(r"(\S+?)\s*-->\s*(\S+).*")
_SUBRIP = re.compile(r"\s*\d+ *\n[\d:.,]+ *-->")
_COMMENT = re.compile(r"NOTE(?:\s|$)")
_MODELS_CUE = re.compile(r"\d+ model(?: (\S+))?")
_TAG = re.compile(r"</?(?:[biuv]|c|font|lang|ruby|rt|\d[\d:.]*)(?:[ .][^<>]*)?>|\{\\an\d\}")


def recognises(text: str) -> bool:
    return text.lstrip().startswith("WEBVTT") or bool(_SUBRIP.match(text))


def read(path: Path, text: str) -> list[Annotation]:
    annotation = Annotation(
        path=path, format="SubRip" if _SUBRIP.match(text) else "WebVTT", entries=[]
    )
    for block in _blocks(text):
        first_row, opening = block[0]
        timed = [index for index, (_, line) in enumerate(block) if "-->" in line]
        if opening.startswith(NOTE + "{"):
            with at(path, f"row {first_row}"):
                about = json.loads(opening.removeprefix(NOTE))
                annotation.case, annotation.track, annotation.annotator = (
                    about[key].strip() for key in ("case", "track", "annotator")
                )
        elif not timed and not opening.startswith(("WEBVTT", "NOTE", "STYLE", "REGION")):
            raise mistake(path, f"row {first_row}", "this cue has no `start --> end` line")
        elif not _COMMENT.match(opening):
            for index, stop in zip(timed, [*timed[1:], len(block)], strict=False):
                annotation.entries.append(_cue(path, opening, block[index:stop]))
    return [annotation]


def write(labels: LabelSet) -> str:
    about = {"case": labels.case, "track": labels.track, "annotator": labels.annotator}
    blocks = ["WEBVTT", NOTE + json.dumps(about).replace(">", "\\u003e")]
    for number, span in enumerate(labels.timeline, start=1):
        identifier = [number, "model", span.confidence] if span.source == "model" else [number]
        blocks.append(
            " ".join(str(part) for part in identifier if part is not None)
            + f"\n{_stamp(span.start_s)} --> {_stamp(span.end_s)}"
            + f"\n{html.escape(span.label, quote=False)}"
        )
    return "\n\n".join(blocks) + "\n"


def _blocks(text: str) -> list[list[tuple[int, str]]]:
    blocks: list[list[tuple[int, str]]] = [[]]
    for number, line in enumerate(text.split("\n"), start=1):
        if line.strip():
            blocks[-1].append((number, line.strip()))
        else:
            blocks.append([])
    return [block for block in blocks if block]


def _cue(path: Path, identifier: str, lines: list[tuple[int, str]]) -> Entry:
    place = f"row {lines[0][0]}"
    if not (times := _TIMES.fullmatch(lines[0][1])):
        raise mistake(path, place, f"{lines[0][1]!r} is not `start --> end`")
    with at(path, place):
        label = html.unescape(_TAG.sub("", " ".join(line for _, line in lines[1:])))
        entry = Entry(place, parse_time(times[1]), parse_time(times[2]), label)
        if model := _MODELS_CUE.fullmatch(identifier):
            return entry._replace(source="model", confidence=float(model[1]) if model[1] else None)
        return entry


def _stamp(time_s: float) -> str:
    minutes, milliseconds = divmod(round(time_s * 1000), 60_000)
    return f"{minutes // 60:02}:{minutes % 60:02}:{milliseconds / 1000:06.3f}"
