"""The roles, and the secret token that proves each."""

import json
import secrets
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from trocar.errors import LibraryError
from trocar.files import atomically
from trocar.permissions import create_private

Role = Literal["admin", "editor", "viewer"]


@dataclass(frozen=True, slots=True)
class User:
    name: str
    role: Role


# Those who come by the two addresses that the server prints.
OWNER, VIEWER = User("owner", "admin"), User("viewer", "viewer")


def load_tokens(library_folder: Path, *, renew: bool = False) -> dict[User, str]:
    """Each role's token. They are kept, so that bookmarks outlast a restart."""
    file = library_folder / "access.json"
    if renew or not file.exists():
        made = {user.name: secrets.token_urlsafe(24) for user in (OWNER, VIEWER)}
        with atomically(file) as draft:
            create_private(draft)
            draft.write_text(json.dumps(made), encoding="utf-8")
    try:
        stored = json.loads(file.read_bytes())
        return {user: stored[user.name] for user in (OWNER, VIEWER)}
    except (ValueError, TypeError, KeyError) as error:
        raise LibraryError(f"{file} is damaged", code="tokens_damaged") from error
