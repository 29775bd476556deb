"""What an audience asks and is answered. A case's `id` is its alias, for everybody."""

from dataclasses import dataclass, field
from typing import Literal

from trocar.cohort import Spread, Standing
from trocar.library.annotation.reviewing import Labelling


@dataclass(frozen=True, slots=True)
class Stretch:
    start_s: float
    end_s: float


@dataclass(frozen=True, slots=True)
class ShownSpan(Stretch):
    label: str
    confidence: float | None
    source: str  # person or model
    is_accepted: bool  # the model's, and kept by a person
    is_open: bool = False  # a person marked its beginning, and nobody yet its end


@dataclass(frozen=True, slots=True)
class Track:
    name: str
    spans: list[ShownSpan]
    is_editable: bool


@dataclass(frozen=True, slots=True)
class Phase:
    label: str
    colour: str


@dataclass(frozen=True, slots=True)
class FieldChoices:
    name: str
    values: list[str]  # none if there are too many, or all cases have the same


@dataclass(frozen=True, slots=True, kw_only=True)
class Overview:
    role: Literal["owner", "viewer"]
    case_count: int
    rate_hz: float
    is_drawn: bool
    phases: list[Phase]
    suggested_phases: list[str]
    fields: list[FieldChoices]
    doubtful_below: float


@dataclass(frozen=True, slots=True, kw_only=True)
class CaseFilter:
    text: str = ""  # words that the name and fields must hold
    fields: list[str] = field(default_factory=list)  # each `name=value`
    labelling: Labelling | None = None


@dataclass(frozen=True, slots=True, kw_only=True)
class CaseSummary:
    id: str
    case: str  # its name; for a viewer, the alias again
    duration_s: float
    aspect: float  # of its pictures, which are stored square
    fields: dict[str, str]
    phases: list[ShownSpan]
    labelling: Labelling
    is_withheld: bool


@dataclass(frozen=True, slots=True)
class CasePage:
    cases: list[CaseSummary]
    total: int


@dataclass(frozen=True, slots=True, kw_only=True)
class ShownNote:
    id: int
    case_id: str
    case: str
    aspect: float
    time_s: float
    text: str
    shared: bool


@dataclass(frozen=True, slots=True)
class NotePage:
    notes: list[ShownNote]
    total: int


@dataclass(frozen=True, slots=True, kw_only=True)
class RecordingFacts:
    paths: list[str]
    codec: str
    width: int
    height: int
    frame_rate: float
    damage: list[str]


@dataclass(frozen=True, slots=True, kw_only=True)
class CaseDetail(CaseSummary):
    tracks: list[Track]
    doubts: list[Stretch]
    notes: list[ShownNote]
    is_endoscopic: bool
    # The rest is for the owner alone.
    recording: RecordingFacts | None = None
    shown: list[Stretch] = field(default_factory=list)  # what a person said is inside
    version: str = ""
    can_undo: bool = False
    can_redo: bool = False
    can_undo_import: bool = False


@dataclass(frozen=True, slots=True, kw_only=True)
class Playback:
    has_original: bool  # the recording itself may be played
    frame_rate: float
    piece_type: str
    piece_s: float  # the last one takes what is left
    piece_count: int
    is_ready: bool  # if not, pieces wait until the case has been looked at for text


@dataclass(frozen=True, slots=True, kw_only=True)
class Moment:
    case_id: str
    start_s: float
    end_s: float


@dataclass(frozen=True, slots=True, kw_only=True)
class ShownMoment(Moment):
    case: str
    aspect: float
    duration_s: float  # of the case
    phase: str | None


@dataclass(frozen=True, slots=True, kw_only=True)
class SearchOptions:
    top: int = 24
    fields: list[str] = field(default_factory=list)  # each `name=value`
    phases: list[str] = field(default_factory=list)
    same_case: bool = False
    per_case: int | None = None
    right: list[Moment] = field(default_factory=list)
    wrong: list[Moment] = field(default_factory=list)


@dataclass(frozen=True, slots=True, kw_only=True)
class ShownHit(ShownMoment):
    score: float
    same_footage: bool


@dataclass(frozen=True, slots=True)
class Found:
    hits: list[ShownHit]
    query: ShownMoment | None  # None for a file


@dataclass(frozen=True, slots=True, kw_only=True)
class CollectedMoment(ShownMoment):
    id: int


@dataclass(frozen=True, slots=True)
class ShownCollection:
    id: int
    name: str
    shared: bool
    moments: list[CollectedMoment]


@dataclass(frozen=True, slots=True, kw_only=True)
class ShownFinding:
    case_id: str
    case: str
    text: str
    model_share: float


@dataclass(frozen=True, slots=True, kw_only=True)
class Comparison:
    length: Spread | None = None  # None with no cases
    phases: list[Spread] = field(default_factory=list)
    cases: list[CaseSummary] = field(default_factory=list)  # the longest
    findings: list[ShownFinding] = field(default_factory=list)
    finding_count: int = 0
    notes: list[str] = field(default_factory=list)
    chosen: CaseSummary | None = None
    standing: Standing | None = None
