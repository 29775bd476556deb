"""The route that finds stretches and notes by name."""

from dataclasses import dataclass
from typing import Annotated

from fastapi import APIRouter, Query

from trocar.store.collections import MAX_MOMENTS
from trocar.web.dependencies import Anyone, Filter
from trocar.web.schemas import MomentOut

for_anyone = APIRouter(prefix="/api")


@dataclass(frozen=True, slots=True, kw_only=True)
class MentionOut(MomentOut):
    label: str
    source: str
    track: str
    confidence: float | None


@dataclass(frozen=True, slots=True)
class MentionPage:
    hits: list[MentionOut]
    total: int
    notes: list[str]  # such as that some cases were never judged for the label


@for_anyone.get("/find")
def find(
    anyone: Anyone,
    wanted: Filter,
    name: Annotated[str, Query(max_length=200, description="A name, or part of one.")],
    offset: Annotated[int, Query(ge=0)] = 0,
    limit: Annotated[int, Query(ge=0, le=MAX_MOMENTS)] = MAX_MOMENTS,
) -> MentionPage:
    """Every stretch of a phase, tool or tag, and every note, that has a name."""
    cases, notes = anyone.view.cases(), list[str]()
    found = anyone.view.find(name, cases, wanted, on_note=notes.append)
    hits = [
        MentionOut.of(
            cases.by_real_name[hit.case],
            hit.start_s,
            hit.end_s,
            label=hit.label,
            source=hit.source,
            track=hit.track,
            confidence=hit.confidence,
        )
        for hit in found[offset : offset + limit]
    ]
    return MentionPage(hits, len(found), notes)
