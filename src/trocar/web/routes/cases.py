"""Routes for cases: the list, one case, its fields, its removal, and the review queue."""

from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass, field
from typing import Annotated, Any

from fastapi import APIRouter, Body, Query

from trocar.access.view import LibraryView, OpenCase
from trocar.access.visible import sort_key
from trocar.library.annotation.edits import MARK_WIDTH_S
from trocar.library.annotation.history import Authored
from trocar.library.privacy.hiding import OUTSIDE_TRACK
from trocar.store import Case
from trocar.store.cases import printable
from trocar.timeline import PHASE_TRACK
from trocar.web.dependencies import Anyone, Filter, Owner, PathCase
from trocar.web.schemas import CaseSummary, Endoscopic, NoteOut, SpanOut, Stretch, spans_out

_MOST_FIELDS = 100
_MOST_QUEUED = 50

for_anyone, for_editors = APIRouter(prefix="/api"), APIRouter(prefix="/api")
for_admins = APIRouter(prefix="/api")


@dataclass(frozen=True, slots=True)
class CasePage:
    cases: list[CaseSummary]
    total: int


@dataclass(frozen=True, slots=True)
class Track:
    name: str
    spans: list[SpanOut]
    is_editable: bool
    # Where labels may overlap: those that were looked for, and where a person said one is absent.
    labels: list[str] | None = None
    absent: list[SpanOut] = field(default_factory=list)


@dataclass(frozen=True, slots=True)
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
    notes: list[NoteOut]
    is_endoscopic: bool
    # The rest is for the owner alone.
    recording: RecordingFacts | None = None
    shown: list[Stretch] = field(default_factory=list)  # what a person said is inside
    version: str = ""
    can_undo: bool = False
    can_redo: bool = False
    can_undo_import: bool = False
    is_drafting: bool = False
    last_edited_version: str | None = None
    authors: Sequence[Authored] = ()
    field_authors: Mapping[str, str] = field(default_factory=dict)


@dataclass(frozen=True, slots=True)
class QueuedCase:
    case: CaseSummary
    reason: str
    look_at_s: float


@dataclass(frozen=True, slots=True)
class ReviewQueue:
    cases: list[QueuedCase]  # the neediest
    total: int
    labelled: int  # how many cases have phases that a person marked


def case_detail(view: LibraryView, case: Case, *, apart: bool = False) -> CaseDetail:
    opened = view.open(case, apart=apart)
    timed = opened.visible.timed
    phases = spans_out(timed.timeline, saved=timed.labelled)
    for at_s, label in timed.marks if view.is_owner else ():  # as wide as an edit may point at
        phases.append(SpanOut(at_s, at_s + MARK_WIDTH_S, label, None, "person", False, True))
    phases.sort(key=lambda span: (span.start_s, not span.is_open))
    return CaseDetail.of(
        opened.visible,
        phases,
        tracks=[
            Track(PHASE_TRACK, phases, view.is_owner),
            Track(OUTSIDE_TRACK, spans_out(opened.privacy.outside), view.is_owner),
            *(
                Track(
                    name, spans_out(its.spans), view.is_owner, [*its.labels], spans_out(its.absent)
                )
                for name, its in opened.other_tracks.items()
            ),
        ],
        doubts=[Stretch(one.start_s, one.end_s) for one in opened.doubts],
        notes=[NoteOut.of(opened.visible, note) for note in opened.notes],
        is_endoscopic=opened.privacy.is_endoscopic,
        **_owners_part(case, opened),
    )


def _owners_part(case: Case, opened: OpenCase) -> dict[str, Any]:
    if opened.edit_state is None:
        return {}
    paths = [printable(str(path)) for path in opened.recordings]
    damage = list(map(printable, case.damage))
    facts = RecordingFacts(paths, case.codec, case.width, case.height, case.frame_rate, damage)
    shown = [Stretch(one.start_s, one.end_s) for one in opened.privacy.shown]
    return {
        "recording": facts,
        "shown": shown,
        "authors": opened.authors,
        "field_authors": opened.field_authors,
        **asdict(opened.edit_state),
    }


@for_anyone.get("/cases")
def cases(
    anyone: Anyone,
    wanted: Filter,
    sort: Annotated[str, Query(description="name, duration, added or `field:NAME`")] = "name",
    descending: bool = False,
    offset: Annotated[int, Query(ge=0)] = 0,
    limit: Annotated[int | None, Query(ge=0)] = None,
) -> CasePage:
    """The cases that fit the filters, with their phases. With no `limit`, all of them."""
    every = anyone.view.cases()
    key = sort_key(sort, every, is_owner=anyone.view.is_owner)
    found = sorted(every.matching(wanted), key=key, reverse=descending)
    return CasePage([CaseSummary.of(one) for one in found[offset:][:limit]], total=len(found))


@for_anyone.get("/cases/{case_id}")
def case(anyone: Anyone, case: PathCase, apart: bool = False) -> CaseDetail:
    """A case with its tracks, doubtful stretches and notes; for editors, its files and `version`.

    Editors also get a phase that has no end yet, with `is_open`. With `apart`, an editor gets their
    own phases: no prediction, and nobody else's work.
    """
    return case_detail(anyone.view, case, apart=apart)


@for_editors.patch("/cases/{case_id}/fields", status_code=204)
def set_fields(
    owner: Owner, case: PathCase, fields: Annotated[dict[str, str], Body(max_length=_MOST_FIELDS)]
) -> None:
    """Set these fields and keep the others. An empty value takes its field away."""
    owner.library.set_fields(case, fields)


@for_admins.put("/cases/{case_id}/endoscopic", status_code=204)
def set_endoscopic(owner: Owner, case: PathCase, body: Endoscopic) -> None:
    """Say whether the case is endoscopic. If not, outside views are no longer looked for."""
    owner.library.set_endoscopic(body.is_endoscopic, cases=[case])


@for_admins.delete("/cases/{case_id}", status_code=204)
def remove_case(owner: Owner, case: PathCase, with_labels: bool = False) -> None:
    """Erase the case from the library. Its recording goes only if it was uploaded."""
    owner.library.remove(case, with_labels=with_labels)


@for_editors.get("/queue")
def queue(owner: Owner, procedure: str | None = None) -> ReviewQueue:
    """The cases that most need a person's look."""
    waiting, cases = owner.library.review_queue(procedure=procedure), owner.view.cases()
    neediest = [
        QueuedCase(CaseSummary.of(one), each.reason, each.look_at_s)
        for each in waiting[:_MOST_QUEUED]
        if (one := cases.by_real_name.get(each.case))
    ]
    labelled = sum(any(span.source == "person" for span in one.timed.labelled) for one in cases.all)
    return ReviewQueue(neediest, total=len(waiting), labelled=labelled)
