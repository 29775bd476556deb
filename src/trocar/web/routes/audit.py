"""An admin's routes for the audit log."""

from dataclasses import asdict, dataclass
from typing import Annotated

from fastapi import APIRouter, Depends, Query
from fastapi.responses import StreamingResponse

from trocar.store.audit_log import Event
from trocar.web.dependencies import Owner

_MOST_ON_A_PAGE = 1000

for_admins = APIRouter(prefix="/api/audit")


@dataclass(frozen=True, slots=True)
class Wanted:
    user: str = ""
    action: str = ""
    case: str = ""
    since: str = ""
    until: str = ""


@dataclass(frozen=True, slots=True)
class EventPage:
    events: list[Event]  # the newest first
    has_older: bool
    users: list[str]  # everybody in the log
    present: list[str]  # those of the events' cases that are still in the library
    fault: str | None  # why events are not being written, if they are not


@for_admins.get("")
def events(
    owner: Owner,
    wanted: Annotated[Wanted, Depends()],
    offset: Annotated[int, Query(ge=0)] = 0,
    limit: Annotated[int, Query(ge=1, le=_MOST_ON_A_PAGE)] = 50,
) -> EventPage:
    """`case` is a name or an alias. `since` and `until` are times, days, months or years."""
    library, log = owner.library, owner.library.store.audit_log
    found = library.audit(last=limit + 1, skip=offset, **asdict(wanted))[::-1]
    aliases = {one.case for one in found if one.case}
    present = sorted(aliases & owner.view.cases().by_alias.keys())
    return EventPage(found[:limit], len(found) > limit, log.users(), present, log.fault)


@for_admins.get("/export", response_class=StreamingResponse)
def export_events(owner: Owner, wanted: Annotated[Wanted, Depends()]) -> StreamingResponse:
    """Every event that fits, as CSV."""
    pieces = owner.library.encode_audit(**asdict(wanted))
    headers = {"Content-Disposition": 'attachment; filename="audit-log.csv"'}
    return StreamingResponse(pieces, media_type="text/csv", headers=headers)
