"""The roles, and the secret token that proves each."""

import json
import secrets
from pathlib import Path
from typing import Literal

from trocar.errors import LibraryError
from trocar.files import atomically
from trocar.permissions import create_private

Role = Literal["owner", "viewer"]
ROLES: tuple[Role, ...] = ("owner", "viewer")


def load_tokens(library_folder: Path, *, renew: bool = False) -> dict[Role, str]:
    """Each role's token. They are kept, so that bookmarks outlast a restart."""
    file = library_folder / "access.json"
    if renew or not file.exists():
        made = {role: secrets.token_urlsafe(24) for role in ROLES}
        with atomically(file) as draft:
            create_private(draft)
            draft.write_text(json.dumps(made), encoding="utf-8")
    try:
        stored = json.loads(file.read_bytes())
        return {role: stored[role] for role in ROLES}
    except (ValueError, TypeError, KeyError) as error:
        raise LibraryError(f"{file} is damaged", code="tokens_damaged") from error
