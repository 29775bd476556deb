"""Recognising the procedure of an operation as it happens."""

from collections import deque
from collections.abc import Sequence

import numpy as np

from trocar.encoder import Encoder
from trocar.library.recognising import recogniser_of
from trocar.training import Model
from trocar.training.arrays import Floats
from trocar.training.recogniser import appearance

_RECENT_FRAMES = 30
_SETTLED_FRAMES = 60


class ProcedureWatcher:
    """Chooses the phase model for each frame, from that frame and the ones just before it.

    Once a choice has held for a while it is final, so that a view outside the body does not end it.
    """

    def __init__(self, models: Sequence[Model], stock: Encoder, *, is_known: bool = False) -> None:
        self._stock = stock
        self._recognisers = {model: recogniser_of(model, stock) for model in models}
        self._recent: deque[Floats] = deque(maxlen=_RECENT_FRAMES)
        self._chosen: Model | None = models[0]
        is_final = is_known or (len(models) == 1 and not self._recognisers[models[0]])
        self._held = _SETTLED_FRAMES if is_final else 0
        self.encoders = {model.encoder for model in models} | (set() if is_final else {stock})

    def step(self, jpeg: bytes) -> Model | None:
        """None while the operation looks like no taught procedure."""
        if self._held >= _SETTLED_FRAMES:
            return self._chosen
        self._recent.append(appearance(self._stock.encode_one(jpeg)[None]))
        sample = np.concatenate(self._recent)
        # It is taken to be the start of a whole operation, which is judged more kindly than a clip.
        scores = {
            model: recogniser.familiarity(sample, duration_s=np.inf) if recogniser else 0.0
            for model, recogniser in self._recognisers.items()
        }
        best = max(scores, key=scores.__getitem__)
        chosen = best if scores[best] >= 0 else None
        self._held = self._held + 1 if chosen and chosen is self._chosen else 0
        self._chosen = chosen
        return chosen
