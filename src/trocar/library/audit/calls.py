"""Logging a call of a verb by its rule, and finding the cases that the call concerns."""

from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass
from inspect import BoundArguments
from typing import Any, TypeVar

from trocar.errors import TrocarError
from trocar.library.aliases import alias_of, as_alias
from trocar.library.audit.events import Action, record_aliases
from trocar.store import Case, Store, collections, notes

Arguments = Mapping[str, Any]  # those that were given, by name
Result = TypeVar("Result")

# Verbs agree on these names, so a new verb's events name its cases with no further work.
_CASE_ARGUMENTS = ("case", "cases", "first", "second", "query", "moments", "right", "wrong")


@dataclass(frozen=True, slots=True)
class Entry:
    """What the log says of a call."""

    action: Action
    detail: str
    cases_in_result: Callable[[Any], Iterable[str | Case]] | None = None
    """For a verb whose arguments do not tell all its cases."""
    subjects: tuple[str, ...] = (*_CASE_ARGUMENTS, "note_id", "collection")
    """The arguments whose cases get an event each."""
    after: int = 1
    """How many such calls make a viewing."""


Rule = Entry | Callable[[Store, Arguments], Entry | None] | None
"""The same entry for every call, or one chosen by its arguments, or none."""


def logged_call(verb: Callable[..., Result], rule: Rule, call: BoundArguments) -> Result:
    """Call a verb, and log it unless it fails."""
    given, store = call.arguments, call.args[0]
    for name in given.keys() & _CASE_ARGUMENTS:
        if isinstance(given[name], Iterator):  # it is read twice
            given[name] = list(given[name])
    # Beforehand, since the call may rename or remove what its arguments name.
    entry = rule(store, given) if callable(rule) else rule
    aliases = _aliases_in(store, given, entry.subjects) if entry else []
    result = verb(*call.args, **call.kwargs)
    if entry:
        if entry.cases_in_result:
            aliases += _aliases_in(store, {"cases": entry.cases_in_result(result)}, ["cases"])
        record_aliases(store, entry.action, entry.detail, aliases, after=entry.after)
    return result


def _aliases_in(store: Store, given: Arguments, subjects: Iterable[str]) -> list[str]:
    found: list[str] = []
    for name in (name for name in subjects if given.get(name) is not None):
        with suppress(TrocarError, TypeError, LookupError):  # the verb says what is wrong
            if given.get("aliased"):
                found.append(as_alias(given[name]))
            else:
                found += map(alias_of, filter(None, _cases_in(store, name, given[name])))
    return found


def _cases_in(store: Store, name: str, value: Any) -> Iterator[Case | None]:
    if name == "note_id":
        yield store.cases.with_id(notes.with_id(store, value).case_id)
    elif name == "collection":
        ids = dict.fromkeys(moment.case_id for moment in collections.get(store, value).moments)
        yield from map(store.cases.with_id, ids)
    else:
        for one in [value] if isinstance(value, str | Case) else value:
            # A hit or a mention has its case, and a moment begins with it.
            case = one if isinstance(one, str | Case) else getattr(one, "case", None) or one[0]
            yield case if isinstance(case, Case) else store.cases.named(case)
