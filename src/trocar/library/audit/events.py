"""Recording an event in the audit log."""

from collections.abc import Iterable
from datetime import UTC, datetime
from typing import Literal, get_args

from trocar.actor import current_actor
from trocar.library.aliases import alias_of
from trocar.store import Case, Store
from trocar.store.audit_log import Event
from trocar.store.cases import printable

Action = Literal["sign-in", "view", "search", "add", "edit", "train", "export", "remove", "access"]
ACTIONS: tuple[Action, ...] = get_args(Action)


def record(store: Store, action: Action, detail: str, *, cases: Iterable[Case] = ()) -> None:
    """Log what the current actor did: one event for each case, or one with no case.

    `detail` is fixed words, numbers and users' names, such as "made editor-1 an admin". It never
    holds typed text or the name of a case or file, since any of those may name a patient.
    """
    actor, time = current_actor(), timestamp(datetime.now(UTC))
    aliases: list[str | None] = [*dict.fromkeys(map(alias_of, cases))]
    user, detail = printable(actor.user), printable(detail)
    store.audit_log.append(
        [Event(time, user, action, alias, detail, actor.interface) for alias in aliases or [None]],
        # A server answers many readers at once, and none should wait for the disk.
        wait=actor.interface != "web" or action not in ("view", "search"),
    )


def timestamp(moment: datetime) -> str:
    """A moment as the log spells it. Such texts sort in the order of time."""
    return moment.astimezone(UTC).isoformat(timespec="microseconds").replace("+00:00", "Z")
