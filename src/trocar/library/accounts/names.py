"""Users' names: which are allowed, and which count as the same."""

import unicodedata

from trocar.errors import UsageError
from trocar.roles import NOBODY, SHARED_USERS

MOST_LETTERS = 64
_SIGNS = " .-_'@+"
# The audit log and the authors of labels use these for those who are no named user.
_RESERVED = {*(user.name for user in SHARED_USERS), NOBODY, "local", "model"}


def folded(name: str) -> str:
    """The same text for a name however its capitals, spaces and accents were typed or encoded."""
    return _tidied(_tidied(name).casefold()).encode(errors="replace").decode()


def checked_name(name: str) -> str:
    """A new user's name as it is kept. Raises `UsageError` if it cannot be one."""
    name = _tidied(name)
    if not 0 < len(name) <= MOST_LETTERS:
        raise UsageError(f"a user's name has 1 to {MOST_LETTERS} letters, not {len(name)}")
    for letter in name:
        if unicodedata.category(letter)[0] not in "LMN" and letter not in _SIGNS:
            raise UsageError(
                f"a user's name holds letters, digits, spaces and {_SIGNS.strip()}, not {letter!r}"
            )
    if not name[0].isalnum():
        raise UsageError(f"a user's name starts with a letter or a digit, not {name[0]!r}")
    if folded(name) in _RESERVED:
        raise UsageError(f"Trocar keeps the name {name!r} for itself; choose another")
    return name


def _tidied(name: str) -> str:
    name = unicodedata.normalize("NFKC", name)
    return " ".join(name.replace("\N{RIGHT SINGLE QUOTATION MARK}", "'").split())  # phones type it
