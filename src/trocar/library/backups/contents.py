"""The schema of a backup's `backup.json`, and the upgrade of its older format.

Pydantic checks a backup against these types, so a field that is added here is validated too.
"""

import os
from base64 import b64decode
from dataclasses import dataclass, field
from datetime import date, datetime
from functools import cache
from typing import Annotated, Any

from pydantic import AfterValidator, BeforeValidator, FailFast, Field, TypeAdapter, ValidationError

from trocar.library.arguments import FASTEST_RATE_HZ, SLOWEST_RATE_HZ
from trocar.library.colours import colour_order
from trocar.library.intake.relinking import hashes_of
from trocar.library.privacy.hiding import library_is_endoscopic
from trocar.library.retention import RETENTION, RetentionRule
from trocar.store import (
    Case,
    Store,
    boxes,
    collections,
    fields,
    former_cases,
    former_names,
    labels,
    notes,
    outside,
    training_sets,
    withdrawals,
)
from trocar.store.boxes import SaidBox
from trocar.store.former_cases import FormerCase
from trocar.store.migrations import m003_columns_for_meanings as format_1
from trocar.store.migrations.m009_procedures import procedure_of_models
from trocar.store.models import ModelEntry
from trocar.store.revisions import Revision, encode_spans
from trocar.store.signatures import Signature
from trocar.store.withdrawals import Mark
from trocar.timeline import Timeline
from trocar.video.motion_hash import MotionHash
from trocar.video.perceptual_hash import PerceptualHash
from trocar.video.reading import Reading

FORMAT_VERSION = 2

_Id = Annotated[str, Field(pattern=r"^[0-9a-f]{8,64}$")]
_Seconds = Annotated[float, Field(ge=0, allow_inf_nan=False)]
_Name = Annotated[str, Field(min_length=1)]
_SPANS = TypeAdapter(Annotated[list[tuple[_Seconds, _Seconds, str, float | None, str]], FailFast()])


def _revision(saved: Any) -> Revision:
    spans = _SPANS.validate_python(saved["timeline"])
    for more in (saved.get("judged", []), *saved.get("inherited", {}).values()):
        _SPANS.validate_python(more)
    return Revision.decoded(saved | {"timeline": spans})


def _checked_mark(mark: Mark) -> Mark:
    datetime.fromisoformat(mark.withdrawal.withdrawn_at)
    for text in mark.motion_hashes:
        MotionHash.from_bytes(b64decode(text))
    return mark


@dataclass(frozen=True, slots=True)
class SavedCase:
    name: _Name
    fingerprint: _Id
    frame_rate: Annotated[float, Field(gt=0, allow_inf_nan=False)]
    parts: Annotated[dict[_Id, Any], Field(min_length=1)]
    """By fingerprint and in order, where each was last seen."""
    fields: dict[str, str]
    history: Annotated[list[Annotated[Revision, BeforeValidator(_revision)]], FailFast()]
    is_endoscopic: bool | None = None
    """What a person said that the case is."""
    alias_seed: str | None = None
    likenesses: Annotated[list[PerceptualHash], FailFast()] = field(default_factory=list)
    """A hash for each part, or none at all. They find a recording whose bytes have changed."""
    formers: Annotated[list[FormerCase], FailFast()] = field(default_factory=list)
    boxes: Annotated[list[SaidBox], FailFast()] = field(default_factory=list)
    readings: Annotated[list[Reading], FailFast()] = field(default_factory=list)
    """How each part was read, which its times and boxes go by. Empty if as by Trocar 0.1.0."""
    former_names: Annotated[list[_Name], FailFast()] = field(default_factory=list)
    added_on: date | None = None
    field_signatures: dict[str, Signature] = field(default_factory=dict)

    def __post_init__(self) -> None:
        # Not left to pydantic, which refuses a path that is not UTF-8.
        if not all(isinstance(path, str) and "\0" not in path for path in self.parts.values()):
            raise ValueError("a recording's place is a path")
        if self.likenesses and len(self.likenesses) != len(self.parts):
            raise ValueError("each part has one perceptual hash")
        if self.readings and len(self.readings) != len(self.parts):
            raise ValueError("each part has one reading")
        if not all(box.is_sound for box, *_ in self.boxes):
            raise ValueError("a box lies within the picture, and ends after it starts")


@dataclass(frozen=True, slots=True)
class SavedNote:
    fingerprint: _Id
    time_s: _Seconds
    text: str
    shared: bool
    signature: Signature = field(default_factory=Signature)
    origin: str = ""


@dataclass(frozen=True, slots=True)
class SavedCollection:
    name: _Name
    shared: bool
    moments: Annotated[list[tuple[_Id, _Seconds, _Seconds]], FailFast()]
    origin: str = ""


@dataclass(frozen=True, slots=True)
class Contents:
    __pydantic_config__ = {"revalidate_instances": "always"}  # noqa: RUF012

    rate_hz: Annotated[float, Field(ge=SLOWEST_RATE_HZ, le=FASTEST_RATE_HZ)]
    endoscopic: bool
    stock_model: _Id | None
    """The untrained model, which carries the library's encoder, unless that was damaged."""
    models: Annotated[list[ModelEntry], FailFast()]
    cases: Annotated[list[SavedCase], FailFast()]
    notes: Annotated[list[SavedNote], FailFast()]
    collections: Annotated[list[SavedCollection], FailFast()]
    colour_order: Annotated[list[str], FailFast()] = field(default_factory=list)
    uploads: Annotated[list[_Id], FailFast()] = field(default_factory=list)
    """The recordings that are in the backup itself."""
    first_model: _Id | None = None
    """As `stock_model`, for the first encoder of a library that has changed its own."""
    withdrawals: Annotated[list[Annotated[Mark, AfterValidator(_checked_mark)]], FailFast()] = (
        field(default_factory=list)
    )
    retention: RetentionRule | None = None
    training_sets: dict[_Id, Annotated[list[_Id], FailFast()]] = field(default_factory=dict)


def contents_of(store: Store) -> Contents:
    """All people's work, of one moment. Models and uploads are listed, not yet copied."""
    for case in store.cases:  # slow for an old library's cases, so done before writers must wait
        hashes_of(store, case)
    with store.catalogue.writing():
        keys, added = store.cases.fingerprints(), store.cases.days_added()
        rule = store.catalogue.setting(RETENTION)
        return Contents(
            rate_hz=store.rate_hz,
            endoscopic=library_is_endoscopic(store),
            stock_model=None,
            models=[entry for entry in store.models.entries() if entry.origin != "stock"],
            cases=[_saved_case(store, case, added.get(case.id)) for case in store.cases],
            notes=[
                SavedNote(
                    keys[note.case_id],
                    note.time_s,
                    note.text,
                    note.shared,
                    Signature(note.author, note.saved_at),
                    note.origin,
                )
                for note in notes.find(store)
            ],
            collections=[
                SavedCollection(
                    one.name,
                    one.shared,
                    [(keys[m.case_id], m.start_s, m.end_s) for m in one.moments],
                    one.origin,
                )
                for one in collections.every(store)
            ],
            colour_order=colour_order(store),
            withdrawals=withdrawals.marks(store),
            retention=RetentionRule(**rule) if rule else None,
            training_sets=training_sets.every(store),
        )


def _saved_case(store: Store, case: Case, added_on: date | None) -> SavedCase:
    return SavedCase(
        added_on=added_on,
        name=case.name,
        fingerprint=case.fingerprint,
        frame_rate=case.frame_rate,
        parts={part.fingerprint: os.fspath(part.path) for part in store.cases.sources(case)},
        fields=fields.of_case(store, case),
        history=labels.history(store, case),
        is_endoscopic=outside.said_endoscopic(store, case),
        alias_seed=case.alias_seed,
        likenesses=[PerceptualHash(**one) for one in store.cases.perceptual_hashes(case)],
        formers=former_cases.of_case(store, case),
        boxes=boxes.of_case(store, case),
        readings=list(case.readings),
        field_signatures=fields.signatures(store, case),
        former_names=former_names.of_case(store, case),
    )


def encoded(value: Any) -> object:
    """For `json.dumps`, which asks about each value that it does not know."""
    if isinstance(value, date):
        return value.isoformat()
    if isinstance(value, Timeline):
        return encode_spans(value)
    return {name: getattr(value, name) for name in value.__dataclass_fields__}


def decoded(saved: Any, *, format: int) -> Contents:
    """Raises ValueError, with the place of the first fault."""
    try:
        return _adapter().validate_python(upgraded(saved) if format == 1 else saved)
    except ValidationError as error:
        first = error.errors(include_input=False, include_url=False)[0]
        raise ValueError(f"{'.'.join(map(str, first['loc']))[:200]}: {first['msg']}") from None
    except AttributeError as error:
        raise ValueError("its contents are not laid out as a backup's") from error


def upgraded(saved: dict[str, Any]) -> dict[str, Any]:
    """Format 1 as format 2. What format 1 merely lacks has a default in the types above.

    Its revisions are told by their shape, in `Revision.decoded`.
    """
    for case in saved["cases"]:
        case["is_endoscopic"] = format_1.endoscopic_of(case["fields"].get("endoscopic", ""))
    named = [
        case["fields"]["procedure"] for case in saved["cases"] if "procedure" in case["fields"]
    ]
    for model in saved["models"]:
        if model["task"] == "phases":
            model["procedure"] = procedure_of_models(named)
    return saved


@cache
def _adapter() -> TypeAdapter[Contents]:
    return TypeAdapter(Contents)
