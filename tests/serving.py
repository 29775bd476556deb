"""A real server in a thread, a real browser, and a library to try them on."""

import base64
import io
import shutil
import threading
import time
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

import httpx
import numpy as np
from PIL import Image

from tests.footage import counter_clip
from tests.theatre import NAME, operation_clip
from trocar import Library, Span, Timeline
from trocar.library.aliases import alias_of
from trocar.web.address import Address
from trocar.web.server import Server, open_server

JANE, RICHARD, BENCH = "Doe Jane 19540211", "Roe Richard", "Poe bench"
TRIP_S = (5, 7)
SECRETS = ("Doe", "Jane", "19540211", "Roe", "Richard", "Poe", "Halsted", "MRN-4471", ".mp4")
PATIENCE_S = 120  # for anything that a page is waited for; only a failure takes this long
# Messages go after a few seconds, which a test on a busy computer could miss.
KEEP_MESSAGES = """{
    const { remove } = Element.prototype;
    Element.prototype.remove = function () { if (!this.matches(".toast")) remove.call(this); };
}"""


@contextmanager
def serving(library, *, address=None, upload_limit_bytes=50_000_000, **options):
    address = address or Address(port=0)
    with open_server(
        library, address=address, upload_limit_bytes=upload_limit_bytes, **options
    ) as server:
        thread = threading.Thread(target=server.run)
        thread.start()
        try:
            yield server
        finally:
            server.stop()
            thread.join()


def client_of(url):
    base, token = url.split("/?token=")
    headers = {"Authorization": f"Bearer {token}"}
    # Loading the authorities' certificates takes longer than most tests.
    return httpx.Client(base_url=base, headers=headers, timeout=60, verify=False, trust_env=False)


def finished(client, job):
    """The job, once it has ended."""
    while job["state"] in ("waiting", "running"):
        time.sleep(0.05)
        job = next(one for one in client.get("/api/jobs").json()["jobs"] if one["id"] == job["id"])
    return job


@dataclass
class Ward:
    library: Library
    server: Server
    offered: Path
    owner: httpx.Client
    viewer: httpx.Client
    stranger: httpx.Client

    def alias(self, name):
        return alias_of(self.library.case(name))

    def url(self, name, rest=""):
        return f"/api/cases/{self.alias(name)}{rest}"

    def moment(self, name, start_s=0, end_s=4):
        return {"case_id": self.alias(name), "start_s": start_s, "end_s": end_s}


def stock_ward(library, folder):
    """Two operations and a withheld recording, with one of SECRETS wherever text can go."""
    operation_clip(folder / f"{JANE}.mp4", [TRIP_S], duration_s=20, name=NAME)
    operation_clip(folder / f"{RICHARD}.mp4", duration_s=16)
    counter_clip(folder / f"{BENCH}.mp4", duration_s=6, fps=5)
    library.add(folder)
    for name in (JANE, RICHARD):
        library.set_labels(name, Timeline([Span(0, 8, "Open"), Span(8, 16, "Close")]))
        library.set_fields(name, {"procedure": "Drawn", "surgeon": "Halsted", "id": "MRN-4471"})
    library.set_labels(JANE, Timeline([Span(1, 2, "Jane coughs")]), track="remarks")
    library.set_labels(BENCH, Timeline([Span(0, 6, "Poe practises")]))
    library.set_fields(BENCH, {"procedure": "Poe's exercise"})
    library.add_note(JANE, time=3, text="Ring Mrs Doe")
    library.add_note(JANE, time=9, text="Critical view achieved", shared=True)
    library.add_note(BENCH, time=1, text="Poe again", shared=True)
    library.collect("For Halsted", moments=[(JANE, 0, 4)])
    library.collect("Closing", moments=[(RICHARD, 8, 12), (BENCH, 0, 2)])
    library.change_collection("Closing", shared=True)
    return library


def launch_chromium(playwright):
    """The system's, or else Playwright's own."""
    return playwright.chromium.launch(executable_path=shutil.which("chromium"))


_SNAPSHOT = """async (video) => {
    while (video.seeking || video.readyState < 2) await new Promise((done) => setTimeout(done, 20));
    const canvas = Object.assign(document.createElement("canvas"),
        { width: video.videoWidth, height: video.videoHeight });
    canvas.getContext("2d").drawImage(video, 0, 0);
    // By then the page too has heard which frame this is.
    for (const _ of [1, 2]) await new Promise(requestAnimationFrame);
    return canvas.toDataURL().split(",")[1];
}"""


def expect_picture(video, is_right=lambda pixels: True):
    """Waits until a video is ready, and the pixels that it shows are right."""
    # On a busy computer a seek ends a moment before its picture replaces black or the last one.
    deadline = time.monotonic() + PATIENCE_S
    while True:
        png = base64.b64decode(video.evaluate(_SNAPSHOT))
        if is_right(np.asarray(Image.open(io.BytesIO(png)).convert("RGB"))):
            return
        assert time.monotonic() < deadline, "the video shows the wrong picture"
