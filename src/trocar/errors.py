"""Failures that a user can mend. Each message is one line that names the cause."""


class TrocarError(Exception):
    """The base of every failure that Trocar expects."""

    exit_code = 1


class InputError(TrocarError):
    """A recording, annotation or model file cannot be used."""


class LibraryError(TrocarError):
    """The library cannot be read or written as it stands."""


class UsageError(TrocarError, ValueError):
    """The call itself is wrong: an unknown case, say, or a value out of range."""

    exit_code = 2


def require_known_format(file: object, kind: str, found: int, *, newest: int) -> None:
    """Refuse a file that a later Trocar wrote."""
    if found > newest:
        raise InputError(
            f"{file} is in {kind} format {found}, and this Trocar knows formats up to {newest}; "
            "upgrade Trocar to read it"
        )
