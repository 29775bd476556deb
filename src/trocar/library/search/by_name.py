"""Finding the stretches that bear a name, and the notes that hold it."""

import re
from collections import defaultdict
from collections.abc import Callable, Collection, Iterable
from functools import lru_cache
from itertools import chain
from operator import attrgetter
from typing import NamedTuple

from trocar.errors import UsageError
from trocar.labels.names import MAX_NAME_LETTERS, some_of, tidy
from trocar.labels.words import natural_key, squeezed
from trocar.library.arguments import one_or_many
from trocar.library.filters import FieldFilter, chosen_ids, spellings_of
from trocar.library.mentions import NOTE, CaseMentions, Mention, mentions
from trocar.library.privacy.hiding import privacy_by_case_id
from trocar.privacy.stretches import without
from trocar.store import Case, Store, notes
from trocar.timeline import Span, Timeline

_NOTE_S = 10.0

_squeezed = lru_cache(maxsize=65536)(squeezed)


class Audience(NamedTuple):
    """What somebody other than the owner may learn of. Of the notes, only shared ones."""

    case_ids: Collection[int]
    tracks: Collection[str]


def find(
    store: Store,
    name: str,
    *,
    within: Iterable[str] = (),
    fields: FieldFilter | None = None,
    phases: Iterable[str] = (),
    case_ids: Collection[int] | None = None,
    audience: Audience | None = None,
    on_note: Callable[[str], None] = lambda note: None,
) -> list[Mention]:
    """Every stretch of a phase, tool or tag whose name holds these words, and every such note.

    Letter case, accents and spaces do not matter, and part of a word will do. Hits are in the order
    of their cases' names, then of time, and what is hidden is cut out of them. With `phases`, a
    hit's middle lies in one of those. Nothing outside an `audience`'s reach is found or named.
    `on_note` is told of cases that were never judged for a label, and why nothing was found.
    """
    fits = _matcher(name)
    if not store.exists:
        raise UsageError("the library has no cases yet", code="no_cases")
    index, privacy = mentions(store), privacy_by_case_id(store)
    seen = index.by_id.keys() & privacy.keys() & set(audience.case_ids if audience else privacy)
    chosen = chosen_ids(store, within=within, fields=fields, case_ids=case_ids) & seen
    known = {one for one in index.names(seen) if not audience or one[0] in audience.tracks}
    names = {one for one in known if fits(one[1])}
    noted: dict[int, list[Mention]] = defaultdict(list)
    for note in notes.find(store):
        if note.case_id in chosen and (note.shared or not audience) and fits(note.text):
            its = index.by_id[note.case_id].timed.case
            noted[its.id] += _as_mention(note, its, privacy[its.id].hidden)
    during = spellings_of(one_or_many(phases), among=index.timelines.phases, kind="phase")

    hits: list[Mention] = []
    for case_id, case in index.by_id.items():
        if case_id in chosen:
            runs = [case.shown(one, privacy[case_id].hidden) for one in sorted(names & case.names)]
            runs += [noted[case_id]] if case_id in noted else []
            own = runs[0] if len(runs) == 1 else list(chain(*runs))
            if len(runs) > 1:
                own.sort(key=attrgetter("start_s"))
            hits += _in_phases(own, case, during) if during else own

    if not chosen:
        on_note("No case fits these filters.")
    elif not (names or hits):
        listed = some_of(sorted({label for _, label in known}, key=natural_key)) or "none yet"
        on_note(f"No label or note holds {tidy(name)!r}. The labels are: {listed}.")
    for text in index.unjudged_notes(names, chosen):
        on_note(text)
    return hits


def _matcher(typed: str) -> Callable[[str], bool]:
    if len(typed) > MAX_NAME_LETTERS:
        raise UsageError(f"a name has at most {MAX_NAME_LETTERS} letters, not {len(typed):,}")
    words = [squeezed(word) for word in re.split(r"[\s_]+", tidy(typed)) if word]
    if not (words := list(filter(str.isalnum, words)) or list(filter(None, words))):
        raise UsageError("give a name, or a part of one, to find")
    # A number is whole: G1 is not the start of G10.
    patterns = [re.compile(re.escape(word) + r"(?!\d)" * word[-1:].isdigit()) for word in words]

    def fits(text: str) -> bool:
        letters = _squeezed(text) if words[0].isalnum() else text
        return all(pattern.search(letters) for pattern in patterns)

    return fits


def _as_mention(note: notes.Note, case: Case, hidden: Timeline) -> list[Mention]:
    """The seconds after a note, as far as they are not hidden."""
    name, duration_s = case.name, case.duration_s
    span = Span(min(note.time_s, max(duration_s - 1, 0)), min(note.time_s + _NOTE_S, duration_s))
    shown = without([span], hidden).spans[:1] if hidden else (span,)
    return [Mention(name, one.start_s, one.end_s, note.text, "person", NOTE) for one in shown]


def _in_phases(hits: list[Mention], case: CaseMentions, phases: set[str]) -> list[Mention]:
    spans = [span for span in case.timed.timeline if span.label in phases]
    return [
        hit
        for span in spans
        for hit in hits
        if span.start_s <= (hit.start_s + hit.end_s) / 2 < span.end_s
    ]
