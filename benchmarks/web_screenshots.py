"""Takes the pictures in docs/images from the drawn demo.

python -m benchmarks.web_screenshots DEMO_LIBRARY docs/images
"""

import io
import sys
from pathlib import Path

from PIL import Image

from benchmarks.web import browser_page, served
from trocar import Library
from trocar.library.aliases import alias_of


def main(folder: Path, output: Path) -> None:
    library = Library(folder).demo()  # which refuses a library with real cases
    if "phases" not in library.store.models.active():
        library.train("phases", quick=True)
    first, predicted, unusual = (alias_of(library.case(f"drawn-{n}")) for n in ("01", "04", "07"))
    clipping = library.phases("drawn-01").spans[2]
    views = {
        "library": "library",
        "case": f"case/{predicted}?t={library.phases('drawn-04').spans[2].middle_s}",
        "search": f"search?case={first}&start={clipping.start_s}&end={clipping.end_s}",
        "compare": f"compare?case={unusual}",
    }
    output.mkdir(exist_ok=True)
    with served(library.path) as urls, browser_page() as page:
        page.set_viewport_size({"width": 1280, "height": 780})
        for name, view in views.items():
            page.goto(f"{urls['url']}#/{view}")
            if name == "search":
                page.locator(".moment .face").first.click()
            page.wait_for_timeout(3000)
            Image.open(io.BytesIO(page.screenshot())).save(output / f"{name}.webp", quality=82)


if __name__ == "__main__":
    main(*map(Path, sys.argv[1:]))
