"""The order that gives phases their colours and number keys, in the web app and in reports."""

from collections.abc import Collection, Iterable

from trocar.store import Store

_SETTLED = "shown_phase_order"


def colour_order(store: Store, usual: Iterable[str] = ()) -> list[str]:
    """The phases whose places are settled, then the rest of `usual`."""
    return list(dict.fromkeys([*store.catalogue.setting(_SETTLED, []), *usual]))


def settle_colours(store: Store, usual: Iterable[str]) -> None:
    """Keep these phases in their places from now on, since somebody labels with them."""
    with store.catalogue.writing():
        if (order := colour_order(store, usual)) != colour_order(store):
            store.catalogue.set_setting(_SETTLED, order)


def hand_on_colour(store: Store, phases: Collection[str], *, to: str) -> None:
    """A renamed phase keeps its place, unless its new name has one."""
    if to not in (order := colour_order(store)) and (old := [p for p in order if p in phases]):
        order[order.index(old[0])] = to
        store.catalogue.set_setting(_SETTLED, order)
