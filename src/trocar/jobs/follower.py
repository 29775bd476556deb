"""The follower: a process that follows one live source, and reports each event."""

import json
import signal
import sys
from dataclasses import asdict

from trocar.actor import Actor, acting_as
from trocar.errors import TrocarError, code_of
from trocar.jobs.reporter import Reporter
from trocar.library.verbs import Library
from trocar.store.cases import printable


def main() -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # the server hears Ctrl-C, and ends this process
    request = json.loads(sys.stdin.readline())
    reporter, library = Reporter(), Library(request.pop("library"))
    try:
        with acting_as(Actor(**request.pop("actor"))):
            for event in library.live(**request, realtime=True):
                reporter.send(**asdict(event))
    except (TrocarError, OSError) as error:
        reporter.send(event="failed", error=printable(str(error)), code=code_of(error))
    else:
        reporter.send(event="ended")


if __name__ == "__main__":
    main()
