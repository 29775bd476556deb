"""`users`."""

from dataclasses import asdict
from datetime import datetime
from enum import StrEnum
from typing import TYPE_CHECKING, Annotated

import typer

from trocar.cli.options import JsonOption, LibraryOption, choose_library, open_library
from trocar.cli.terminal import print_json, print_table, tell

if TYPE_CHECKING:
    from trocar.store.accounts import Account

app = typer.Typer()
users_app = typer.Typer()
app.add_typer(users_app, name="users")

NameArgument = Annotated[str, typer.Argument(metavar="NAME", help="The user's name.")]


class RoleChoice(StrEnum):
    admin = "admin"
    editor = "editor"
    viewer = "viewer"


@users_app.callback(invoke_without_command=True)
def users(
    context: typer.Context, as_json: JsonOption = False, library: LibraryOption = None
) -> None:
    """List, add and remove the users of the web app."""
    if context.invoked_subcommand is not None:
        choose_library(library)
        return
    opened = open_library(library)
    named, shared = opened.users(), opened.users(shared=True)
    if as_json:
        print_json({"users": list(map(asdict, named)), "addresses": [one.name for one in shared]})
        return
    print_table(
        ["User", "Role", "Gets in by", "Last signed in"],
        [
            *((one.name, one.role, _ways_in(one), _minute(one.signed_in_s)) for one in named),
            *((one.name, one.role, "a shared address", "") for one in shared),
        ],
    )


@users_app.command()
def add(
    name: NameArgument,
    role: Annotated[RoleChoice, typer.Option(help="Viewers see aliases and change nothing.")],
    token: Annotated[
        bool, typer.Option("--token", help="A bearer token for scripts, not an invitation.")
    ] = False,
    as_json: JsonOption = False,
    library: LibraryOption = None,
) -> None:
    """Print a user's invitation. For one who exists, it sets the role.

    It also lets them choose a new password. The old one works until they do, so if somebody else
    may know it, remove the user first.

    An invitation works once, within 7 days. It uses the address at which the library was last
    served, so start the server first. A user cannot be renamed. A screen that must stay signed in
    can open /?token= with a viewer's token, which a browser keeps for 30 days.
    """
    from trocar.library.accounts.users import INVITATION_DAYS

    added = open_library(library).add_user(name, role=role.value, token=token)
    kind, way_in = ("token", added.token) if token else ("url", added.url)
    if as_json:
        print_json({kind: way_in, "name": added.name, "role": added.role})
    else:
        print(way_in, flush=True)
    if not added.is_new:
        earlier = "token" if token else "invitation"
        tell(f"{added.name} exists, and is now {added.role}. Any earlier {earlier} has ended.")
    if token:
        tell("Keep this token secret. It cannot be shown again.")
    else:
        tell(
            f"Send this to {added.name} alone. It works once, within {INVITATION_DAYS} days, "
            "while `trocar serve` runs."
        )


@users_app.command()
def remove(name: NameArgument, as_json: JsonOption = False, library: LibraryOption = None) -> None:
    """End a user's access at once. `owner` and `read-only` withdraw the shared addresses."""
    open_library(library).remove_user(name)
    if as_json:
        print_json({"removed": name})
    else:
        print("Removed")


def _ways_in(account: "Account") -> str:
    ways = {
        "password": account.has_password,
        "token": account.has_token,
        f"invitation until {_minute(account.invited_until_s)}": account.invited_until_s,
    }
    return ", ".join(way for way, has in ways.items() if has) or "nothing: the invitation expired"


def _minute(time_s: float | None) -> str:
    return "" if time_s is None else f"{datetime.fromtimestamp(time_s).astimezone():%Y-%m-%d %H:%M}"
