"""A large synthetic library: the descriptors of real operations, mixed and perturbed.

It holds only what search reads. A made-up case blends two real ones, each played from a random
place at a random speed, and adds a patient of its own and noise that drifts.
"""

from pathlib import Path

import numpy as np

from trocar import Library, Span, Timeline
from trocar.index.codes import FIXED_POINT, pack_descriptors, pack_sketches
from trocar.index.steps import unit
from trocar.store import Footage, Store, labels, outside
from trocar.store.index import save_shards

PHASES = [f"Phase {number}" for number in range(7)]


class Blender:
    """Makes up results that have the size and shape of a real library's."""

    def __init__(self, real: Library) -> None:
        self.model = real.store.models.active()["search"]
        long_cases = [case for case in real.cases() if case.duration_s >= 600]
        results = [real.store.files(case).results(self.model) for case in long_cases]
        self._descriptors, self._fingerprints = (
            [(arrays[name] / FIXED_POINT).astype(np.float32) for arrays in results]
            for name in ("descriptors", "fingerprints")
        )

    def results(self, length_s: int, chance: np.random.Generator) -> dict[str, np.ndarray]:
        arrays = pack_descriptors(_blend(self._descriptors, length_s, chance))
        fingerprints = _blend(self._fingerprints, length_s, chance)
        return arrays | pack_sketches(fingerprints, np.arange(length_s, dtype=float))


def build(real: Library, folder: Path, *, hours: float) -> None:
    blender = Blender(real)
    Store.create(folder, search_model=blender.model)
    store, chance, left_s = Store(folder), np.random.default_rng(0), round(hours * 3600)
    with store.catalogue.writing():
        while left_s:
            length_s = min(int(chance.uniform(20, 72) * 60), left_s)
            left_s -= length_s
            case = store.cases.insert(
                f"case{left_s}", made_up_footage(f"{left_s:024}", length_s), []
            )
            store.files(case).folder.mkdir(parents=True)
            store.files(case).write_results(blender.model, blender.results(length_s, chance))
            _annotate(store, case, chance)
    save_shards(store)


def made_up_footage(fingerprint: str, length_s: float) -> Footage:
    picture = {"width": 1920, "height": 1080, "frame_rate": 25, "codec": "h264", "picture_area": {}}
    return Footage(fingerprint=fingerprint, rate_hz=1.0, duration_s=length_s, damage=[], **picture)


def _annotate(store: Store, case, chance: np.random.Generator) -> None:
    """Phases to filter by, and views outside the body to keep out of hits."""
    edges_s = np.linspace(0, case.duration_s, len(PHASES) + 1).tolist()
    labels.write(store, case, "phase", Timeline(map(Span, edges_s, edges_s[1:], PHASES)))
    starts_s = np.sort(chance.uniform(0, max(case.duration_s - 20, 0), 3)).round().tolist()
    survey = outside.Survey(0.02, [[start_s, start_s + 20] for start_s in starts_s])
    outside.write_survey(store, case, survey, outline=[])


def _blend(real: list[np.ndarray], steps: int, chance: np.random.Generator) -> np.ndarray:
    def played(rows: np.ndarray, speed: float) -> np.ndarray:
        places = (chance.uniform(0, len(rows)) + speed * np.arange(steps)) % (len(rows) - 1)
        before, shares = places.astype(int), (places % 1).astype(np.float32)[:, None]
        return (1 - shares) * rows[before] + shares * rows[before + 1]

    first, second = (real[at] for at in chance.choice(len(real), 2, replace=False))
    share = float(chance.uniform(0, 0.4))
    mixed = (1 - share) * played(first, chance.uniform(0.7, 1.5))
    mixed += share * played(second, chance.uniform(0.7, 1.5))
    noise = chance.standard_normal((steps // 2 + 3, first.shape[1]), np.float32)
    return unit(mixed + 0.3 * first.std(axis=0) * (noise[0] + played(noise[1:], 0.5)))
