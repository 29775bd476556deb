"""Dates as people and spreadsheets write them."""

import re
from calendar import monthrange
from contextlib import suppress
from datetime import date, timedelta
from functools import lru_cache
from typing import NamedTuple

from trocar.labels.words import plain_text

ORDERS = ("dmy", "mdy", "ymd")
_SPREADSHEET_EPOCH = date(1899, 12, 30)
# In English, German, French, Spanish, Italian, Portuguese and Dutch, without accents.
_MONTHS = (
    "january januar janvier enero gennaio janeiro januari",
    "february februar fevrier febrero febbraio fevereiro februari",
    "march marz mrz mars marzo marco maart mrt",
    "april avril abril aprile",
    "may mai mayo maggio maio mei",
    "june juni juin junio giugno junho",
    "july juli juillet julio luglio julho",
    "august aout agosto augustus",
    "september septembre septiembre settembre setembro",
    "october oktober octobre octubre ottobre outubro",
    "november novembre noviembre novembro",
    "december dezember decembre diciembre dicembre dezembro",
)
_TIME = re.compile(
    r"(?:t|,? (?:at )?)\d{1,2}:\d\d(?::\d\d(?:[.,]\d+)?)? ?(?:[ap]m)?(?:z| ?[+-]\S+)?$"
)
_FILLERS = re.compile(
    r"^(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*|(?<=\d)(?:st|nd|rd|th|er)\b|\b(?:of|de)\b|[年月日]"
)


class Period(NamedTuple):
    """A day, a month or a year. Both ends belong to it."""

    first: date
    last: date


@lru_cache(maxsize=65536)
def readings(text: str, *, bare_numbers: bool = False) -> dict[str, Period]:
    """What a text means under each of `ORDERS` that it fits; nothing if it is no date.

    With `bare_numbers`, a year, `20240305` and a spreadsheet's count of days are dates too.
    """
    text = _TIME.sub("", plain_text(text).strip())
    if re.fullmatch(r"[0-9]+(\.[0-9]+)?", text) and not re.fullmatch(r"\d\d\.\d{4}", text):
        return _of_number(text) if bare_numbers else {}
    parts = re.findall(r"[0-9]+|[^\s0-9,./-]+", _FILLERS.sub(" ", text))
    numbers = [part for part in parts if re.fullmatch(r"[0-9]{1,4}", part)]
    words = [part for part in parts if part not in numbers]
    if words:
        return _of_named_month(words, numbers)
    if len(numbers) == 2:
        month, year = sorted(numbers, key=len)
        return _under_any_order(year, month) if len(year) == 4 else {}
    if len(numbers) != 3:
        return {}
    first, second, third = numbers
    if len(first) == 4:
        return _under_any_order(first, second, third)
    found = {"dmy": _period(third, second, first), "mdy": _period(third, first, second)}
    if "-" in text and len(first) == len(third) == 2:
        found["ymd"] = _period(first, second, third)
    return {order: period for order, period in found.items() if period}


def _of_number(text: str) -> dict[str, Period]:
    if len(whole := text.partition(".")[0]) == 5:
        day = _SPREADSHEET_EPOCH + timedelta(days=int(whole))
        return dict.fromkeys(ORDERS, Period(day, day))
    if len(text) == 8:
        return _under_any_order(text[:4], text[4:6], text[6:]) or readings(
            f"{text[:2]}/{text[2:4]}/{text[4:]}"
        )
    return _under_any_order(text) if len(text) == 4 else {}


def _of_named_month(words: list[str], numbers: list[str]) -> dict[str, Period]:
    months = [
        str(number)
        for number, names in enumerate(_MONTHS, 1)
        if any(name.startswith(words[0]) for name in names.split())
    ]
    if len(words) != 1 or len(words[0]) < 3 or len(months) != 1:
        return {}
    if len(numbers) == 2:
        day, year = numbers[::-1] if len(numbers[0]) == 4 else numbers
        return _under_any_order(year, months[0], day)
    return _under_any_order(numbers[0], months[0]) if list(map(len, numbers)) == [4] else {}


def _under_any_order(year: str, month: str = "", day: str = "") -> dict[str, Period]:
    return dict.fromkeys(ORDERS, period) if (period := _period(year, month, day)) else {}


def _period(year: str, month: str, day: str) -> Period | None:
    with suppress(ValueError):
        number = int(year)
        if len(year) == 2:
            number += 2000 if 2000 + number <= date.today().year + 1 else 1900
        if 1900 <= number < 2200:
            last_month = int(month or 12)
            return Period(
                date(number, int(month or 1), int(day or 1)),
                date(number, last_month, int(day or monthrange(number, last_month)[1])),
            )
    return None
