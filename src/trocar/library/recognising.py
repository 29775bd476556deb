"""How familiar each case looks to each procedure's model.

It is judged on a few frames and the first encoder. So it costs the same however many procedures
there are, and training one of them changes nothing for the others.
"""

from collections.abc import Iterable, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import lru_cache

import numpy as np

from trocar.encoder import Encoder
from trocar.errors import LibraryError
from trocar.store import Case, Footage, Store
from trocar.store.active_models import PROCEDURE_TASK
from trocar.store.arrays import sound_arrays, write_arrays
from trocar.training import Model, Operation
from trocar.training.arrays import Floats
from trocar.training.recogniser import Recogniser, appearance, sample_positions

_FILE = "recogniser.safetensors"
_ENCODER = "recogniser_encoder"


def sample_of(store: Store, case: Footage) -> Floats:
    """The appearance of a few frames, kept once it is worked out. Needs the case's lock."""
    files, first = store.files(case), store.encoders.first
    if (kept := stored_sample(store, case)) is not None:
        return kept
    positions = sample_positions(len(files.frames)).tolist()
    if files.has_features(first):
        stored = files.features(first)
        features = np.concatenate([stored[at : at + 1] for at in positions])
    else:
        features = first.encode([files.frames[at] for at in positions])
    sample = appearance(features).astype(np.float16)
    write_arrays(files.sample_file(first), {"appearance": sample})
    return sample.astype(np.float32)


def stored_sample(store: Store, case: Footage) -> Floats | None:
    kept = sound_arrays(store.files(case).sample_file(store.encoders.first))
    return kept["appearance"].astype(np.float32) if kept else None


def with_recogniser(store: Store, model: Model, operations: Sequence[Operation]) -> Model:
    """A phase model that also knows how these operations look."""
    ids = {key: case_id for case_id, key in store.cases.fingerprints().items()}
    samples, durations_s = [], []
    for key in sorted(operation.key for operation in operations):
        with store.case_lock(key):
            if case := store.cases.with_id(ids.get(key, 0)):
                samples.append(sample_of(store, case))
                durations_s.append(case.duration_s)
    return replace(
        model,
        about={**model.about, _ENCODER: store.encoders.first.id},
        files={**model.files, _FILE: Recogniser.fit(samples, durations_s).saved()},
    )


def recogniser_of(model: Model, first: Encoder) -> Recogniser | None:
    """None for a model from before recognition, or from a library with another first encoder."""
    return _loaded(model) if model.about.get(_ENCODER) == first.id else None


def prepare(store: Store, case: Footage) -> None:
    """Store a case's sample, unless the first encoder is damaged."""
    with suppress(LibraryError):
        sample_of(store, case)


def likeliest(store: Store, case: Footage, models: Sequence[Model]) -> list[Model]:
    """The phase model that a new case looks most familiar to, unless it does to none."""
    prepare(store, case)
    scores = _familiarity(store, case, models)
    best = max(scores, key=scores.__getitem__, default=None)
    return [best] if best and scores[best] >= 0 else []


def record(store: Store, cases: Iterable[Case], models: Sequence[Model]) -> None:
    """Note how familiar these cases are to the phase models, and whose results they have."""
    rows = [
        {
            "case": case.id,
            "model": model.id,
            "score": score,
            "applied": store.files(case).results_file(model).exists(),
        }
        for case in cases
        for model, score in _familiarity(store, case, models).items()
    ]
    with store.catalogue.writing() as db:
        db.executemany(
            "INSERT INTO case_models (case_id, model_id, familiarity, has_results) "
            "SELECT id, :model, :score, :applied FROM cases WHERE id = :case "
            "ON CONFLICT (case_id, model_id) DO UPDATE SET familiarity = :score, "
            "has_results = :applied WHERE (familiarity, has_results) != (:score, :applied)",
            rows,
        )


def try_out(model: Model) -> None:
    """Raises if a model's recogniser is broken."""
    if _ENCODER in model.about:
        recogniser = _loaded(model)
        recogniser.familiarity(np.ones((1, len(recogniser.centre)), np.float32), duration_s=1)


def _familiarity(store: Store, case: Footage, models: Sequence[Model]) -> dict[Model, float]:
    """0 from a model that cannot tell."""
    scores = {model: 0.0 for model in models if model.task == PROCEDURE_TASK}
    with suppress(LibraryError):  # the first encoder is damaged
        first = store.encoders.first
        able = {model: one for model in scores if (one := recogniser_of(model, first))}
        if able and (sample := stored_sample(store, case)) is not None:
            for model, recogniser in able.items():
                scores[model] = round(recogniser.familiarity(sample, duration_s=case.duration_s), 4)
    return scores


@lru_cache(maxsize=64)
def _loaded(model: Model) -> Recogniser:
    return Recogniser.load(model.files[_FILE])
