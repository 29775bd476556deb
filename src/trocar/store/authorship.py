"""Who said what in a revision.

A revision is its author's, but for the stretches that it kept of other people's work. Those are
listed in its `inherited`, so a second keeps its author however its span is later cut or joined.
"""

from collections.abc import Iterable, Mapping
from dataclasses import replace

from trocar.actor import current_actor
from trocar.labels.names import name_key
from trocar.privacy.stretches import without
from trocar.store.revisions import Revision
from trocar.timeline import Span, Timeline

Authorship = Mapping[str, Timeline]
"""By author, where they said that a label is present or absent. Labels are their `name_key`s."""


def authorship(revision: Revision) -> Authorship:
    """Every author's part of a revision. Work from before authors were kept is under ""."""
    own = less(_said(revision), _all(revision.inherited))
    return combined(revision.inherited, {revision.author: own})


def credited(revision: Revision, known: Authorship) -> Revision:
    """The revision, with these authors. What they do not cover is its own author's."""
    said = _said(revision) if known.keys() - {revision.author} else Timeline()
    others = {who: common(its, said) for who, its in known.items() if who != revision.author}
    return replace(revision, inherited=combined(others))


def claimed(spans: Iterable[Span]) -> Authorship:
    """These spans as the word of whoever is acting, even where a colleague had said the same."""
    return {current_actor().user: _keyed(spans)}


def carried_over(before: Revision, after: Revision) -> Authorship:
    """The authors of what `after` kept of `before`."""
    if not before.inherited and before.author == after.author:
        return {}
    changed = differences(before, after)
    return {who: less(its, changed) for who, its in authorship(before).items()}


def differences(first: Revision, second: Revision) -> Timeline:
    """By label, the stretches of which people say different things in two revisions."""
    present = unshared(_keyed(first.by_people), _keyed(second.by_people))
    return _keyed([*present, *unshared(_keyed(first.judged), _keyed(second.judged))])


def overlaid(top: Authorship, bottom: Authorship) -> Authorship:
    """`top`, and `bottom` where that names nobody."""
    named = _all(top)
    return combined(top, {who: less(its, named) for who, its in bottom.items()})


def combined(*parts: Authorship) -> dict[str, Timeline]:
    found: dict[str, list[Span]] = {}
    for part in parts:
        for who, spans in part.items():
            found.setdefault(who, []).extend(spans)
    return {who: _keyed(found[who]) for who in sorted(found) if found[who]}


def less(spans: Iterable[Span], holes: Iterable[Span]) -> Timeline:
    """The parts of some spans that no hole of the same label covers."""
    by_key = _by_key(holes)
    return Timeline(
        part for key, own in _by_key(spans).items() for part in without(own, by_key.get(key, ()))
    )


def common(spans: Timeline, others: Iterable[Span]) -> Timeline:
    """The parts of some spans that others of the same label cover."""
    return less(spans, less(spans, others))


def unshared(first: Timeline, second: Timeline) -> Timeline:
    """By label, the stretches that only one of two timelines has."""
    return Timeline([*less(first, second), *less(second, first)])


def _said(revision: Revision) -> Timeline:
    return _keyed([*revision.by_people, *revision.judged])


def _all(known: Authorship) -> list[Span]:
    return [span for spans in known.values() for span in spans]


def _keyed(spans: Iterable[Span]) -> Timeline:
    by_key = _by_key(spans).items()
    return Timeline(Span(s.start_s, s.end_s, key) for key, own in by_key for s in own).joined()


def _by_key(spans: Iterable[Span]) -> dict[str, list[Span]]:
    keys: dict[str, str] = {}
    found: dict[str, list[Span]] = {}
    for span in spans:
        if span.label not in keys:
            keys[span.label] = name_key(span.label)
        found.setdefault(keys[span.label], []).append(span)
    return found
