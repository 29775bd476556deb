"""Failures that a user can mend. Each message is one line that names the cause.

No message names a command, a flag or a button. It carries a code, by which each interface adds
its own advice.
"""

from typing import Self


class Message(str):
    """The text of an error, note or finding, with its code and the values that advice needs."""

    code: str | None
    values: dict[str, object]

    def __new__(cls, text: str, /, code: str | None = None, **values: object) -> Self:
        message = super().__new__(cls, text)
        message.code, message.values = code, values
        return message

    def __str__(self) -> str:
        return self  # so that `str(error)` keeps the code


def code_of(message: object) -> str | None:
    """The code of a message or of an error, if it has one."""
    return getattr(message, "code", None) if isinstance(message, Message | TrocarError) else None


def reworded(message: object, text: str) -> str:
    """Another text, with the code and values of a message or an error."""
    old = str(message)
    return Message(text, old.code, **old.values) if isinstance(old, Message) else text


class TrocarError(Exception):
    """The base of every failure that Trocar expects."""

    exit_code = 1

    def __init__(self, text: str = "", /, code: str | None = None, **values: object) -> None:
        message = Message(text, code, **values) if code else text
        super().__init__(message)
        self.code: str | None = code_of(message)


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
