"""The server: a listening socket, and the web app behind it."""

import asyncio
import gc
import socket
import sys
import threading
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass, replace
from pathlib import Path

import uvicorn
from uvicorn.protocols.http.h11_impl import H11Protocol

from trocar.access.folders import OfferedFolders
from trocar.access.view import LibraryView
from trocar.errors import TrocarError, UsageError
from trocar.jobs.queue import JobQueue
from trocar.jobs.surveyor import Surveyor
from trocar.jobs.theatre import Theatre
from trocar.library.accounts.addresses import open_addresses, shared_url
from trocar.library.search.searching import search
from trocar.library.verbs import Library
from trocar.roles import OWNER, VIEWER
from trocar.store.served_files import ServedFiles
from trocar.web.address import Address
from trocar.web.app import create_app
from trocar.web.dependencies import OwnerServices

_SHUTDOWN_S = 2  # a paused player keeps its download open for ever
_MOST_WINDOWS_CONNECTIONS = 500  # its select() fails past 512 sockets


@dataclass(frozen=True, slots=True)
class Server:
    jobs: JobQueue
    url: str  # where named users sign in
    owner_url: str | None  # each shared address is None once it has been withdrawn
    viewer_url: str | None
    _services: OwnerServices
    _uvicorn: uvicorn.Server
    _socket: socket.socket

    @property
    def port(self) -> int:
        return int(self._socket.getsockname()[1])

    def run(self) -> None:
        """Answer requests until `stop`, or a signal."""
        threading.Thread(target=self._warm_up, daemon=True).start()
        # Windows' usual loop stops listening for good if a client hangs up early (cpython#93821).
        with asyncio.Runner(loop_factory=asyncio.SelectorEventLoop) as runner:
            runner.run(self._uvicorn.serve([self._socket]))

    def _warm_up(self) -> None:
        """Load what the first search and the first playback would wait for."""
        import trocar.video.cutting_mp4  # noqa: F401

        store = self._services.library.store  # not its verb, which would log a search
        with suppress(TrocarError):
            for one in self._services.view.cases().all[:1]:
                search(store, one.timed.case, start=0, top=1)
        gc.freeze()  # or each full collection walks every case, and holds up a request by 0.2 s

    def stop(self) -> None:
        self._uvicorn.should_exit = True


class _BoundedProtocol(H11Protocol):
    """Drops the connections that are too many for Windows, so that the others go on."""

    def connection_made(self, transport: asyncio.Transport) -> None:  # type: ignore[override]
        super().connection_made(transport)
        if len(self.connections) > _MOST_WINDOWS_CONNECTIONS:
            transport.abort()


@contextmanager
def open_server(
    library: Library,
    *,
    address: Address,
    folders: Sequence[Path] = (),
    upload_limit_bytes: int,
    new_tokens: bool = False,
    live_source: str | None = None,
) -> Iterator[Server]:
    """A server that is listening already, so its addresses work as soon as they are printed."""
    with ExitStack() as stack:
        listening = stack.enter_context(_listen(address))
        address = replace(address, port=listening.getsockname()[1])
        files = ServedFiles(library.path)
        stack.callback(files.erase_scratch)
        open_addresses(library.store, address.url, renew=new_tokens)
        offered = OfferedFolders(folders, uploads=files.recordings)
        jobs, surveyor = JobQueue(library), Surveyor(library)
        stack.callback(jobs.close)
        surveyor.start()
        stack.callback(surveyor.stop)
        theatre = Theatre(library, live_source)
        stack.callback(theatre.stop)
        view = LibraryView(library, "admin")
        owner = OwnerServices(library, view, jobs, offered, files, theatre)
        config = uvicorn.Config(
            create_app(owner, surveyor, address=address, upload_limit_bytes=upload_limit_bytes),
            ssl_certfile=address.certificate,
            ssl_keyfile=address.key,
            log_level="warning",
            access_log=False,  # addresses hold tokens and the words searched for
            server_header=False,
            proxy_headers=False,
            lifespan="off",
            http=_BoundedProtocol if sys.platform == "win32" else "auto",
            ws="none",
            timeout_keep_alive=75,
            timeout_graceful_shutdown=_SHUTDOWN_S,
        )
        try:
            config.load()
        except OSError as error:
            raise UsageError(
                f"cannot use the certificate {address.certificate}: {error}"
            ) from error
        owner_url, viewer_url = (shared_url(library.store, user) for user in (OWNER, VIEWER))
        yield Server(
            jobs, address.url, owner_url, viewer_url, owner, uvicorn.Server(config), listening
        )


def _listen(address: Address) -> socket.socket:
    family = socket.AF_INET6 if ":" in address.host else socket.AF_INET
    try:
        listening = socket.create_server((address.host, address.port), family=family, backlog=512)
    except OSError as error:
        raise UsageError(
            f"cannot listen on {address.host}, port {address.port}: {error.strerror}",
            code="cannot_listen",
        ) from error
    # Connections inherit this. Without it, each small answer waits 40 ms for an acknowledgement.
    listening.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listening
