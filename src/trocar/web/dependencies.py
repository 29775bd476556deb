"""What routes are given. Those that viewers have get a view, and never the library itself."""

from asyncio import Semaphore
from collections.abc import Callable
from dataclasses import dataclass
from typing import Annotated

from fastapi import Depends, Path, Query, Request
from fastapi.concurrency import run_in_threadpool

from trocar.access.folders import OfferedFolders
from trocar.access.sessions import BrowserSecrets, Sessions
from trocar.access.throttle import TooManyAttemptsError
from trocar.access.view import LibraryView
from trocar.access.visible import CaseFilter
from trocar.cores import core_count
from trocar.jobs.queue import JobQueue
from trocar.jobs.surveyor import Surveyor
from trocar.jobs.theatre import Board, Theatre
from trocar.library.annotation.reviewing import LabelStatus
from trocar.library.verbs import Library
from trocar.roles import User
from trocar.store import Case
from trocar.store.served_files import ServedFiles
from trocar.web.cookies import Cookies

QUERY_FILE_BYTES = 500_000_000
MOST_SIGNING_IN = 50


class Turns:
    """Limits on work done at once. More only slow each other, and take pictures' threads."""

    def __init__(self) -> None:
        self.converting = Semaphore(core_count())
        self.searching = Semaphore(2)
        self.searching_by_file = Semaphore(1)  # a long clip must not hold up the other searches


@dataclass(frozen=True, slots=True)
class Services:
    """What the routes of any role may use."""

    view: LibraryView
    surveyor: Surveyor | None  # None for a role whose pictures wait for no survey
    turns: Turns
    files: ServedFiles
    upload_limit_bytes: int
    live_board: Callable[[], Board]

    def is_ready(self, case: Case, *, hurry: bool) -> bool:
        return not self.surveyor or self.surveyor.is_ready(case, hurry=hurry)


@dataclass(frozen=True, slots=True)
class OwnerServices:
    """What only the routes of editors and admins may use."""

    library: Library
    view: LibraryView
    jobs: JobQueue
    folders: OfferedFolders
    files: ServedFiles
    theatre: Theatre


class SignInServices:
    """What the routes for signing in may use. They are all that a stranger reaches."""

    def __init__(self, sessions: Sessions, cookies: Cookies) -> None:
        self.sessions, self.cookies = sessions, cookies
        self._hashing, self._waiting = Semaphore(1), 0

    async def in_turn(self, sign_in: Callable[[], BrowserSecrets]) -> BrowserSecrets:
        """A password's hash takes a core and 64 MB, so one is made at a time."""
        if self._waiting >= MOST_SIGNING_IN:
            raise TooManyAttemptsError("too many people are signing in", wait_s=10)
        self._waiting += 1
        try:
            async with self._hashing:
                return await run_in_threadpool(sign_in)
        finally:
            self._waiting -= 1


async def _signing_in(request: Request) -> SignInServices:
    services: SignInServices = request.app.state.signing_in
    return services


async def _services(request: Request) -> Services:
    services: Services = request.app.state.services
    return services


async def _owner(request: Request) -> OwnerServices:
    owner: OwnerServices = request.app.state.owner
    return owner


async def _caller(request: Request) -> User:
    user: User = request.user
    return user


SigningIn = Annotated[SignInServices, Depends(_signing_in)]
Caller = Annotated[User, Depends(_caller)]
Anyone = Annotated[Services, Depends(_services)]
Owner = Annotated[OwnerServices, Depends(_owner)]


def _case(anyone: Anyone, case_id: str) -> Case:
    return anyone.view.case(case_id)


async def _case_filter(
    text: Annotated[str, Query(max_length=200, description="Words in the name or fields.")] = "",
    field: Annotated[tuple[str, ...], Query(description="`name=value` or `name=low..high`")] = (),
    phase: Annotated[tuple[str, ...], Query(description="Any of these phases.")] = (),
    labelling: LabelStatus | None = None,
) -> CaseFilter:
    return CaseFilter(text=text, fields=field, phases=phase, labelling=labelling)


PathCase = Annotated[Case, Depends(_case)]  # the case whose alias is in the path
Filter = Annotated[CaseFilter, Depends(_case_filter)]
RowId = Annotated[int, Path(ge=0, lt=2**63)]
