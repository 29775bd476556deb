"""Passwords: which are good enough, and their argon2 hashes."""

import unicodedata

from argon2 import PasswordHasher
from argon2.exceptions import VerifyMismatchError

from trocar.access.visible import PublicError
from trocar.library.accounts.names import folded

FEWEST_LETTERS, MOST_LETTERS = 12, 256
_FEWEST_DIFFERENT = 5
_RUNS = ("01234567890123456789", "abcdefghijklmnopqrstuvwxyz", "qwertyuiopasdfghjkl")
_GUESSED_FIRST = ("password", "trocar")

# RFC 9106's argon2id for small computers (64 MiB, three passes), on one core.
HASHER = PasswordHasher(parallelism=1)


def hash_new(password: str, *, name: str) -> str:
    """The hash of a user's new password. Raises `PublicError` for one that is easily guessed."""
    if not FEWEST_LETTERS <= len(password) <= MOST_LETTERS:
        raise PublicError(
            f"a password has {FEWEST_LETTERS} to {MOST_LETTERS} characters, not {len(password)}"
        )
    rest = folded(password)
    for word in (folded(name), *_GUESSED_FIRST):
        rest = rest.replace(word, "")
    if len(set(rest)) < _FEWEST_DIFFERENT or any(rest in run for run in _RUNS):
        raise PublicError("that password is too easy to guess; try a few unrelated words")
    return HASHER.hash(_encoded(password))


def matches(password: str, password_hash: str | None) -> bool:
    """With no hash it takes as long, so that the time does not tell which names exist."""
    if password_hash is None:
        HASHER.hash(_encoded(password))
        return False
    try:
        return HASHER.verify(password_hash, _encoded(password))
    except VerifyMismatchError:
        return False


def _encoded(password: str) -> bytes:
    """Keyboards encode an accented letter in more than one way."""
    return unicodedata.normalize("NFKC", password).encode(errors="surrogatepass")
