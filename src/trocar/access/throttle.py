"""Slowing the guessing of passwords."""

import math
import threading
import time
from collections import OrderedDict
from collections.abc import Callable, Hashable

from trocar.access.visible import PublicError

FREE_ATTEMPTS = 5
LONGEST_WAIT_S = 300
_FORGET_AFTER_S = 3600


class TooManyAttemptsError(PublicError):
    def __init__(self, cause: str, *, wait_s: int) -> None:
        wait = f"{max(wait_s, 2)} seconds" if wait_s < 100 else f"{math.ceil(wait_s / 60)} minutes"
        super().__init__(f"{cause}; try again in {wait}")
        self.wait_s = wait_s


class Throttle:
    """After five failures under one key, each attempt waits twice as long as the one before."""

    def __init__(self, clock: Callable[[], float] = time.monotonic) -> None:
        self._clock = clock
        self._failures: OrderedDict[Hashable, tuple[int, float]] = OrderedDict()  # oldest first
        self._counting = threading.Lock()

    def attempt(self, key: Hashable) -> None:
        """Count a failure, until `succeed`. One that comes too soon raises, and does not count."""
        with self._counting:
            now, failures = self._clock(), self._failures
            while failures and next(iter(failures.values()))[1] < now - _FORGET_AFTER_S:
                failures.popitem(last=False)
            count, last = failures.get(key, (0, now))
            if count >= FREE_ATTEMPTS:
                wait_s = min(2 << (count - FREE_ATTEMPTS), LONGEST_WAIT_S) - (now - last)
                if wait_s > 0:
                    raise TooManyAttemptsError("too many wrong passwords", wait_s=math.ceil(wait_s))
            failures[key] = count + 1, now
            failures.move_to_end(key)

    def succeed(self, key: Hashable) -> None:
        with self._counting:
            self._failures.pop(key, None)
