"""Times the web app as people meet it, with `trocar serve` in a process of its own.

python -m benchmarks.web prepare FOLDER   # libraries and long recordings, from $TROCAR_DATA
python -m benchmarks.web pictures FOLDER  # in Chromium: the first picture, and search results
python -m benchmarks.web crowd FOLDER     # 20 named users during an add
python -m benchmarks.web cost FOLDER      # the server's CPU time a request, for those 20 alone
python -m benchmarks.web scale FOLDER     # 5,000 cases
"""

import argparse
import json
import os
import shutil
import subprocess
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from itertools import cycle
from pathlib import Path
from typing import Any

from playwright.sync_api import Page, sync_playwright

from benchmarks.indexing_footage import footage
from benchmarks.web_crowd import Client, run_crowd
from trocar import Library, Span, Timeline
from trocar.library.aliases import alias_of
from trocar.library.privacy.out_of_body import survey
from trocar.workflows import CHOLEC80_PHASES

SEEKS = {"1080p": (2, 61.0), "hevc": (61, 3601.3), "mpeg2": (61, 3601.3)}  # minutes long, where to

# From the start of the navigation, so that loading the page counts.
FIRST_PICTURE = """async (time_s) => {
    const isShown = (video) => video?.readyState >= 2 && !video.seeking
        && Math.abs(video.currentTime - time_s) < 0.01;
    while (!isShown(document.querySelector("video"))) await new Promise(requestAnimationFrame);
    return performance.now() / 1000;
}"""
UNTIL_CARDS = """async ([action, selector]) => {
    const began = performance.now();
    if (action.startsWith("#")) location.hash = action;
    else document.body.dispatchEvent(new KeyboardEvent("keydown", { key: action, bubbles: true }));
    const inSight = () => [...document.querySelectorAll(selector)]
        .filter((image) => image.getBoundingClientRect().top < innerHeight);
    do await new Promise(requestAnimationFrame);
    while (!inSight().length || !inSight().every((image) => image.naturalWidth));
    return (performance.now() - began) / 1000;
}"""


def prepare(folder: Path) -> None:
    data = Path(os.environ["TROCAR_DATA"])
    if not (long := Library(folder / "long")).exists:
        long.init(rate_hz=0.05)  # playback does not depend on the rate
    long.add(footage(name, minutes, folder / "footage") for name, (minutes, _) in SEEKS.items())
    if not (real := Library(folder / "real")).exists:
        real.add(data / "cholec80" / "videos", data / "full-rate")
        real.import_labels(data / "cholec80" / "phase_annotations")
        real.train("phases", quick=True)
    if not (folder / "many").exists():
        multiply(Library(shutil.copytree(real.path, folder / "many")), cases=5000)


def multiply(library: Library, *, cases: int) -> None:
    """Copies of one short case, which share its files. Half of them have labels."""
    store, seed = library.store, library.case("video25")
    labels = Timeline(Span(4.5 * at, 4.5 * at + 4.5, x) for at, x in enumerate(CHOLEC80_PHASES))
    with store.catalogue.writing():
        for number in range(cases - len(store.cases)):
            case = store.cases.insert(f"copy-{number}", replace(seed, fingerprint=f"{number}"), [])
            store.files(case).folder.parent.symlink_to(seed.fingerprint)
            survey(store, case)
            library.set_fields(case.name, {"surgeon": f"{number % 10}"})
            if number % 2:
                library.set_labels(case.name, labels)


@contextmanager
def served(library: Path, *options: str | Path) -> Iterator[dict[str, Any]]:
    """The server's two addresses, and its `pid`."""
    command = [sys.executable, "-m", "trocar", "serve", "--json", "--port", "0"]
    with subprocess.Popen(
        [*command, "--library", library, *options], stdout=subprocess.PIPE
    ) as run:
        try:
            yield json.loads(run.stdout.readline()) | {"pid": run.pid}
        finally:
            run.terminate()


@contextmanager
def browser_page() -> Iterator[Page]:
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
        yield browser.new_page(viewport={"width": 1440, "height": 900})


def show(what: str, *times_s: float) -> None:
    print(f"{what:52}", *(f"{time_s:6.3f} s" for time_s in times_s), flush=True)


def pictures(folder: Path) -> None:
    with browser_page() as page:
        with served(folder / "long") as urls:
            page.goto(urls["url"])
            page.wait_for_selector(".case-card")
            time.sleep(1)
            for audience, url in (("owner", urls["url"]), ("viewer", urls["read_only_url"])):
                for case in Library(folder / "long").cases():
                    time_s, times_s = SEEKS[case.name.split("-")[0]][1], []
                    for at_s in (time_s, time_s + 20.4, time_s + 40.2):
                        page.goto("about:blank")
                        page.goto(f"{url}#/case/{alias_of(case)}?t={at_s}", wait_until="commit")
                        times_s.append(page.evaluate(FIRST_PICTURE, at_s))
                    show(f"First picture, {case.name}, {audience}", *times_s)
        with served(folder / "real") as urls:
            alias, times_s = alias_of(Library(folder / "real").case("video01")), []
            for at_s in (300, 700, 1100, 1500):
                page.goto(f"{urls['url']}#/case/{alias}?t={at_s}")
                page.evaluate(FIRST_PICTURE, at_s)
                time.sleep(0.5)
                times_s.append(page.evaluate(UNTIL_CARDS, ["s", ".moment img"]))
            show("From the S key to hits with their pictures", *times_s)


def busy_copy(folder: Path) -> Path:
    shutil.rmtree(folder / "busy", ignore_errors=True)
    return shutil.copytree(folder / "real", folder / "busy")


def twenty_clients(library: Path, urls: dict[str, Any], *, named: bool) -> list[Client]:
    """Half of them are viewers. Each has an account and a session, or else a shared address."""
    if not named:
        return [Client(url) for url in (urls["url"], urls["read_only_url"]) * 10]
    return [
        Client(Library(library).add_user(f"{role}-{number}", role=role).url)
        for number in range(10)
        for role in ("editor", "viewer")
    ]


def cost(folder: Path, *, named: bool) -> None:
    """On Linux. The crowd comes once the server has done all that it does unasked.

    It makes the same requests twice. The first time, reading viewers' pictures for text costs most.
    """
    with served(library := busy_copy(folder)) as urls:

        def cpu_s() -> float:
            times = Path(f"/proc/{urls['pid']}/stat").read_text().rpartition(")")[2].split()[11:13]
            return sum(map(int, times)) / os.sysconf("SC_CLK_TCK")

        before_s = -1.0
        while cpu_s() - before_s > 0.1:
            before_s = cpu_s()
            time.sleep(3)
        clients = twenty_clients(library, urls, named=named)
        for visit in ("first", "second"):
            before_s = cpu_s()
            requests = run_crowd(clients, rounds=3)
            each_ms = 1000 * (cpu_s() - before_s) / requests
            print(f"The server's CPU time, {visit} visit: {each_ms:.2f} ms a request")


def crowd(folder: Path, *, duration_s: float, named: bool) -> None:
    with served(library := busy_copy(folder), "--add", folder / "footage") as urls:
        run_crowd(twenty_clients(library, urls, named=named), duration_s=duration_s)
        (job,) = Client(urls["url"]).ask("/api/jobs")["jobs"]
        print(f"The add is {job['state']} at {job['share_done']:.0%}, with {job['result']}")


def scale(folder: Path) -> None:
    began = time.perf_counter()
    with served(folder / "many") as urls:
        client = Client(urls["url"])
        client.ask("/api/library")
        show("From starting the server to its first answer", time.perf_counter() - began)
        time.sleep(3)
        case = client.ask("/api/cases?limit=1")["cases"][0]["id"]
        labels = cycle(CHOLEC80_PHASES[1:])  # an edit that changes nothing is not saved

        def edit() -> None:
            change = {"kind": "paint", "start_s": 0, "end_s": 2, "label": next(labels)}
            version = client.ask(f"/api/cases/{case}")["version"]
            client.ask(f"/api/cases/{case}/edits", {"change": change, "version": version})

        for what, ask in {
            "A page of cases": lambda: client.ask("/api/cases?limit=48&offset=2500"),
            "Filtered and sorted": lambda: client.ask("/api/cases?limit=48&text=7&sort=duration"),
            "Compare": lambda: client.ask("/api/compare"),
            "The review queue": lambda: client.ask("/api/queue"),
            "An edit": edit,
            "An edit, then a page of cases": lambda: (edit(), client.ask("/api/cases?limit=48")),
        }.items():
            times_s = []
            for _ in range(3):
                began = time.perf_counter()
                ask()
                times_s.append(time.perf_counter() - began)
            show(what, *times_s)
        with browser_page() as page:
            page.goto(f"{urls['url']}#/search")
            page.wait_for_selector(".drop-zone")
            show("The library on screen", page.evaluate(UNTIL_CARDS, ["#/", ".case-card img"]))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("what", choices=["prepare", "pictures", "crowd", "cost", "scale"])
    parser.add_argument("folder", type=Path)
    parser.add_argument("--seconds", type=float, default=60, help="how long the crowd stays")
    parser.add_argument("--shared", action="store_true", help="the crowd has no accounts")
    arguments = parser.parse_args()
    if arguments.what == "crowd":
        crowd(arguments.folder, duration_s=arguments.seconds, named=not arguments.shared)
    elif arguments.what == "cost":
        cost(arguments.folder, named=not arguments.shared)
    else:
        {"prepare": prepare, "pictures": pictures, "scale": scale}[arguments.what](arguments.folder)


if __name__ == "__main__":
    main()
