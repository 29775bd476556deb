"""Sets of phases that people labelled apart, and how far they agree."""

from collections.abc import Iterable
from dataclasses import dataclass
from itertools import combinations

from trocar.labels.names import name_key
from trocar.metrics.annotators import Agreement, compare_annotators
from trocar.store import Case, Store, labels
from trocar.store.revisions import RevisionSummary
from trocar.timeline import PHASE_TRACK, Timeline


@dataclass(frozen=True, slots=True)
class AnnotatedSet:
    annotator: str  # empty for the set that everybody edits together
    is_reference: bool
    timeline: Timeline  # what people labelled, without accepted predictions


@dataclass(frozen=True, slots=True)
class CaseAgreement:
    sets: list[AnnotatedSet]  # the finished ones, the reference first
    pairs: dict[tuple[str, str], Agreement]  # by the annotators of each two of those
    unfinished: list[str]  # who is still labelling apart


def agreement(store: Store, case: str | Case) -> CaseAgreement:
    """Each person's phases of a case, and how far each two of them agree."""
    found = store.cases[case]
    drafting = drafting_annotators(labels.summaries(store, found))
    every = [one for one in labels.sets(store, found) if one.track == PHASE_TRACK]
    sets = [
        AnnotatedSet(one.annotator, one.is_reference, one.by_people)
        for one in every
        if one.by_people and name_key(one.annotator) not in drafting
    ]
    pairs = {
        (first.annotator, second.annotator): compare_annotators(first.timeline, second.timeline)
        for first, second in combinations(sets, 2)
    }
    unfinished = [
        one.annotator for one in every if one.labels and name_key(one.annotator) in drafting
    ]
    return CaseAgreement(sets, pairs, unfinished)


def drafting_annotators(history: Iterable[RevisionSummary]) -> set[str]:
    """The `name_key`s of those who have begun a set apart, and have not finished it."""
    steps: dict[str, list[bool]] = {}  # by annotator, whether each act left their set a draft
    undone: dict[str, list[bool]] = {}
    for one in history:
        if one.track != PHASE_TRACK or one.is_reference:
            continue
        key = name_key(one.annotator)
        done, taken_back = steps.setdefault(key, []), undone.setdefault(key, [])
        if one.action == "undone":
            taken_back.extend([done.pop()] if done else [])
        elif one.action == "redone":
            done.extend([taken_back.pop()] if taken_back else [])
        else:
            done.append(done[-1] if done and one.action == "renamed" else one.action == "drafted")
    return {key for key, done in steps.items() if done and done[-1]}
