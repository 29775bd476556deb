"""Numbers as people and spreadsheets write them: 1,234.5 or 1.234,5 or 1 234,5."""

import re
from collections.abc import Iterable

from trocar.errors import UsageError

_NUMBER = re.compile(r"\+?(\d[\d.,]*|[.,]\d+)(e[-+]?\d{1,2})?", re.I)
_GROUPED = re.compile(r"[1-9]\d{0,2}([.,])\d{3}(?:\1\d{3})*")
_GROUP_GAP = re.compile(r"(?<=\d)[ '\u2019](?=\d{3}(?!\d))")


def number_in(text: str) -> str:
    """A text without the gaps between its thousands, if it is shaped like a number; else empty."""
    return bare if _NUMBER.fullmatch(bare := _GROUP_GAP.sub("", text)) else ""


def decimal_marks(numbers: Iterable[str]) -> set[str]:
    """The marks that are surely decimal in some of these numbers, as that of 1,200 is not."""
    return {_last_mark(text) for text in numbers if not _GROUPED.fullmatch(text)} - {""}


def value_of(number: str, decimal_mark: str | None) -> float | None:
    """None if its marks make no number. With no `decimal_mark` known, 1,200 is an error."""
    if grouped := _GROUPED.fullmatch(number):
        whole = number.replace(grouped[1], "")
        if number.count(grouped[1]) == 1 and decimal_mark is None:
            raise UsageError(
                f"{number} could be {whole} or a fraction; write {whole}, or {number}0 for that"
            )
        if number.count(grouped[1]) > 1 or grouped[1] != decimal_mark:
            return float(whole)
    mark = _last_mark(number)
    whole, _, fraction = number.rpartition(mark) if mark else (number, "", "")
    if re.search(r"[.,]", whole) and (mark in whole or not _GROUPED.fullmatch(whole)):
        return None
    return float(re.sub(r"[.,]", "", whole) + (f".{fraction}" if fraction else ""))


def _last_mark(number: str) -> str:
    return re.sub(r"[^.,]", "", number)[-1:]
