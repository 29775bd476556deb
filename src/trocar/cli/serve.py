"""`trocar serve`."""

import os
import signal
import sys
from contextlib import suppress
from pathlib import Path
from typing import Annotated

import typer

from trocar.cli.options import JsonOption, LibraryOption, open_library
from trocar.cli.terminal import print_json, tell

app = typer.Typer()


@app.command()
def serve(
    folders: Annotated[
        list[Path] | None,
        typer.Argument(
            metavar="[FOLDER]...", help="Folders that the page may add recordings from."
        ),
    ] = None,
    add: Annotated[
        list[Path] | None,
        typer.Option(metavar="FOLDER", help="Also index this one in the background. Repeatable."),
    ] = None,
    live: Annotated[
        str | None,
        typer.Option(metavar="SOURCE", help="A device, stream or file for the Live page."),
    ] = None,
    port: Annotated[int, typer.Option(min=0, max=65535, help="0 takes any free port.")] = 8765,
    host: Annotated[
        str, typer.Option(help="Beyond loopback, it needs --certificate or --proxy.")
    ] = "127.0.0.1",
    name: Annotated[
        list[str] | None, typer.Option(help="A host name that browsers will use. Repeatable.")
    ] = None,
    certificate: Annotated[Path | None, typer.Option(metavar="PEM", help="Serve HTTPS.")] = None,
    key: Annotated[Path | None, typer.Option(metavar="PEM", help="The certificate's key.")] = None,
    proxy: Annotated[
        str | None, typer.Option(metavar="URL", help="The address of an HTTPS proxy in front.")
    ] = None,
    upload_limit_gb: Annotated[float, typer.Option(min=0, max=1e6, help="For each file.")] = 100,
    new_tokens: Annotated[
        bool,
        typer.Option("--new-tokens", help="Make both printed addresses anew, even if withdrawn."),
    ] = False,
    as_json: JsonOption = False,
    library: LibraryOption = None,
) -> None:
    """Start the web app, and print the address to open and a read-only one for trainees.

    The addresses outlast a restart. Do not leave --new-tokens in a start-up script, since it brings
    back addresses that an admin withdrew. --json prints url and read_only_url.
    """
    _load_numpy_on_one_thread()
    from trocar.jobs.kinds import Add
    from trocar.web.address import Address
    from trocar.web.server import open_server

    address = Address(
        host=host, port=port, names=tuple(name or ()), certificate=certificate, key=key, proxy=proxy
    )
    stop = getattr(signal, "SIGBREAK", signal.SIGTERM)  # Ctrl-Break, on Windows
    signal.signal(stop, lambda *_: sys.exit(0))  # so that jobs stop and exports go
    with (
        suppress(KeyboardInterrupt),
        open_server(
            open_library(library),
            address=address,
            folders=[*(folders or []), *(add or [])],
            upload_limit_bytes=round(upload_limit_gb * 1e9),
            new_tokens=new_tokens,
            live_source=live,
        ) as server,
    ):
        if add:
            server.jobs.start(Add([str(path.absolute()) for path in add]))
        if as_json:
            print_json({"url": server.owner_url or server.url, "read_only_url": server.viewer_url})
        else:
            print(f"Open Trocar at  {server.owner_url or server.url}")
            print(f"Read-only       {server.viewer_url or 'withdrawn'}", flush=True)
        if not server.owner_url:
            tell(
                "The owner's address was withdrawn, so sign in by name. If no admin can, "
                "`trocar users add NAME --role admin` prints an invitation."
            )
        tell("Anyone with an address that holds a token can use it. Ctrl-C stops the server.")
        server.run()


def _load_numpy_on_one_thread() -> None:
    """Searches that share OpenBLAS's threads take ten times the CPU. Jobs keep all the cores."""
    if "OPENBLAS_NUM_THREADS" not in os.environ:
        os.environ["OPENBLAS_NUM_THREADS"] = "1"
        import numpy  # noqa: F401

        del os.environ["OPENBLAS_NUM_THREADS"]
