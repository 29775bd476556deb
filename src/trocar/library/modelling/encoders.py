"""Changing the encoder that a library's search and training start from."""

from pathlib import Path

from trocar.encoder import DEFAULT_ENCODER, stock_encoder
from trocar.errors import Message
from trocar.library.arguments import PathLike
from trocar.library.deriving import explaining_full_disk
from trocar.library.intake.adding import init
from trocar.library.modelling.switching import switch
from trocar.library.workers import open_workers
from trocar.progress import Progress, silent
from trocar.store import Store
from trocar.tasks.search import stock_model


def use_encoder(
    store: Store,
    encoder: str | None = None,
    *,
    weights: PathLike | None = None,
    cluster: str | None = None,
    progress: Progress = silent,
) -> list[str]:
    """Move the library to another encoder, named as for `init`. Returns notes on its models.

    Every case is encoded again from its stored frames. Search then ranks by the new features,
    untrained. Models for phases and tools serve on, each with its own encoder, until the next
    training. People's work, what is hidden and cases' procedures stay as they are.
    A kill changes nothing, and the same call carries on.
    """
    if not store.exists:
        init(store, encoder=encoder, weights=weights)
        return []
    with explaining_full_disk("the encoder cache"):
        file = None if weights is None else Path(weights)
        chosen = stock_encoder(encoder or DEFAULT_ENCODER, weights=file)
    with store.models_lock(), explaining_full_disk(store.folder):
        if chosen.id == store.encoders.stock.id:
            return []
        trained = [one for one in store.models.entries() if one.active and one.origin != "stock"]
        search = store.models.save(stock_model(chosen, store.rate_hz), origin="stock")
        with open_workers(store, cluster) as workers:
            switch(
                store,
                [search],
                rate_hz=store.rate_hz,
                stock=search.encoder,
                workers=workers,
                progress=progress,
            )
    return [
        Message(f"Search is untrained now; model {one.number} is kept.", code="encoder_changed")
        if one.task == "search"
        else Message(
            f"Model {one.number}, for {one.task}, serves on with its own encoder.",
            code="encoder_changed",
        )
        for one in trained
    ]
