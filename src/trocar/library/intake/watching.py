"""Telling when a recorder has finished with a file."""

from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path

from trocar.library.intake.grouping import CaseRequest

_TRIES = 3
_PATIENCE = 10  # each further try waits this many times as long

_State = tuple[tuple[Path, int, int, int], ...]


@dataclass
class _Sighting:
    state: _State
    since_s: float
    tries: int = 0


class SettleTimer:
    """A timer for watched files. A case is ready once none has changed for `settle_s`.

    Files' own dates do not count: a copy keeps an old one, and a recorder's clock may be wrong.
    """

    def __init__(self, *, settle_s: float) -> None:
        self._settle_s = settle_s
        self._seen: dict[Path, _Sighting] = {}

    def ready(self, found: Iterable[CaseRequest], *, now_s: float) -> list[CaseRequest]:
        before, self._seen, ready = self._seen, {}, []
        for request in found:
            if (state := _state(request)) is None:
                continue
            sighting = before.get(key := request.paths[0])
            if sighting is None or sighting.state != state:
                sighting = _Sighting(state, now_s)
            elif sighting.tries < _TRIES and (
                now_s - sighting.since_s >= self._settle_s * _PATIENCE**sighting.tries
            ):
                ready.append(request)
            self._seen[key] = sighting
        return ready

    def tried(self, path: Path, *, failed: bool) -> bool:
        """Note a try at the case that begins with `path`. False if it has only failed again.

        A file may be locked, or its drive away, so a failure gets a few more tries. After those it
        is left until it changes.
        """
        sighting = self._seen[path]
        sighting.tries = sighting.tries + 1 if failed else _TRIES
        return not failed or sighting.tries == 1


def _state(request: CaseRequest) -> _State | None:
    try:
        found = [(path, path.stat()) for path in request.paths]
    except OSError:
        return None
    return tuple((path, one.st_size, one.st_mtime_ns, one.st_ctime_ns) for path, one in found)
