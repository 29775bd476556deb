"""Text as it is compared when somebody looks for it, or reads a list of it."""

import re
import unicodedata
from functools import lru_cache
from itertools import filterfalse

NaturalKey = tuple[tuple[str | int, ...], str]

# These have no accent that Unicode can take off.
_PLAIN_LETTERS = str.maketrans({"ø": "o", "ł": "l", "đ": "d", "æ": "ae", "œ": "oe", "\u0131": "i"})


def plain_text(text: str) -> str:
    """In lower case and without accents."""
    letters = unicodedata.normalize("NFKD", text).casefold()
    if letters.isascii():
        return letters
    return "".join(filterfalse(unicodedata.combining, letters)).translate(_PLAIN_LETTERS)


def squeezed(text: str) -> str:
    """Plain letters and digits alone, so that `Calot's triangle` holds `calots`.

    A text that has none, such as `?`, keeps its signs.
    """
    plain = plain_text(text)
    return "".join(filter(str.isalnum, plain)) or "".join(plain.split())


@lru_cache(maxsize=2**15)  # every listing sorts the same names again
def natural_key(text: str) -> NaturalKey:
    """The order of every list of names: `op 9` before `op 10`, whatever their case and accents."""
    parts = re.split(r"([0-9]{1,18})", plain_text(text))
    return tuple(int(part) if place % 2 else part for place, part in enumerate(parts)), text
