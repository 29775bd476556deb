"""The worker: a process that reads one job from its input, and runs it."""

import json
import logging
import signal
import sys
from concurrent.futures import CancelledError
from typing import Any

from trocar.actor import Actor, acting_as
from trocar.errors import TrocarError, UsageError, code_of
from trocar.jobs.kinds import KINDS
from trocar.jobs.reporter import Reporter
from trocar.jobs.spec import JobSpec
from trocar.library.accounts.names import folded
from trocar.library.verbs import Library
from trocar.store.cases import printable


class _WarningsAsNotes(logging.Handler):
    def __init__(self, reporter: Reporter) -> None:
        super().__init__(logging.WARNING)
        self._reporter = reporter

    def emit(self, record: logging.LogRecord) -> None:
        self._reporter.note(record.getMessage())


def _check_access(library: Library, actor: Actor, spec: JobSpec) -> None:
    """A job may wait for hours, and its user lose their role meanwhile."""
    if actor.interface != "web":
        return
    user = library.store.accounts.user(folded(actor.user))
    if not user or user.role not in (("admin",) if spec.is_for_admins else ("admin", "editor")):
        raise UsageError(f"{actor.user} no longer has the access that this job needs")


def main() -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # the server hears Ctrl-C, and closes our input
    request: dict[str, Any] = json.loads(sys.stdin.readline())
    reporter = Reporter()
    logging.getLogger("trocar").addHandler(_WarningsAsNotes(reporter))
    try:
        with acting_as(actor := Actor(**request["actor"])):
            spec, library = KINDS[request["kind"]](**request["spec"]), Library(request["library"])
            _check_access(library, actor, spec)
            spec.run(library, reporter)
    except CancelledError:
        reporter.send(state="cancelled")
    except (TrocarError, OSError) as error:
        reporter.send(state="failed", error=printable(str(error)), code=code_of(error))
    except Exception as error:
        reporter.send(state="failed", error=f"Trocar went wrong ({type(error).__name__})")
        raise
    else:
        reporter.send(state="done")


if __name__ == "__main__":
    main()
