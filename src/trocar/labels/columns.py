"""What the headings of a person's table mean."""

import re
from dataclasses import dataclass

# Within a role, an earlier heading wins over a later one.
_HEADINGS = {
    "case": "case,case name,case id,video,video name,video id,video file,recording,file,file name,"
    "filename,videoid,caseid,operation,trial,id",
    "label": "label,label name,phase,phase name,phase label,surgical phase,step,step name,gesture,"
    "action,event,class,activity,stage,tool,instrument,chapter,annotation,category,title,"
    "tools,tool name,instruments,instrument name,events,event name,event type,name",
    "start": "start,begin,from,onset,in,starts,beginning,time,timestamp,timecode,",
    "end": "end,stop,to,until,offset,out,ends,finish",
    "duration": "duration,length",
    "track": "track,tier",
    "annotator": "annotator,rater,coder,labeller,labeler,labelled by,labeled by",
    "source": "source",
    "confidence": "confidence",
}
_UNIT_WORDS = {
    "m:ss": r"m{1,2}[:_ .,]?ss",
    "h:mm": r"h{1,2}[:_ ]?mm",
    "ms": r"ms|msec|millis|milliseconds?",
    "min": r"mins?|minutes?",
    "frames": r"frames?(?: (?:no|nr|number|index|idx|id))?",
    "s": r"s|secs?|seconds?",
}
_FULL_CLOCK = re.compile(r"\[?h{1,2}[: ]?\]?mm?[: ]?ss(?:[.,]\w+)?")
_FILLERS = ("time", "timestamp", "timecode", "at", "t", "of", "phase", "step", "segment", "label")
_TIME_ROLES = ("start", "end", "duration")


@dataclass(frozen=True, slots=True)
class Column:
    index: int
    heading: str
    unit: str | None


def find_columns(header: list[str]) -> dict[str, list[Column]]:
    """By role, the column that fits it best; several where they fit it equally."""
    ranked: dict[str, dict[int, list[Column]]] = {}
    for index, heading in enumerate(header):
        plain = " ".join(re.findall(r"[^\W_]+", _spaced(heading)))
        timed, unit = _without_unit(heading)
        for role, listed in _HEADINGS.items():
            words, headings = timed if role in _TIME_ROLES else plain, listed.split(",")
            if words in headings and (words or unit):
                # Frames need a rate, so a time given in both ways is taken from the other.
                rank = headings.index(words) + 100 * (unit == "frames" and role in _TIME_ROLES)
                column = Column(index, heading, unit)
                ranked.setdefault(role, {}).setdefault(rank, []).append(column)
    return {role: by_rank[min(by_rank)] for role, by_rank in ranked.items()}


def _spaced(heading: str) -> str:
    return re.sub(r"(?<=[a-z])(?=[A-Z][a-z]|ID)", " ", heading).casefold().replace("_", " ")


def _without_unit(heading: str) -> tuple[str, str | None]:
    text, unit = _FULL_CLOCK.sub("", _spaced(heading)), None
    for name, pattern in _UNIT_WORDS.items():
        text, found = re.subn(rf"(?:\bin )?\b(?:{pattern})\b", "", text)
        unit = unit or (name if found else None)
    words = re.findall(r"[^\W_]+", text)
    if len(words) > 1:
        words = [w for w in words if w not in _FILLERS] or words[-1:]
    joined = " ".join(words)
    return joined.removesuffix("time") or joined, unit
