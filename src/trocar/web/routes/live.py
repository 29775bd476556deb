"""Routes for the live page. No request names a source: only whoever starts the server does."""

from dataclasses import dataclass, field
from typing import Annotated

from fastapi import APIRouter
from pydantic import Field

from trocar.jobs.theatre import Board, Failure
from trocar.web.dependencies import Anyone, Owner

for_anyone, for_editors = APIRouter(prefix="/api"), APIRouter(prefix="/api")


@dataclass(frozen=True, slots=True)
class TaughtProcedure:
    name: str
    phases: list[str]


@dataclass(frozen=True, slots=True)
class LiveSetup:
    procedures: list[TaughtProcedure]
    failure: Failure | None


@dataclass(frozen=True, slots=True)
class LiveStart:
    procedure: Annotated[str, Field(max_length=200)] | None = None
    alert: Annotated[list[str], Field(max_length=100)] = field(default_factory=list)


@for_anyone.get("/live")
async def board(anyone: Anyone) -> Board:
    """The phase, the alert and the time left of the operation that is being followed."""
    return anyone.live_board()


@for_editors.get("/live/setup")
def setup(owner: Owner) -> LiveSetup:
    """The procedures that can be followed, and why the last attempt failed."""
    taught = []
    if owner.library.exists:
        active = owner.library.store.models.active()
        taught = [
            TaughtProcedure(procedure.name, [*dict.fromkeys(model.metadata.labels)])
            for procedure in active.procedures.all
            if (model := active.with_id(procedure.model_id))
        ]
    return LiveSetup(taught, owner.theatre.failure)


@for_editors.put("/live", status_code=204)
def start(owner: Owner, body: LiveStart) -> None:
    """Follow a new operation from now on."""
    owner.theatre.start(procedure=body.procedure, alert=body.alert)


@for_editors.delete("/live", status_code=204)
def stop(owner: Owner) -> None:
    """Stop following the operation."""
    owner.theatre.stop()
