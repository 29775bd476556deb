"""Records of the cases that went into a join, from which a split brings them back."""

import json
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import asdict, dataclass, field, replace
from typing import Any

from trocar.store import fields, labels, outside
from trocar.store.cases import Case
from trocar.store.signatures import Signature
from trocar.store.sources import fingerprint_of_parts
from trocar.store.store import Store

_SPLIT = "undone_joins"


@dataclass(frozen=True, slots=True)
class FormerCase:
    """A case as it was before a join: its name, alias, parts and fields."""

    name: str
    alias_seed: str
    parts: list[str]
    """The fingerprints of its recordings, in order."""
    fields: dict[str, str] = field(default_factory=dict)
    references: dict[str, str] = field(default_factory=dict)
    """By track, the annotator whose labels counted."""
    is_endoscopic: bool | None = None
    field_signatures: dict[str, Signature] = field(default_factory=dict)

    def with_parts(self, renamed: Mapping[str, str]) -> "FormerCase":
        """The same case, where some of its recordings have other fingerprints."""
        return replace(self, parts=[renamed.get(part, part) for part in self.parts])


def as_it_is(store: Store, case: Case) -> FormerCase:
    return FormerCase(
        case.name,
        case.alias_seed or case.fingerprint,
        [part.fingerprint for part in store.cases.sources(case)],
        fields.of_case(store, case),
        {one.track: one.annotator for one in labels.sets(store, case) if one.is_reference},
        outside.said_endoscopic(store, case),
        fields.signatures(store, case),
    )


def of_case(store: Store, case: Case) -> list[FormerCase]:
    """Oldest first, so a former case comes before any that it was joined into."""
    query = "SELECT record FROM former_cases WHERE case_id = ? ORDER BY id"
    return [_decoded(json.loads(row[0])) for row in store.catalogue.query(query, [case.id])]


def remember(store: Store, case: Case, formers: Iterable[FormerCase]) -> None:
    """Add those that have some of the case's parts, but not all, and that it does not know yet."""
    own = {part.fingerprint for part in store.cases.sources(case)}
    with store.catalogue.writing() as db:
        known = [set(former.parts) for former in of_case(store, case)]
        for former in formers:
            if (parts := set(former.parts)) < own and parts not in known:
                known.append(parts)
                db.execute(
                    "INSERT INTO former_cases (case_id, record) VALUES (?, ?)",
                    [case.id, json.dumps(asdict(former))],
                )


def note_split(store: Store, parts: Iterable[str]) -> None:
    """Record that these recordings do not belong together, so that no restore joins them again."""
    with store.catalogue.writing():
        store.catalogue.set_setting(_SPLIT, [*store.catalogue.setting(_SPLIT, []), _key(parts)])


def were_split(store: Store, parts: Sequence[str]) -> bool:
    """Whether a join of these recordings was undone, and they are still apart."""
    if len(parts) < 2 or _key(parts) not in store.catalogue.setting(_SPLIT, []):
        return False
    return len({case.id if (case := store.cases.holding(part)) else 0 for part in parts}) > 1


def _decoded(record: dict[str, Any]) -> FormerCase:
    signatures = {name: Signature(*one) for name, one in record.pop("field_signatures", {}).items()}
    return FormerCase(**record, field_signatures=signatures)


def _key(parts: Iterable[str]) -> str:
    return fingerprint_of_parts(sorted(parts))
