"""Neutral names for cases, since a file's name often holds a patient's."""

import hashlib
import re
from collections.abc import Mapping
from typing import TypeVar

from trocar.errors import UsageError
from trocar.store import Case, Store

# Any other field may hold a name, a date or a record number.
NEUTRAL_FIELDS = ("procedure", "approach", "difficulty", "footage")
# Crockford's base 32, which has no letters that are misread on paper.
_LETTERS = "0123456789ABCDEFGHJKMNPQRSTVWXYZ"
_MISREAD = str.maketrans("OIL", "011", " -")
_Found = TypeVar("_Found")


def aliases(store: Store, *aliases: str) -> dict[str, str]:
    """By alias, the name of the case: for the aliases given, or else for every case."""
    cases = {alias_of(case): case for case in store.cases}
    found = [look_up(cases, alias) for alias in aliases] or cases.values()
    return {alias_of(case): case.name for case in found}


def alias_of(case: Case) -> str:
    """Such as `case-7K2M-9QXD`. It comes from the recording's content alone.

    A running number would give away the order of the names, in which folders are added.
    """
    return alias_from(case.alias_seed or case.fingerprint)


def alias_from(seed: str) -> str:
    digest = hashlib.sha256(f"alias {seed}".encode()).digest()
    code = "".join(_LETTERS[byte % len(_LETTERS)] for byte in digest[:8])
    return f"case-{code[:4]}-{code[4:]}"


def as_alias(typed: str) -> str:
    """An alias in its own spelling, however it was copied from a page."""
    code = typed.upper().translate(_MISREAD)
    code = code.removeprefix("CASE") if len(code) > 8 else code
    return f"case-{code[:4]}-{code[4:]}"


def is_alias(typed: str) -> bool:
    return bool(re.fullmatch(f"case-[{_LETTERS}]{{4}}-[{_LETTERS}]{{4}}", as_alias(typed)))


def look_up(by_alias: Mapping[str, _Found], typed: str) -> _Found:
    if (found := by_alias.get(as_alias(typed))) is None:
        raise UsageError(f"no case in this library has the alias {typed!r}")
    return found


def neutral_fields(fields: Mapping[str, str]) -> dict[str, str]:
    """The fields that may be shown beside an alias."""
    return {name: value for name, value in fields.items() if name in NEUTRAL_FIELDS}
