"""Routes for the library as a whole: the page, the overview, sharing and models."""

from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from fastapi import APIRouter
from fastapi.responses import FileResponse

from trocar.access.visible import VisibleCases
from trocar.labels.words import natural_key
from trocar.library.accounts.addresses import shared_token, shared_url
from trocar.library.annotation.reviewing import DOUBTFUL_BELOW
from trocar.library.privacy.hiding import library_is_endoscopic
from trocar.palette import colour_of
from trocar.roles import OWNER, VIEWER, Role
from trocar.web.dependencies import QUERY_FILE_BYTES, Anyone, Caller, Owner
from trocar.web.schemas import Endoscopic
from trocar.workflows import CHOLEC80_PHASES

STATIC = Path(__file__).parents[1] / "static"

for_anyone = APIRouter()
for_editors, for_admins = APIRouter(prefix="/api"), APIRouter(prefix="/api")


@dataclass(frozen=True, slots=True)
class Phase:
    label: str
    colour: str


@dataclass(frozen=True, slots=True)
class ProcedurePhases:
    name: str
    phases: list[str]  # in the order of their number keys
    is_taught: bool


@dataclass(frozen=True, slots=True)
class FieldChoices:
    name: str
    values: list[str]  # none if there are too many, or all cases have the same
    holds_dates: bool


@dataclass(frozen=True, slots=True, kw_only=True)
class Overview:
    user: str
    role: Role | Literal["owner"]  # the owner's address, which is an admin's with no name
    case_count: int
    rate_hz: float
    is_drawn: bool  # some of its cases
    is_all_drawn: bool
    has_live_source: bool
    phases: list[Phase]
    procedures: list[ProcedurePhases]
    suggested_phases: list[str]
    fields: list[FieldChoices]
    doubtful_below: float = DOUBTFUL_BELOW
    upload_limit_bytes: int
    query_limit_bytes: int = QUERY_FILE_BYTES


@dataclass(frozen=True, slots=True)
class Sharing:
    viewer_token: str | None  # None once the read-only address has been withdrawn
    read_only_url: str | None
    is_endoscopic: bool


@dataclass(frozen=True, slots=True, kw_only=True)
class ModelOut:
    number: int
    task: str
    procedure: str | None  # of a phase model
    origin: str
    saved_at: str
    active: bool
    scores: dict[str, float]  # in percent, on operations that training held out
    tested_count: int | None  # how many those were
    replaced: int | None  # the number of the model that was in use when it was trained
    notes: list[str]


@dataclass(frozen=True, slots=True)
class ModelList:
    models: list[ModelOut]


@for_anyone.get("/", include_in_schema=False)
async def page() -> FileResponse:
    return FileResponse(STATIC / "index.html")


@for_anyone.get("/api/library")
def overview(anyone: Anyone, caller: Caller) -> Overview:
    """The caller's role, the phases with their colours, and the fields to filter by."""
    view, cases = anyone.view, anyone.view.cases()
    places = view.colour_places(cases)
    is_drawn = "drawn" in cases.field_values.get("footage", ())
    return Overview(
        user=caller.name,
        role="owner" if caller == OWNER else caller.role,
        case_count=len(cases.all),
        rate_hz=view.rate_hz,
        is_drawn=is_drawn,
        is_all_drawn=is_drawn and all(one.fields.get("footage") == "drawn" for one in cases.all),
        phases=[Phase(label, colour_of(at)) for label, at in places.items()],
        procedures=_procedures(cases, order=list(places)),
        suggested_phases=[label for label in CHOLEC80_PHASES if label not in cases.phases],
        fields=[
            FieldChoices(name, cases.choices(name), cases.columns[name].holds_dates)
            for name in cases.field_values
        ],
        has_live_source=anyone.live_board().status != "no_source",
        upload_limit_bytes=anyone.upload_limit_bytes,
    )


def _procedures(cases: VisibleCases, *, order: list[str]) -> list[ProcedurePhases]:
    phases: dict[str, set[str]] = {}
    taught = set()
    for one in cases.all:
        if procedure := one.timed.procedure:
            phases.setdefault(procedure.name, set()).update(one.phases)
            if one.timed.predicted:
                taught.add(procedure.name)
    return [
        ProcedurePhases(name, [label for label in order if label in own], name in taught)
        for name, own in sorted(phases.items(), key=lambda item: natural_key(item[0]))
    ]


@for_admins.get("/sharing")
def sharing(owner: Owner) -> Sharing:
    """The read-only address and its token, and whether the library is endoscopic."""
    is_endoscopic = not owner.library.exists or library_is_endoscopic(owner.library.store)
    store = owner.library.store
    return Sharing(shared_token(store, VIEWER), shared_url(store, VIEWER), is_endoscopic)


@for_admins.put("/sharing", status_code=204)
def set_library_endoscopic(owner: Owner, body: Endoscopic) -> None:
    """Say whether the library is endoscopic. If not, outside views are no longer looked for."""
    owner.library.set_endoscopic(body.is_endoscopic)


@for_editors.get("/models")
def models(owner: Owner) -> ModelList:
    """The models, with their held-out scores."""
    every = owner.library.models() if owner.library.exists else []
    numbers = {model.id: model.number for model in every}
    listed = [
        ModelOut(
            number=model.number,
            task=model.task,
            procedure=model.procedure,
            origin=model.origin,
            saved_at=model.saved_at,
            active=model.active,
            scores={k: v for k, v in (model.estimate or {}).items() if isinstance(v, float)},
            tested_count=(model.estimate or {}).get("operations"),
            replaced=numbers.get(model.replaced or ""),
            notes=list(model.notes),
        )
        for model in every
    ]
    return ModelList(listed)
