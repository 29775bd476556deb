"""Text as it is compared when somebody looks for it."""

import unicodedata
from itertools import filterfalse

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
