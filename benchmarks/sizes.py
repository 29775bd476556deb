"""Every command, Python verb and route, timed on libraries of several sizes.

    for step in build train refit; do python -m benchmarks.phases_cost $step SEED --tools; done
    python -m benchmarks.sizes SEED                # 5, 50 and 1,334 cases of 45 minutes
    python -m benchmarks.sizes SEED --long         # the work that reads the whole library
    python -m benchmarks.sizes SEED --long --cases 80 --only Train Quick

Each interface gets a fresh copy of the library, and does each job once, in order. So a command's
time includes starting, and a verb's or a route's includes whatever it is the first to read.
"""

import argparse
import json
import shlex
import shutil
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path

from benchmarks.indexing import TROCAR, measure
from benchmarks.search_footage import data, write_excerpt, write_still
from benchmarks.sizes_jobs import LONG, READING, WRITING, Job
from benchmarks.sizes_library import linked_copy, multiplied
from benchmarks.web import served
from tests.serving import client_of, finished
from trocar import Library, Span, Timeline
from trocar.library.annotation.edit_kinds import Paint
from trocar.training.targets import TOOL_TRACK

MOST_LABELLED = 80

Names = dict[str, object]
Runner = Callable[[Job], object]


def prepare(seed: Path, cases: int) -> tuple[Path, Names]:
    """A library and the files that the jobs need, kept for the next run."""
    folder = seed / f"{cases}-cases"
    files = {"clip": "clip.mp4", "still": "still.jpg", "labels": "video02.csv"}
    files |= {"truth": "truth.csv", "fields": "fields.csv", "out": "out"}
    paths = {name: folder / file for name, file in files.items()}
    if not paths["fields"].exists():
        shutil.rmtree(folder, ignore_errors=True)
        made = multiplied(
            Library(seed / "library"), folder / "library", cases=cases, labelled=MOST_LABELLED
        )
        write_excerpt(paths["clip"], seed / "video03.mp4", 900, 910, 1)
        write_still(paths["still"], seed / "video03.mp4", 900, 910, 1)
        made.export_labels(paths["truth"], track="phase")
        paths["labels"].write_text("phase,start,end\nPreparation,0,99\nClippingCutting,99,999\n")
        paths["fields"].write_text("case,year\n" + "".join(f"{c.name},1\n" for c in made.cases()))
    aliases = {name: alias for alias, name in Library(folder / "library").aliases().items()}
    names = {"one": aliases["video01"], "two": aliases["video02"], "last": f"video{cases:02}"}
    return folder, {**paths, **names, "recording": data("full-rate", "video25.mp4")}


@contextmanager
def commands(library: Library, names: Names) -> Iterator[Runner]:
    def run(job: Job) -> float:
        lines = (shlex.split(line) for line in job.command.format(**names).split(" ; "))
        return max(measure([*TROCAR, *line, "--library", library.path]).peak_mb for line in lines)

    yield run


@contextmanager
def verbs(library: Library, names: Names) -> Iterator[Runner]:
    known = {name: getattr(library, name) for name in dir(library) if name[0] != "_"}
    known |= {"paint": Paint(0, 9, "ClippingCutting"), "timeline": Timeline([Span(0, 9, "A")])}
    known["live"] = lambda source: list(library.live(source))
    yield lambda job: eval(job.verb.format(**names), known) and None


@contextmanager
def routes(library: Library, names: Names) -> Iterator[Runner]:
    version = Library(library.path).edit_state("video01").version
    names = names | {
        "invitation": library.add_user("editor-1", role="editor").url.partition("#")[2],
        "token": library.add_user("editor-1", role="editor", token=True).token,
    }
    with (
        served(library.path, "--live", str(names["recording"])) as urls,
        client_of(urls["url"]) as client,
    ):
        client.timeout = None

        def run(job: Job) -> None:
            answer = None
            for line in job.route.split(" ; "):
                filled = line.format(**names, version=version, answer=json.dumps(answer))
                method, path, body = [*filled.split(" ", 2), ""][:3]
                content = Path(body[1:]).read_bytes() if body.startswith("@") else body
                kind = {"Content-Type": "application/json"} if body.startswith("{") else {}
                reply = client.request(method, path, content=content, headers=kind)
                if reply.is_error:
                    raise RuntimeError(f"{filled}: {reply.text}")
                answer = reply.json() if reply.status_code in (201, 202) else None
                if reply.status_code == 202 and (done := finished(client, answer))["error"]:
                    raise RuntimeError(done["error"])

        yield run


INTERFACES = {"command": commands, "verb": verbs, "route": routes}


def time_all(folder: Path, names: Names, jobs: list[Job], interface: str) -> dict[str, str]:
    library, times = linked_copy(folder / "library", folder / "copy"), {}
    shutil.rmtree(names["out"], ignore_errors=True)
    names["out"].mkdir()
    with INTERFACES[interface](library, names) as run:
        for job in (job for job in jobs if getattr(job, interface)):
            began = time.perf_counter()
            peak_mb = run(job)
            taken_s = time.perf_counter() - began
            if job.long_up_to:
                times[job.name] = f"{taken_s:.1f} s, {peak_mb:,.0f} MB"
            else:
                times[job.name] = f"{max(1000 * taken_s, 1):.0f}"
            print(f"{folder.name}, {interface}: {job.name}: {times[job.name]}", flush=True)
    shutil.rmtree(library.path)
    return times


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawTextHelpFormatter
    )
    parser.add_argument("seed", type=Path, help="the folder of benchmarks.phases_cost")
    parser.add_argument("--cases", type=int, nargs="+", default=[5, 50, 1334])
    parser.add_argument("--long", action="store_true")
    parser.add_argument("--only", nargs="+", default=[""], help="how the jobs' names begin")
    parser.add_argument("--through", nargs="+", choices=INTERFACES, default=list(INTERFACES))
    options = parser.parse_args()
    if TOOL_TRACK not in Library(options.seed / "library").labels("video05"):
        parser.error("some jobs need tool labels, so build the seed with --tools")
    jobs = LONG if options.long else READING + WRITING
    jobs = [job for job in jobs if job.name.startswith(tuple(options.only))]
    interfaces = ["command"] if options.long else options.through
    times = {}
    for cases in options.cases:
        folder, names = prepare(options.seed.absolute(), cases)
        fitting = [job for job in jobs if cases <= (job.long_up_to or cases)]
        for interface in interfaces:
            times[interface, cases] = time_all(folder, names, fitting, interface)
    print(f"\n| Cases: {' / '.join(map(str, options.cases))} | {' | '.join(interfaces)} |")
    for job in jobs:
        cells = [
            " / ".join(filter(None, (times[each, cases].get(job.name) for cases in options.cases)))
            for each in interfaces
        ]
        print(f"| {job.name} | {' | '.join(cells)} |")


if __name__ == "__main__":
    main()
