"""Any result as rows, for `pandas.DataFrame`, `polars.DataFrame` or `csv.DictWriter`."""

import os
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import fields, is_dataclass
from typing import Any

Row = dict[str, Any]


def rows(result: object, *, key: str = "name") -> list[Row]:
    """A result as a list of flat dictionaries.

    A list or a timeline gives a row for each item. So does a mapping, with its keys in the column
    `key`. An item's nested values get dotted columns, such as `f1.mean`. If it holds one timeline,
    as a label set does, it is repeated for each span. A result with a natural table of its own,
    such as an evaluation, gives that.
    """
    if own := getattr(result, "to_rows", None):
        return list(own())
    if isinstance(result, Mapping):
        return [{key: name} | row for name, item in result.items() for row in _of_item(item)]
    if _is_list(result):
        return [row for item in result for row in _of_item(item)]  # type: ignore[attr-defined]
    return _of_item(result)


def flat(item: object) -> Row:
    """An item's values by their dotted names."""
    return dict(_cells(item, ()))


def _of_item(item: object) -> list[Row]:
    if hasattr(item, "to_rows") or _is_list(item):
        return rows(item)
    row = flat(item)
    nested = [name for name, cell in row.items() if hasattr(cell, "spans")]
    if len(nested) != 1:
        return [row]
    inner = rows(row.pop(name := nested[0]))
    return [row | {f"{name}.{k}" if k in row else k: v for k, v in one.items()} for one in inner]


def _cells(value: object, path: tuple[str, ...]) -> Iterator[tuple[str, object]]:
    if _is_list(value) or (parts := _parts(value)) is None:
        yield ".".join(path) or "value", str(value) if isinstance(value, os.PathLike) else value
    else:
        for name, part in parts.items():
            yield from _cells(part, (*path, str(name)))


def _parts(value: Any) -> Mapping[Any, object] | None:
    """The named parts of a dataclass, a named tuple or a mapping."""
    if is_dataclass(value):
        return {one.name: getattr(value, one.name) for one in fields(value) if one.repr}
    if isinstance(value, tuple) and hasattr(value, "_asdict"):
        return dict(value._asdict())
    return value if isinstance(value, Mapping) else None


def _is_list(value: object) -> bool:
    is_one_thing = isinstance(value, str | bytes | Mapping) or hasattr(value, "_fields")
    return isinstance(value, Iterable) and not is_one_thing
