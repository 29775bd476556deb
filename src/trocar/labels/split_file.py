"""A split file: which cases to train on and which to test, as a table or as JSON.

Every form comes down to entries that put a case in a fold, on a side, or both.
"""

import json
import re
import unicodedata
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

from trocar.errors import InputError, UsageError
from trocar.labels.annotation import mistake
from trocar.labels.columns import find_columns, plain_words
from trocar.labels.names import is_formula_error, says_none, tidy
from trocar.labels.sheets import Sheet, as_text, read_sheets
from trocar.labels.text import read_text

MOST_FOLDS = 1000

_SIDES = {
    "train": "train|training",
    "val": "val|valid|validation|dev",
    "test": "test|testing|held out|holdout",
}
_SIDE_AFFIX = "(?: (?:set|split|ids?|cases?|videos?|files?))*"
_FOLD_HEADING = re.compile(r"\b(?:k?fold|split|cv)")
_WHOLE = re.compile(r"[0-9]{1,9}(?:\.0+)?(?:e\+0+)?")
_DEEPEST = 4


class Entry(NamedTuple):
    place: str
    case: str
    fold: str = ""
    side: str = ""  # with none, the case is tested in its fold and trained on in the others


@dataclass
class Split:
    """One fold's cases. With no `train`, it trains on all that are on neither other side."""

    name: str
    train: list[str] = field(default_factory=list)
    val: list[str] = field(default_factory=list)
    test: list[str] = field(default_factory=list)


def read_splits(path: Path, case_of: Callable[[str], str]) -> list[Split]:
    """The folds of a file. `case_of` gives the case that a name stands for, or raises."""
    is_json = path.suffix.lower() == ".json"
    entries = []
    for entry in _of_json(path) if is_json else _of_table(path):
        try:
            entries.append(entry._replace(case=case_of(entry.case)))
        except UsageError as error:
            raise mistake(path, entry.place, error) from error
    if not entries:
        raise InputError(f"{path}: it puts no case in a fold, or among train, val and test")
    names = list(dict.fromkeys(entry.fold for entry in entries if entry.fold)) or ["test"]
    if len(names) > MOST_FOLDS:
        raise InputError(f"{path}: a split has at most {MOST_FOLDS:,} folds, not {len(names):,}")
    if odd := next((one for one in entries if bool(one.side) != bool(entries[0].side)), None):
        found = odd.side or odd.fold
        raise mistake(path, odd.place, f"{found!r} mixes named folds with train, val and test")
    _check_fold_names(path, entries, names)
    return [_split(path, name, entries) for name in names]


def _check_fold_names(path: Path, entries: Sequence[Entry], names: Sequence[str]) -> None:
    """A slip in one cell would make a fold of its own."""
    worded = [name for name in names if not name.isdecimal()]
    stray = worded[0] if len(worded) == 1 and len(names) > 2 else None
    for place, _, fold, side in entries:
        if is_formula_error(fold.upper()):
            raise mistake(path, place, f"the fold is a formula's error, {fold.upper()}")
        if fold == stray and not side:
            raise mistake(path, place, f"the other folds are numbers, and {fold!r} is not")


def _split(path: Path, name: str, entries: Sequence[Entry]) -> Split:
    split, sides = Split(name), dict[str, str]()
    for place, case, fold, side in entries:
        if side and fold not in ("", name):
            continue
        side = side or ("test" if fold == name else "train")
        if case not in sides:
            sides[case] = side
            getattr(split, side).append(case)
        elif sides[case] != side:
            raise mistake(path, place, f"{case} is on both sides: in {sides[case]} and in {side}")
    # Folds of the training cases, beside one test set, do not say what each fold trains on.
    only_trains = {entry.side for entry in entries if entry.fold == name} == {"train"}
    if only_trains or not (split.val or split.test):
        raise InputError(f"{path}: {_called(name)} has no case of its own to test")
    if not (entries[0].side or split.train):
        raise InputError(f"{path}: all its cases are in {_called(name)}, so none is left to train")
    return split


def _called(fold: str) -> str:
    return "the split" if fold == "test" else f"the fold {fold!r}"


def _side_of(text: str) -> str:
    words = plain_words(unicodedata.normalize("NFKC", text))
    return next(
        (s for s, its in _SIDES.items() if re.fullmatch(f"({its}){_SIDE_AFFIX}", words)), ""
    )


def _fold_name(text: str) -> str:
    """One name for 1, 01 and 1.0, as a column with gaps or one that was typed may have them."""
    name = unicodedata.normalize("NFKC", text).lower()
    return f"{float(name):.15g}" if _WHOLE.fullmatch(name) else name


def _placed(place: str, case: str, value: str) -> Entry:
    side = _side_of(value)
    return Entry(place, case, "" if side else _fold_name(value), side)


def _of_table(path: Path) -> Iterator[Entry]:
    sheets = read_sheets(path, lambda header: _has_cases(header) or _has_sides(header))
    if not sheets:
        raise InputError(
            f"{path}: no row of headings has `case` beside `fold` or `split`, or `train` beside "
            "`test`"
        )
    if len(sheets) > 1:
        raise InputError(f"{path}: {len(sheets)} of its sheets hold a split; keep one")
    sheet = sheets[0]
    if _has_cases(sheet.header):
        yield from _by_case(path, sheet)
        return
    for place, cells in sheet.rows:
        for side, cell in zip(map(_side_of, sheet.header), cells, strict=True):
            if side and cell != "":
                yield Entry(place, as_text(cell), side=side)


def _has_cases(header: list[str]) -> bool:
    return "case" in find_columns(header) and sum(map(bool, header)) > 1


def _has_sides(header: list[str]) -> bool:
    return len(set(map(_side_of, header)) - {""}) > 1


def _by_case(path: Path, sheet: Sheet) -> Iterator[Entry]:
    """A row for each case, with its fold, its side, both, or its side in each of several folds."""
    at = find_columns(sheet.header)["case"][0].index
    rows = [
        (place, ["" if says_none(text) else text for text in map(as_text, cells)])
        for place, cells in sheet.rows
    ]
    filled = [
        index
        for index, heading in enumerate(sheet.header)
        if heading and index != at and any(cells[index] for _, cells in rows)
    ]
    of_sides = [i for i in filled if all(_side_of(cells[i]) for _, cells in rows if cells[i])]
    others = [index for index in filled if index not in of_sides]
    of_folds = [i for i in others if _FOLD_HEADING.search(plain_words(sheet.header[i]))]
    for index in of_folds:  # as a misspelt side would otherwise make folds of them all
        values = {cells[index]: place for place, cells in rows if cells[index]}
        if any(map(_side_of, values)):
            odd = next(value for value in values if not _side_of(value))
            raise mistake(path, values[odd], f"{odd!r} is none of train, val and test")
    if not (of_sides or of_folds) and len(others) == 1:
        # A column such as `is_test` holds ticks, and not folds.
        words = plain_words(sheet.header[others[0]]).split()
        of_folds = [] if any(map(_side_of, words)) else others
    if rows and (len(of_folds) > 1 or (of_folds and len(of_sides) > 1) or not of_sides + of_folds):
        raise InputError(f"{path}: it needs one column headed `fold`, or one of train and test")
    for place, cells in rows:
        fold = cells[of_folds[0]] if of_folds else ""
        if not cells[at] and any(cells[index] for index in of_sides + of_folds):
            raise mistake(path, place, "the case is missing")
        if fold and not of_sides:
            yield _placed(place, cells[at], fold)
        for index in (index for index in of_sides if cells[index]):
            own = sheet.header[index] if len(of_sides) > 1 else fold
            yield Entry(place, cells[at], _fold_name(own), _side_of(cells[index]))


def _of_json(path: Path) -> Iterator[Entry]:
    try:
        document = json.loads(read_text(path), object_pairs_hook=lambda pairs: _object(path, pairs))
    except (ValueError, RecursionError) as error:
        raise InputError(f"{path}: this is not JSON: {error}") from error
    if isinstance(document, Mapping) and all(map(_is_name, document.values())):
        for case, value in document.items():
            if not says_none(text := tidy(str(value))):
                yield _placed(repr(case), case, text)
    else:
        yield from _of_lists(document, ())


def _object(path: Path, pairs: list[tuple[str, object]]) -> dict[str, object]:
    """JSON would let the later of two entries for a case hide the earlier."""
    found: dict[str, object] = {}
    for name, value in pairs:
        if found.setdefault(name, value) != value:
            raise InputError(f"{path}: {name!r} is given twice")
    return found


def _of_lists(node: object, keys: tuple[str, ...]) -> Iterator[Entry]:
    """Lists of cases, each under the name of a side, of a fold, or both."""
    if len(keys) > _DEEPEST:
        return
    if isinstance(node, Mapping):
        has_sides = any(map(_side_of, node))  # what stands beside those is a remark
        for key, inner in node.items():
            if _side_of(key) or not has_sides:
                yield from _of_lists(inner, (*keys, key))
    elif isinstance(node, list) and keys and all(map(_is_name, node)):
        fold = " ".join(tidy(key) for key in keys if not _side_of(key) and key != "folds")
        side = next(filter(None, map(_side_of, keys)), "")
        yield from (Entry("/".join(keys), str(case), fold, side) for case in node)
    elif isinstance(node, list):
        for number, inner in enumerate(node, 1):
            yield from _of_lists(inner, (*keys, str(number)))


def _is_name(value: object) -> bool:
    return isinstance(value, str | int)
