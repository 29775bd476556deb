"""Takes the pictures in docs/images from the drawn demo, which is copied and left as it is.

python -m benchmarks.web_screenshots DEMO_LIBRARY docs/images

They are set in the Inter typeface where that is installed (Debian's fonts-inter).
"""

import io
import shutil
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path

from PIL import Image
from playwright.sync_api import Page, expect

from benchmarks.web import browser_page, served
from trocar import Library, Span
from trocar.actor import Actor, acting_as
from trocar.library.aliases import alias_of

LARGEST_BYTES = 70_000
WINDOW = {"width": 1280, "height": 780}
PHONE = {"width": 390, "height": 780}
PHONE_GAP_PX = 24
PATIENCE_MS = 300_000
COLLECTION = "Clipping the cystic duct"

HAS_SETTLED = """() => {
    const isInSight = (one) => one.offsetWidth && one.getBoundingClientRect().top < innerHeight;
    const inSight = (selector) => [...document.querySelectorAll(selector)].filter(isInSight);
    return inSight("img").every((image) => image.naturalWidth) && !inSight(".waiting").length
        && inSight("video[src]").every((video) => video.readyState >= 2 && !video.seeking);
}"""
PAUSE_BOTH = "() => document.querySelectorAll('video').forEach((video) => video.pause())"


def main(folder: Path, output: Path) -> None:
    demo = Library(folder).demo()  # which refuses a library with real cases
    output.mkdir(exist_ok=True)
    expect.set_options(timeout=PATIENCE_MS)
    with tempfile.TemporaryDirectory() as scratch, acting_as(Actor("admin-1", "web")):
        without_log = shutil.ignore_patterns("audit.sqlite*")  # it names this computer's user
        library = Library(shutil.copytree(demo.path, Path(scratch, "demo"), ignore=without_log))
        stock(library)
        with served(library.path) as urls, browser_page() as page:
            page.set_default_timeout(PATIENCE_MS)
            page.set_viewport_size(WINDOW)
            page.goto(urls["url"])
            for name in owners_walk(page, library):
                save(picture_of(page), output / f"{name}.webp")
            page.goto("about:blank")
            phone = page.context.browser.new_page(viewport=PHONE, has_touch=True, is_mobile=True)
            phone.set_default_timeout(PATIENCE_MS)
            phone.goto(urls["read_only_url"])
            screens = [picture_of(phone) for _ in trainees_walk(phone, library)]
            save(in_a_row(screens), output / "phone.webp")


def stock(library: Library) -> None:
    """What a department has after a while: a model, colleagues, notes and a collection."""
    if "phases" not in library.store.models.active():
        library.train()  # in full, so that it has scores
    for name, role in [("admin-1", "admin"), ("editor-1", "editor"), ("trainee-1", "viewer")]:
        library.add_user(name, role=role)
    spans = {name: clipping(library, name) for name in (f"drawn-0{n}" for n in range(1, 7))}
    for name, span in spans.items():
        library.add_note(name, time=span.start_s, text="Critical view achieved", shared=True)
    library.collect(COLLECTION, moments=[(name, x.middle_s, x.end_s) for name, x in spans.items()])
    library.change_collection(COLLECTION, shared=True)


def clipping(library: Library, case: str) -> Span:
    return next(span for span in library.phases(case) if span.label == "Clipping and cutting")


def open_view(page: Page, address: str, ready: str) -> None:
    page.evaluate("address => (location.hash = `#/${address}`)", address)
    page.locator(ready).first.wait_for()


def open_predicted_case(page: Page, library: Library) -> None:
    at_s = clipping(library, "drawn-04").middle_s
    open_view(page, f"case/{alias_of(library.case('drawn-04'))}?t={at_s}", ".span-list li")


def play_first_hit(page: Page, library: Library) -> None:
    case, span = alias_of(library.case("drawn-01")), clipping(library, "drawn-01")
    query = f"case={case}&start={span.middle_s - 2}&end={span.middle_s + 3}"
    open_view(page, f"search?{query}", ".search-view:not(.find-view) .moment")
    page.locator(".moment .face").first.click()
    page.wait_for_function("() => [...document.querySelectorAll('video')].every((x) => !x.paused)")
    page.evaluate(PAUSE_BOTH)


def owners_walk(page: Page, library: Library) -> Iterator[str]:
    """Yields each picture's name while the page shows it."""
    first, unusual = (alias_of(library.case(name)) for name in ("drawn-01", "drawn-07"))
    page.locator(".case-card").first.wait_for()
    yield "library"
    page.get_by_role("button", name="Add recordings").click()
    yield "add"
    open_view(page, "review", ".scores")
    yield "review"
    page.set_viewport_size({"width": 720, "height": 530})  # the card lies alone at the top
    yield "train"
    page.set_viewport_size(WINDOW)
    open_predicted_case(page, library)
    yield "case"
    page.get_by_role("button", name="Export", exact=True).click()
    yield "export"
    play_first_hit(page, library)
    yield "search"
    open_view(page, "search?name=Clipping", ".find-view .moment")
    yield "find"
    open_view(page, f"collections/{library.collection(COLLECTION).id}", ".grip")
    yield "collection"
    open_view(page, f"compare?case={unusual}", ".cohort")
    yield "compare"
    open_view(page, f"side?first={first}&second={unusual}", ".ribbon-slider")
    page.get_by_role("slider").first.fill(f"{clipping(library, 'drawn-01').middle_s:g}")
    yield "side-by-side"
    open_view(page, "admin/people", ".people li")
    yield "people"
    open_view(page, "admin/audit", ".events li")
    yield "audit"
    begin_labelling(page, library, "drawn-08")
    yield "label"


def begin_labelling(page: Page, library: Library, case: str) -> None:
    """Takes the prediction away, then presses the numbers of the first three phases."""
    spans = library.phases(case).spans
    open_view(page, f"case/{alias_of(library.case(case))}", ".span-list li")
    rows = page.locator(".span-list li")
    for left in reversed(range(rows.count())):
        rows.last.click()
        page.keyboard.press("Delete")
        expect(rows).to_have_count(left)
    box = page.locator(".timeline canvas").bounding_box()

    def go_to(time_s: float) -> None:
        share = time_s / library.case(case).duration_s
        page.mouse.click(box["x"] + box["width"] * share, box["y"] + 10)

    for number, span in enumerate(spans[:3], start=1):
        go_to(span.start_s)
        page.keyboard.press(f"{number}")
        expect(rows).to_have_count(number)
    go_to(spans[2].middle_s)


def trainees_walk(page: Page, library: Library) -> Iterator[None]:
    page.locator(".case-card").first.wait_for()
    yield
    open_predicted_case(page, library)
    yield
    play_first_hit(page, library)
    yield


def picture_of(page: Page) -> Image.Image:
    page.mouse.move(0, 0)
    page.wait_for_function(HAS_SETTLED)
    page.wait_for_timeout(2500)  # for the filmstrip, which loads after the video
    page.wait_for_function(HAS_SETTLED)
    return Image.open(io.BytesIO(page.screenshot())).convert("RGB")


def in_a_row(pictures: list[Image.Image]) -> Image.Image:
    step = PHONE["width"] + PHONE_GAP_PX
    row = Image.new("RGBA", (step * len(pictures) - PHONE_GAP_PX, PHONE["height"]))
    for place, picture in enumerate(pictures):
        row.paste(picture, (step * place, 0))
    return row


def save(picture: Image.Image, path: Path) -> None:
    """At the best quality that fits in LARGEST_BYTES."""
    for quality in range(85, 30, -5):
        picture.save(path, quality=quality, method=6)
        if path.stat().st_size < LARGEST_BYTES:
            return
    raise SystemExit(f"{path} is over {LARGEST_BYTES} bytes even at quality {quality}")


if __name__ == "__main__":
    main(*map(Path, sys.argv[1:]))
