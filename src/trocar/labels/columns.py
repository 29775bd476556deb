"""What the headings of a person's table mean."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass

from trocar.timeline import PHASE_TRACK

# Within a role, an earlier heading wins over a later one.
_HEADINGS = {
    "case": "case,case name,case id,video,video name,video id,video file,recording,file,file name,"
    "filename,videoid,caseid,media file,operation,trial,id",
    "label": "label,label name,phase,phase name,phase label,surgical phase,step,step name,gesture,"
    "action,event,class,activity,stage,behavior,behaviour,tool,instrument,chapter,annotation,"
    "category,title,tools,tool name,instruments,instrument name,events,event name,event type,name,"
    "phases,steps,labels,task,marker name,segment name",
    # These hold the labels for want of others.
    "remark": "comment,description,text,note,notes,value,tag,default,comments,remarks",
    "start": "start,begin,from,onset,in,starts,beginning,time,timestamp,timecode,",
    "end": "end,stop,to,until,offset,out,ends,finish",
    "duration": "duration,length",
    "fps": "fps,frame rate,framerate,fps frame s",
    "track": "track,tier",
    "annotator": "annotator,rater,coder,labeller,labeler,labelled by,labeled by",
    "source": "source",
    "confidence": "confidence",
}
# The kinds of label that have a track of their own, from coarse to fine.
TRACKS = {
    "stage": "stages",
    "phase": PHASE_TRACK,
    "step": "steps",
    "task": "tasks",
    "activity": "activities",
    "action": "actions",
    "gesture": "gestures",
    "event": "events",
    "tool": "tools",
    "instrument": "tools",
}
NEVER_PHASES = ("events", "tools")
_UNIT_WORDS = {
    "m:ss": r"m{1,2}[:_ .,]?ss",
    "h:mm": r"h{1,2}[:_ ]?mm",
    "ms": r"(?<!ss\.)(?:ms|msec|millis|milliseconds?)",
    "min": r"mins?|minutes?",
    "frames": r"frames?(?: ?(?:no|nr|num|number|index|idx|id))?",
    "s": r"ss\.ms(?:ec)?|s|secs?|seconds?",
}
_FULL_CLOCK = re.compile(r"\[?h{1,2}[: ]?\]?mm?[: ]?ss(?:[.,:;]\w+)?")
_FILLERS = (
    *("time", "timestamp", "timecode", "tc", "at", "t", "of", "int", "float"),
    *("phase", "step", "segment", "label"),
)
_AFFIXES = re.compile(r"^(?:int|str) |(?: ?\d++| (?:id|idx|name|code|label|type|path|gt))+$")
_EDGES = {
    "start": ("start", "begin", "onset", "first", "initial"),
    "end": ("end", "stop", "offset", "finish", "last", "final"),
}
_NO_TIMES = {"date", "comment", "x", "y", "name", "diagnosis", "score"}
TIME_ROLES = ("start", "end", "duration")
_MOST_LETTERS = 80  # of a heading
_COMPOUND = 50  # added to the rank of a heading that is known only in part


@dataclass(frozen=True, slots=True)
class Column:
    index: int
    heading: str
    unit: str | None


def column_at(index: int, heading: str) -> Column:
    return Column(index, heading, _without_unit(heading)[1])


def find_columns(header: list[str]) -> dict[str, list[Column]]:
    """By role, the column that fits it best; several where they fit it equally."""
    ranked: dict[str, dict[float, list[Column]]] = {}
    edges = {
        at: role for pair in paired_edges(header) for at, role in zip(pair, _EDGES, strict=True)
    }
    for index, heading in enumerate(header):
        column, ranks = column_at(index, heading), dict(_ranks(heading))
        if index in edges:
            ranks.setdefault(edges[index], 6.5)  # before a plain `time`
        for role, rank in ranks.items():
            # Frames need a rate, so a time given in both ways is taken from the other.
            rank += 100 * (column.unit == "frames" and role in TIME_ROLES)
            ranked.setdefault(role, {}).setdefault(rank, []).append(column)
    return {role: by_rank[min(by_rank)] for role, by_rank in ranked.items()}


def track_of(heading: str) -> str | None:
    """The track of the kind of label that a heading names: `steps` for "Step ID"."""
    noun = _AFFIXES.sub("", plain_words(heading)).rpartition(" ")[2]
    return TRACKS.get(noun.removesuffix("s"))


def tracks_by_name(names: Iterable[str]) -> dict[str, str]:
    """For a file's tiers: the one called phase, or else the first that may be, holds the phases."""
    kinds = {name: track_of(name) for name in names}
    possible = [name for name, kind in kinds.items() if kind not in NEVER_PHASES]
    phases = sorted(possible, key=lambda name: kinds[name] != PHASE_TRACK)[:1]
    usual = list(kinds.values())
    return {
        name: PHASE_TRACK if name in phases else kind if kind and usual.count(kind) == 1 else name
        for name, kind in kinds.items()
    }


def plain_words(heading: str) -> str:
    return " ".join(re.findall(r"[^\W_]+", _spaced(heading)))


def _ranks(heading: str) -> Iterator[tuple[str, float]]:
    plain, (timed, unit) = plain_words(heading), _without_unit(heading)
    if plain.startswith("time offset") and unit:  # of a whole observation, and no label's end
        yield "shift", 0
        return
    bare = _AFFIXES.sub("", plain)
    noun = bare.rpartition(" ")[2]
    for role, listed in _HEADINGS.items():
        words, headings = timed if role in TIME_ROLES else plain, listed.split(",")
        if words in headings and (words or unit):
            yield role, headings.index(words)
        elif role in ("case", "label") and bare in headings and bare != "id":
            yield role, _COMPOUND + headings.index(bare) - plain.endswith("name") / 2
        elif role == "label" and noun in (*TRACKS, "label") and not unit:
            yield role, 2 * _COMPOUND + headings.index(noun)


def paired_edges(header: list[str]) -> list[tuple[int, int]]:
    """Columns such as `clip_start` and `clip_end`, whose headings differ in that word alone."""
    by_rest: dict[str, dict[str, int]] = {}
    for index, heading in enumerate(header):
        words = plain_words(heading).split()
        for role, edges in _EDGES.items():
            rest = [word for word in words if word not in edges]
            if len(rest) == len(words) - 1 and not _NO_TIMES & set(rest):
                by_rest.setdefault(" ".join(rest), {})[role] = index
    return [(pair["start"], pair["end"]) for pair in by_rest.values() if len(pair) == 2]


def subject_of(heading: str) -> str:
    """What starts in a column: `Clipping` for "Clipping start time (s)"."""
    words = re.findall(r"[^\s_]+", re.sub(r"[(\[].*|(?<=[a-z])(?=[A-Z][a-z])", " ", heading))
    others = (*_EDGES["start"], "time", "timestamp", "of")
    return " ".join(w for w in words if w.lower() not in others and not _without_unit(w)[1])


def _spaced(heading: str) -> str:
    return (
        re.sub(r"(?<=[a-z])(?=[A-Z][a-z]|ID)", " ", heading[:_MOST_LETTERS])
        .casefold()
        .replace("_", " ")
    )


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
