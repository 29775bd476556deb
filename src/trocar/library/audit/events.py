"""Recording an event in the audit log."""

import threading
import time
from collections import OrderedDict
from collections.abc import Iterable, Sequence
from datetime import UTC, datetime
from typing import Literal, get_args

from trocar.actor import Actor, current_actor
from trocar.library.aliases import alias_of
from trocar.store import Case, Store
from trocar.store.audit_log import Event
from trocar.store.cases import printable

Action = Literal["sign-in", "view", "search", "add", "edit", "train", "export", "remove", "access"]
ACTIONS: tuple[Action, ...] = get_args(Action)
VIEWING_ENDS_AFTER_S = 600  # of not looking at the case


def record(store: Store, action: Action, detail: str, *, cases: Iterable[Case] = ()) -> None:
    """Log what the current actor did: one event for each case, or one with no case.

    `detail` is fixed words, numbers and users' names, such as "made editor-1 an admin". It never
    holds typed text or the name of a case or file, since any of those may name a patient.
    """
    record_aliases(store, action, detail, list(map(alias_of, cases)))


def record_aliases(
    store: Store, action: Action, detail: str, aliases: Sequence[str], *, after: int = 1
) -> None:
    """As `record`. A viewing is logged once, when the actor has looked `after` so many times."""
    actor = current_actor()
    concerned: list[str | None] = [*dict.fromkeys(aliases)] or [None]
    if action == "view":
        viewings = store.cached(_Viewings)
        concerned = [one for one in concerned if viewings.begins((actor, one, detail), after=after)]
    if concerned:
        now, user, detail = timestamp(datetime.now(UTC)), printable(actor.user), printable(detail)
        store.audit_log.append(
            [Event(now, user, action, alias, detail, actor.interface) for alias in concerned],
            # A server answers many readers at once, and none should wait for the disk.
            wait=actor.interface != "web" or action not in ("view", "search"),
        )


def timestamp(moment: datetime) -> str:
    """A moment as the log spells it. Such texts sort in the order of time."""
    return moment.astimezone(UTC).isoformat(timespec="microseconds").replace("+00:00", "Z")


_Viewing = tuple[Actor, str | None, str]  # who, the alias, and the detail


class _Viewings:
    """The viewings under way, so that the many requests of each make one event."""

    def __init__(self, store: Store) -> None:
        # When each was last looked at, and how much of it was seen; the least recent first.
        self._seen: OrderedDict[_Viewing, tuple[float, float]] = OrderedDict()
        self._lock = threading.Lock()

    def begins(self, viewing: _Viewing, *, after: int) -> bool:
        """Count one look, of which `after` make a viewing. True for the one that does.

        Only a whole look prolongs one. Else a list's thumbnails would add up to a viewing in the
        course of a day, and then hide every true one.
        """
        now_s = time.monotonic()
        with self._lock:
            while self._seen and now_s - next(iter(self._seen.values()))[0] > VIEWING_ENDS_AFTER_S:
                self._seen.popitem(last=False)
            since_s, share = self._seen.get(viewing, (now_s, 0.0))
            self._seen[viewing] = now_s if after == 1 else since_s, share + 1 / after
            if after == 1:
                self._seen.move_to_end(viewing)
        return share < 1 <= share + 1 / after
