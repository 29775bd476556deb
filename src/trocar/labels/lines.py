"""Lines with only spaces between their cells, such as `0:30 1:10 Clipping and cutting`."""

import io
import re
from collections.abc import Iterator
from itertools import islice, takewhile

from trocar.labels.names import tidy

LIKE_A_TIME = re.compile(r"\d+(?:[.,:;]\d+)*|(?:\d+(?:[.,]\d+)? ?(?:h|m|min|s|sec) ?){1,3}")
TRUTH_VALUE = re.compile(r"true|false", re.I)
# A verdict or a confidence after a label. A whole number may be part of its name: "Step 2".
MARK = re.compile(rf"{TRUTH_VALUE.pattern}|0\.\d+|1\.0+", re.I)
_MARK_OR_CLOCK = re.compile(rf"{MARK.pattern}|\d+(?::\d\d)+(?:[.,]\d+)?", re.I)
_DASH_BETWEEN_CLOCKS = re.compile(r"(:\d\d(?:[.,]\d+)?) ?[-\u2013\u2014] ?(?=\d+:\d\d)")
_DASHES = ("-", "\u2013", "\u2014")
_LINES_LOOKED_AT = 50


def cells_of_lines(text: str) -> Iterator[list[str]]:
    """Each line's times and marks as a cell apiece, and its other words as one cell."""
    first = list(filter(None, islice(_words(text), _LINES_LOOKED_AT)))
    timed = [words for words in first if LIKE_A_TIME.fullmatch(words[0])]
    if not timed and _has_a_word_to_a_cell(first):
        yield from _words(text)
        return
    numbers_are_cells = not any(_has_only_clocks(_opening_times(words)[0]) for words in timed)
    is_last = _MARK_OR_CLOCK.fullmatch
    if not timed:  # the label may come first, as in `Clipping 0:30 1:10`
        timed, is_last = list(filter(_ends_in_times, first)), LIKE_A_TIME.fullmatch
    # A word at the end is a column only if every line has one.
    rests = (_opening_times(words)[1] for words in timed)
    columns = min((len(list(takewhile(is_last, rest[:0:-1]))) for rest in rests), default=0)
    for words in _words(text):
        times, rest = _opening_times(words)
        if not numbers_are_cells and times and times[-1].isdecimal() and ":" in times[0]:
            rest.insert(0, times.pop())  # as in `0:30 4 ports`
        cut = max(len(rest) - columns, 1)
        if not all(map(is_last, rest[cut:])):
            cut = len(rest)
        yield [*times, " ".join(rest[:cut]).removesuffix(" -").removesuffix(":"), *rest[cut:]]


def _words(text: str) -> Iterator[list[str]]:
    """Each line's words, without the dash in `0:30 - 1:10` or `0:30-1:10`."""
    for line in io.StringIO(text):
        yield _DASH_BETWEEN_CLOCKS.sub(r"\1 ", tidy(line)).split()


def _opening_times(words: list[str]) -> tuple[list[str], list[str]]:
    """The times with which a line starts, and its other words."""
    times = list(takewhile(LIKE_A_TIME.fullmatch, words))
    rest = words[len(times) :]
    if len(rest) > 1 and rest[0] in _DASHES and LIKE_A_TIME.fullmatch(rest[1]):
        times, rest = [*times, rest[1]], rest[2:]
    return times, rest[1:] if len(rest) > 1 and rest[0] in _DASHES else rest


def _has_only_clocks(times: list[str]) -> bool:
    return all(":" in time for time in times)


def _has_a_word_to_a_cell(lines: list[list[str]]) -> bool:
    """As in `video01 10 30 Clipping`: lines of one length, with times among their words."""
    if len(lines) < 2 or len(set(map(len, lines))) > 1 or any(map(_ends_in_times, lines)):
        return False
    columns = zip(*lines[1:], strict=True)  # the first line may hold headings
    return sum(all(map(LIKE_A_TIME.fullmatch, column)) for column in columns) > 1


def _ends_in_times(words: list[str]) -> bool:
    """One bare number is not enough, or any list of `video 1`, `video 2` would be labels."""
    times = list(takewhile(LIKE_A_TIME.fullmatch, words[:0:-1]))
    return len(times) > 1 or ":" in "".join(times)
