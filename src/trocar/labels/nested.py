"""JSON or XML of no known format, as a table: its timed records, each with what encloses it."""

from collections.abc import Iterator
from typing import Any
from xml.etree import ElementTree

from trocar.labels.columns import find_columns
from trocar.labels.lines import STILL
from trocar.labels.names import tidy
from trocar.labels.sheets import MAX_COLUMNS, Cell, Sheet, is_like_a_time
from trocar.labels.text import MAX_ROWS

_Record = dict[str, Cell]
_Route = tuple[str, ...]  # the keys that lead to a record, but for those that are names
_KEY = "key "
_DEEPEST = 12


def sheet_of(document: Any) -> Sheet | None:
    """The largest family of records that have a start; None if there is none."""
    families: dict[_Route, list[tuple[_Record, _Record]]] = {}
    for _, (route, above, own) in zip(range(MAX_ROWS), _records(document, (), {}), strict=False):
        families.setdefault(route, []).append((above, own))
    timed = {route: found for route, found in families.items() if _is_timed(*found[0])}
    if not timed:
        return None
    route = max(timed, key=lambda route: (len(timed[route]), len(route)))
    # What encloses a record may have a length or a name too, which is not the label's.
    records = [
        own | {_outer(key, own): cell for key, cell in above.items()} for above, own in timed[route]
    ]
    keys = list(dict.fromkeys(key for record in records for key in record))[:MAX_COLUMNS]
    rows = [
        (f"record {number}", [record.get(key, "") for key in keys])
        for number, record in enumerate(records, start=1)
    ]
    for key in keys:
        if key.startswith(_KEY) and len({record.get(key) for record in records}) > 1:
            keys[keys.index(key)] = "case" if "label" in find_columns(keys) else "label"
            break
    is_flat = len(timed) == 1 and not any(above for above, _ in timed[route])
    return Sheet("", keys, rows, ",", doubt="" if is_flat else "its records lie within others")


def as_document(element: ElementTree.Element, depth: int = 0) -> Any:
    """XML as JSON would hold it."""
    text = (element.text or "").strip()
    if depth > _DEEPEST or not (len(element) or element.attrib):
        return text
    children: dict[str, list[Any]] = {}
    for child in element:
        children.setdefault(child.tag.rpartition("}")[2], []).append(as_document(child, depth + 1))
    plain = {tag: one[0] for tag, one in children.items() if one[1:] == [] and _is_plain(one[0])}
    return element.attrib | children | plain | ({"text": text} if text else {})


def _records(node: Any, route: _Route, above: _Record) -> Iterator[tuple[_Route, _Record, _Record]]:
    if len(route) > _DEEPEST:
        return
    if isinstance(node, list) and not _is_pair(node):
        for item in node:
            yield from _records(item, (*route, ""), above)
    elif isinstance(node, list):
        yield route, above, _cells("segment", node)
    elif isinstance(node, dict) and _is_by_name(node):
        for name, item in node.items():
            yield from _records(item, (*route, ""), above | {f"{_KEY}{len(route)}": tidy(name)})
    elif isinstance(node, dict):
        # Lists of one length, such as `segments` and `labels`, are the columns of one table.
        lists = {key: one for key, one in node.items() if isinstance(one, list) and one}
        pairs = [one for one in lists.values() if all(map(_is_pair, one))]
        columns = {key: one for key, one in lists.items() if pairs and len(one) == len(pairs[0])}
        rest = {key: one for key, one in node.items() if key not in columns}
        own = {name: cell for item in rest.items() for name, cell in _cells(*item).items()}
        yield route, above, own
        zipped = [
            dict(zip(columns, row, strict=True)) for row in zip(*columns.values(), strict=True)
        ]
        for key, inner in (*rest.items(), ("", zipped)):
            if not _cells(key, inner):
                yield from _records(inner, (*route, key), above | own)


def _cells(key: str, value: Any) -> _Record:
    """A plain value, a pair of times or a list of words. What holds more has no cell."""
    key = tidy(key)
    if _is_pair(value):
        return _cells(f"{key} start", value[0]) | _cells(f"{key} end", value[1])
    if isinstance(value, list) and value and all(isinstance(one, str) for one in value):
        value = ", ".join(value)
    return {key: "" if value is None else tidy(str(value))} if _is_plain(value) else {}


def _outer(key: str, own: _Record) -> str:
    roles = find_columns([key]).keys() - {"case", "fps", "annotator", "track"}
    is_label = roles == {"label"} and "label" not in find_columns(list(own))
    return f"{key} (outer)" if key in own or (roles and not is_label) else key


def _is_timed(above: _Record, own: _Record) -> bool:
    """Whether a record has a start, or is a label of a numbered picture."""
    roles, cells = find_columns(list(own)[:MAX_COLUMNS]), list(own.values())
    if any(is_like_a_time(cells[column.index]) for column in roles.get("start", [])):
        return True
    return "label" in roles and any(STILL.fullmatch(str(c)) for c in (*above.values(), *cells))


def _is_by_name(node: dict[str, Any]) -> bool:
    """Whether its keys are data, as the names of videos are: each then holds the same kind."""
    kinds = {type(value) for value in node.values()}
    if kinds == {list} and "label" not in find_columns(list(node)[:MAX_COLUMNS]):
        records = [one[0] for one in node.values() if one and isinstance(one[0], dict)]
    elif kinds == {dict}:
        records = list(node.values())
    else:
        return False
    return all(record.keys() & records[0].keys() for record in records)


def _is_pair(value: Any) -> bool:
    return (
        isinstance(value, list)
        and len(value) == 2
        and all(_is_plain(one) and is_like_a_time(str(one)) for one in value)
    )


def _is_plain(value: Any) -> bool:
    return not isinstance(value, (list, dict))
