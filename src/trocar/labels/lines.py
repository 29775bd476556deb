"""Lines with only spaces between their cells, such as `0:30 1:10 Clipping and cutting`."""

import io
import re
from collections.abc import Iterator
from itertools import islice, takewhile

from trocar.labels.names import VIDEO_ENDING, says_none, tidy

LIKE_A_TIME = re.compile(r"\d+(?:[.,:;]\d+)*|(?:\d+(?:[.,]\d+)? ?(?:h|m|min|s|sec) ?){1,3}")
TRUTH_VALUE = re.compile(r"true|false", re.I)
# A verdict or a confidence after a label. A whole number may be part of its name: "Step 2".
MARK = re.compile(rf"{TRUTH_VALUE.pattern}|0\.\d+|1\.0+", re.I)
_MARK_OR_CLOCK = re.compile(rf"{MARK.pattern}|\d+(?::\d\d)+(?:[.,]\d+)?", re.I)
_TIME, _CLOCK = r"\d++(?:[.,:;]\d++)*+", r"\d++(?::\d\d)++(?:[.,]\d++)?+"
_UNTIL = r"(?:[-\u2013\u2014~\u2192]|--?>|to|bis|à|a|do|hasta|until)"
RANGE = re.compile(rf"[(\[]?({_TIME})(?: ?{_UNTIL} ?|, (?=.*[)\]]))({_TIME})[)\]]?", re.I)
# In a line, bare numbers are a range only at its start or in brackets, unlike in `ports 2-3`.
_RANGE_IN_LINE = re.compile(
    rf"(?:^|(?<=[(\[])|(?<![\d:])(?={_CLOCK}))({_TIME}) ?{_UNTIL} ?({_TIME})(?![^\s:)\]])", re.I
)
_AROUND_TIMES = re.compile(rf"(?<!\S)(?:[(\[]({_CLOCK}|{_TIME} {_TIME})[)\]]:?|({_CLOCK}):)(?!\S)")
STILL = re.compile(
    r"(.*?)(?<!\d)(\d{1,9})(?:\.(?:jpe?g|png|bmp|tiff?)|(?<=frame_\d{6}))", re.I
)  # CVAT's names have no ending
_WIDE_GAP = re.compile(r" {2,}")
_DASHES = ("-", "\u2013", "\u2014")
_LINES_LOOKED_AT = 50


def cells_of_lines(text: str) -> Iterator[list[str]]:
    """Each line's times and marks as a cell apiece, and its other words as one cell."""
    first = list(filter(None, islice(_words(text), _LINES_LOOKED_AT)))
    timed = [words for words in first if LIKE_A_TIME.fullmatch(words[0])]
    if _has_a_word_to_a_cell(first, text):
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
    """Each line's words, without what joins or encloses times, as in `[0:30 - 1:10]`."""
    for line in io.StringIO(text):
        yield _AROUND_TIMES.sub(r"\1\2", _RANGE_IN_LINE.sub(r"\1 \2", tidy(line))).split()


def _opening_times(words: list[str]) -> tuple[list[str], list[str]]:
    """The times with which a line starts, and its other words."""
    times = list(takewhile(LIKE_A_TIME.fullmatch, words))
    rest = words[len(times) :]
    return times, rest[1:] if len(rest) > 1 and rest[0] in _DASHES else rest


def _has_only_clocks(times: list[str]) -> bool:
    return all(":" in time for time in times)


def _has_a_word_to_a_cell(lines: list[list[str]], text: str) -> bool:
    """As in `video01 10 30 Clipping`: lines of one length, with times after their first word."""
    if len(lines) < 2 or len(set(map(len, lines))) > 1:
        return False
    columns = list(zip(*lines[1:], strict=True))  # the first line may hold headings
    timed = [all(LIKE_A_TIME.fullmatch(w) or says_none(w) for w in one) for one in columns]
    if False not in timed or sum(timed[timed.index(False) :]) < 2:
        return False
    # `Open up 10 30` is one label, unless its first word is set apart, or is a number or a file.
    opening = text.lstrip().partition("\n")[0].strip()
    is_apart = len(_WIDE_GAP.split(opening)) == len(columns) or VIDEO_ENDING.search(lines[-1][0])
    return not timed[-1] or timed[0] or bool(is_apart)


def _ends_in_times(words: list[str]) -> bool:
    """One bare number is not enough, or any list of `video 1`, `video 2` would be labels."""
    times = list(takewhile(LIKE_A_TIME.fullmatch, words[:0:-1]))
    return len(times) > 1 or ":" in "".join(times)
