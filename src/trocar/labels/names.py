"""The names of labels, tracks, people and fields."""

import re
import unicodedata
from collections.abc import Collection
from functools import lru_cache
from itertools import islice

from trocar.errors import UsageError

MAX_NAME_LETTERS = 200
OUTSIDE_TRACK = "out-of-body"
VIDEO_ENDING = re.compile(r"\.(?:avi|dcm|m2ts|m4v|mkv|mov|mp4|mpe?g|m?ts|mxf|webm|wmv)$", re.I)
_MOST_LISTED = 10
_NONE = re.compile(r"-[1-9](?:\.0+)?|(?i:n/a)|NA|NaN|nan|-")
_FORMULA_ERROR = re.compile(r"#(?:N/[AD]|NV|DIV/0!|[A-Z¡¿]{3,7}[!?])")
_UNSEEN = dict.fromkeys(map(ord, "\u00ad\u200b\u200e\u200f\u2060\ufeff\ufffe\uffff"))


def tidy(text: str) -> str:
    """One line with single spaces, and one spelling of each accent."""
    if not text.isprintable():
        text = "".join(
            " " if unicodedata.category(letter) in ("Cc", "Cs") else letter
            for letter in text.translate(_UNSEEN)
        )
    return " ".join(unicodedata.normalize("NFC", text).split())


@lru_cache(maxsize=4096)  # a file says the same few names on every row
def name_key(name: str) -> str:
    """What two names share when they differ only in letter case or spacing."""
    return unicodedata.normalize("NFKC", tidy(name)).casefold().replace(" ", "")


def checked_name(text: str, *, of: str) -> str:
    name = tidy(text)
    if not name:
        raise UsageError(f"the {of} has no name")
    if len(name) > MAX_NAME_LETTERS:
        raise UsageError(f"the {of} {name[:30]!r}... is over {MAX_NAME_LETTERS} letters long")
    return name


def some_of(names: Collection[str]) -> str:
    """A list that is short enough for a message."""
    more = len(names) - _MOST_LISTED
    return ", ".join(islice(names, _MOST_LISTED)) + f" and {more:,} more" * (more > 0)


def track_name(text: str) -> str:
    return OUTSIDE_TRACK if says_out_of_body(text) else checked_name(text, of="track").lower()


def track_key(text: str) -> str:
    """What two names of one track share."""
    return OUTSIDE_TRACK if says_out_of_body(text) else name_key(text)


def says_none(text: str) -> bool:
    """Whether a cell stands for no value, as -1 does among the numbers of phases."""
    return bool(_NONE.fullmatch(text))


def is_formula_error(text: str) -> bool:
    """Whether a cell holds what a spreadsheet shows for a formula that failed, such as #N/A."""
    return bool(_FORMULA_ERROR.fullmatch(text))


def says_out_of_body(name: str) -> bool:
    """A track that missed this name by an underscore would hide nothing."""
    return name_key(name).replace("_", "").replace("-", "") == "outofbody"
