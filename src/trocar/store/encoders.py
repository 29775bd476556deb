"""The library's encoders: the stock one, those of its models, and training's last tunings."""

import os
import shutil
from collections.abc import Iterable
from contextlib import suppress
from itertools import chain
from pathlib import Path
from typing import Any

from trocar.encoder import Encoder
from trocar.encoder.saved import GRAPH_FILE
from trocar.errors import LibraryError
from trocar.files import atomically, erase
from trocar.store.catalogue import Catalogue
from trocar.training import TunedEncoder, TunedEncoders


class Encoders:
    """Saves and loads encoders, each in a folder that is named after its content."""

    def __init__(self, catalogue: Catalogue, library_folder: Path) -> None:
        self._catalogue, self._folder = catalogue, library_folder / "encoders"
        self._loaded: dict[str, Encoder] = {}
        self._graphs: dict[str, tuple[object, bool]] = {}  # checked again only if files change

    def load(self, encoder_id: str) -> Encoder:
        if encoder_id not in self._loaded:
            folder = self._folder / encoder_id
            try:
                self._loaded[encoder_id] = Encoder(folder)
            except (OSError, ValueError, KeyError, TypeError) as error:
                raise LibraryError(
                    f"the encoder in {folder} is damaged", code="encoder_lost"
                ) from error
        return self._loaded[encoder_id]

    def save(self, encoder: Encoder) -> None:
        """Copy an encoder in, so that the library needs nothing outside its folder."""
        folder = self._folder / encoder.id
        if folder.is_dir() and folder != encoder.folder and not self._is_whole(encoder.id):
            erase(folder)
        if not folder.is_dir():
            self._folder.mkdir(exist_ok=True)
            with atomically(folder) as draft:
                shutil.copytree(encoder.folder, draft)

    def _is_whole(self, encoder_id: str) -> bool:
        try:
            return not Encoder(self._folder / encoder_id).damaged_files()
        except (OSError, ValueError, KeyError, TypeError):
            return False

    def runs(self, encoder: Encoder) -> bool:
        """Whether the graph that encodes frames is as it was saved."""
        state = state_of(encoder.folder)
        if (known := self._graphs.get(encoder.id)) is None or known[0] != state:
            known = self._graphs[encoder.id] = state, GRAPH_FILE not in encoder.damaged_files()
        return known[1]

    def are_own_whole(self) -> bool:
        """Whether the stock encoder and the first one are undamaged."""
        return all(map(self._is_whole, {*self._own_ids()}))

    @property
    def stock(self) -> Encoder:
        """The library's encoder as published, which training starts from."""
        return self.load(self._own_ids()[0])

    @property
    def first(self) -> Encoder:
        """The one that the library was made with. It is the stock one, until that is changed.

        Out-of-body views and procedures are judged by it for good, so that a change moves neither.
        """
        return self.load(self._own_ids()[1])

    def set_own(self, *, stock: Encoder, first: Encoder) -> None:
        """Also forgets the tunings, since they started from the earlier stock encoder."""
        self.save(stock)
        self.save(first)
        with self._catalogue.writing():
            self._catalogue.set_setting("stock_encoder", stock.id)
            self._catalogue.set_setting("first_encoder", first.id)
            self.keep_tunings(None, [])

    def _own_ids(self) -> tuple[str, str]:
        stock = self._catalogue.setting("stock_encoder")
        return stock, self._catalogue.setting("first_encoder", stock)

    @property
    def shared_tuning(self) -> TunedEncoders | None:
        """The last tuning of the encoder that search reads. Quick refits reuse it."""
        return self._tuning(self._catalogue.setting("tuned_encoders", {}))

    def tunings(self) -> list[TunedEncoders]:
        """`shared_tuning`, then the last tuning for each other procedure."""
        others = map(self._tuning, self._catalogue.setting("other_tunings", []))
        return [tuning for tuning in (self.shared_tuning, *others) if tuning]

    def keep_tunings(self, shared: TunedEncoders | None, others: Iterable[TunedEncoders]) -> None:
        first, rest = self._kept(shared or ()), list(map(self._kept, others))
        with self._catalogue.writing():
            self._catalogue.set_setting("tuned_encoders", first)
            self._catalogue.set_setting("other_tunings", rest)

    def _tuning(self, kept: dict[str, Any]) -> TunedEncoders | None:
        """Without any damaged encoder."""
        tuned = {}
        for key, (encoder_id, seen) in kept.items():
            with suppress(LibraryError):
                tuned[key] = TunedEncoder(self.load(encoder_id), frozenset(seen))
        final = tuned.pop("final", None)
        return TunedEncoders(final, tuple(tuned[key] for key in sorted(tuned))) if final else None

    def _kept(self, encoders: Iterable[TunedEncoder]) -> dict[str, Any]:
        kept = {}
        for number, tuned in enumerate(encoders):
            self.save(tuned.encoder)
            kept[f"held-out {number}" if number else "final"] = tuned.encoder.id, sorted(tuned.seen)
        return kept

    def kept_for_training(self) -> list[Encoder]:
        """The undamaged ones among the tunings, the stock encoder and the first."""
        found = [tuned.encoder for tuned in chain(*self.tunings())]
        for encoder_id in self._own_ids():
            with suppress(LibraryError):
                found.append(self.load(encoder_id))
        return found

    def erase_all_but(self, needed: Iterable[str]) -> None:
        """The stock encoder and the first stay too, even if damaged."""
        kept = {*needed, *self._own_ids()}
        for folder in [one for one in self._folder.iterdir() if one.name not in kept]:
            erase(folder)


def state_of(folder: Path) -> object:
    """A value that changes whenever a file in the folder does."""
    try:
        with os.scandir(folder) as files:
            return {one.name: (one.stat().st_size, one.stat().st_mtime_ns) for one in files}
    except OSError:
        return None
