"""The schemas that several topics share. A case's `id` is its alias, for every role.

Each answer is built from named fields, so nothing reaches a viewer by being added elsewhere.
"""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any, Self

from fastapi import Response
from pydantic import BaseModel

from trocar.access.view import Moment
from trocar.access.visible import VisibleCase
from trocar.library.annotation.reviewing import LabelStatus
from trocar.store.notes import Note
from trocar.timeline import Timeline


class Body(BaseModel, allow_inf_nan=False, extra="forbid", str_min_length=0):
    # Any limit on texts makes pydantic refuse half a character, such as JSON's "\ud800".
    pass


class Endoscopic(Body):
    is_endoscopic: bool


@dataclass(frozen=True, slots=True)
class Stretch:
    start_s: float
    end_s: float


@dataclass(frozen=True, slots=True)
class SpanOut(Stretch):
    label: str
    confidence: float | None
    source: str  # person or model
    is_accepted: bool  # the model's, and kept by a person
    is_open: bool = False  # a person marked its beginning, and nobody yet its end


def spans_out(timeline: Timeline, *, saved: Iterable[object] = ()) -> list[SpanOut]:
    saved = set(saved)
    return [
        SpanOut(
            span.start_s,
            span.end_s,
            span.label,
            span.confidence,
            span.source,
            is_accepted=span.source == "model" and span in saved,
        )
        for span in timeline
    ]


@dataclass(frozen=True, slots=True, kw_only=True)
class CaseSummary:
    id: str
    case: str  # its name; for a viewer, the alias again
    duration_s: float
    aspect: float  # of its pictures, which are stored square
    fields: dict[str, str]
    phases: list[SpanOut]
    labelling: LabelStatus
    is_withheld: bool
    procedure: str | None
    is_procedure_guessed: bool

    @classmethod
    def of(cls, case: VisibleCase, phases: list[SpanOut] | None = None, **more: Any) -> Self:
        procedure = case.timed.procedure
        return cls(
            id=case.timed.alias,
            case=case.name,
            duration_s=case.timed.case.duration_s,
            aspect=case.aspect,
            fields=dict(case.fields),
            phases=phases or spans_out(case.timed.timeline, saved=case.timed.labelled),
            labelling=case.labelling,
            is_withheld=case.is_withheld,
            procedure=procedure.name if procedure else None,
            is_procedure_guessed=bool(procedure and procedure.is_guess),
            **more,
        )


@dataclass(frozen=True, slots=True, kw_only=True)
class MomentOut(Moment):
    case: str
    aspect: float
    duration_s: float  # of the case
    phase: str | None

    @classmethod
    def of(cls, case: VisibleCase, start_s: float, end_s: float, **more: Any) -> Self:
        return cls(
            case_id=case.timed.alias,
            case=case.name,
            start_s=start_s,
            end_s=end_s,
            aspect=case.aspect,
            duration_s=case.timed.case.duration_s,
            phase=case.timed.timeline.label_at((start_s + end_s) / 2),
            **more,
        )


@dataclass(frozen=True, slots=True)
class NoteOut:
    id: int
    case_id: str
    case: str
    aspect: float
    time_s: float
    text: str
    shared: bool
    author: str  # this and `saved_at` are empty for viewers, and for a note from before authors
    saved_at: str

    @classmethod
    def of(cls, case: VisibleCase, note: Note) -> Self:
        alias = case.timed.alias
        by = (note.author, note.saved_at) if case.is_identified else ("", "")
        return cls(note.id, alias, case.name, case.aspect, note.time_s, note.text, note.shared, *by)


def download(content: bytes, *, name: str) -> Response:
    headers = {"Content-Disposition": f'attachment; filename="{name}"'}
    ending = name.rpartition(".")[2]
    media_type = f"text/{ending}" if ending in ("csv", "html") else "application/octet-stream"
    return Response(content, headers=headers, media_type=media_type)
