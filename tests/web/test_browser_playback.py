"""Every format shows the right frame, which a counter clip spells out."""

import math

import pytest
from playwright.sync_api import expect

from tests.deliveries import write_dicom, write_frames, write_parts
from tests.footage import counter, counter_clip, read_counter
from tests.serving import expect_picture, serving
from trocar.library.aliases import alias_of

FORMATS = {
    "h264.mp4": {},
    "hevc.mp4": {"codec": "libx265"},
    "mpeg2.ts": {"codec": "mpeg2video", "container_options": {"output_ts_offset": "10"}},
    "mpeg4.avi": {},
    "late.mp4": {"start_s": 0.48},
}
FRAME_S = 0.04
# Hits play as soon as they are clicked; held still, the first frame can be read.
NEVER_PLAY = "HTMLMediaElement.prototype.play = async () => {}"


@pytest.fixture(scope="module")
def counters(make_library, tmp_path_factory):
    folder = tmp_path_factory.mktemp("counters")
    library = make_library(folder / "library")
    library.set_endoscopic(False)  # a counter is no view of tissue
    for place, (name, settings) in enumerate(FORMATS.items()):
        library.add(counter_clip(folder / name, duration_s=12 + place, **settings))
    parts = write_parts([folder / "p1.mp4", folder / "p2.mp4"], counter(), [0, 3, 11])
    library.add(parts, case="parts")
    library.add(write_dicom(folder / "dicom.dcm", counter_clip(folder / "in.mp4", duration_s=10)))
    library.add(write_frames(folder / "frames", counter(), range(225), fps=25), fps=25)
    with serving(library) as server:
        yield library, server


def expect_frame(video, time_s):
    expect_picture(video, lambda pixels: read_counter(pixels) == pytest.approx(time_s))


@pytest.mark.parametrize("address", ["owner_url", "viewer_url"])
def test_clicking_a_hit_shows_its_first_frame(counters, page, address):
    library, server = counters
    page.add_init_script(NEVER_PLAY)
    query = f"#/search?case={alias_of(library.case('h264'))}&start=5&end=7&same=true"
    with page.expect_response("**/api/search") as searching:
        page.goto(getattr(server, address) + query)
    hits = searching.value.json()["hits"]
    latest = {
        hit["case"]: (at, hit) for at, hit in sorted(enumerate(hits), key=lambda p: p[1]["start_s"])
    }
    assert len(latest) == len(library.cases()) == 8
    for at, hit in latest.values():
        assert hit["start_s"] > 2
        page.locator(".moment .face").nth(at).click()
        pane = page.get_by_role("region", name="Hit")
        expect(pane).to_contain_text(hit["case"])
        wanted_s = math.floor(hit["start_s"] / FRAME_S + 1e-6) * FRAME_S
        expect_frame(pane.locator("video"), wanted_s)


@pytest.mark.parametrize("name", ["h264", "parts"])
def test_a_bookmark_and_the_keys_reach_the_frame(counters, page, name):
    library, server = counters
    page.goto(f"{server.owner_url}#/case/{alias_of(library.case(name))}?t=7.96")
    video = page.locator("video")
    expect_frame(video, 7.96)
    assert video.evaluate("video => video.src.startsWith('blob:')") == (name != "h264")
    for key, wanted_s in [(".", 8), (".", 8.04), (",", 8), (",", 7.96), ("ArrowLeft", 2.96)]:
        page.keyboard.press(key)
        expect_frame(video, wanted_s)
    page.wait_for_url("**?t=2.96*")
    page.reload()
    expect_frame(video, 2.96)

    for key in "llll ":
        page.keyboard.press(key)
    expect(video).to_have_js_property("playbackRate", 8)
    expect(video).to_have_js_property("ended", True)
    near_end_s = library.case(name).duration_s - 2  # at this speed it drops frames
    expect_picture(video, lambda pixels: read_counter(pixels) > near_end_s)
