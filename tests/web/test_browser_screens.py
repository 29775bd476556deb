"""Every screen: accessible in both themes, and usable on a phone and on a small laptop."""

import pytest
from playwright.sync_api import expect

from tests.serving import JANE, RICHARD
from tests.web.screens import (
    AXE,
    LAPTOP,
    PHONE,
    PHONE_ON_ITS_SIDE,
    misfits,
    routes,
    screens,
    serious_findings,
    visit,
)
from trocar import Span, Timeline

PHASES = ["Open", "Dissection", "Clipping and cutting", "Packaging", "Close"]
TOOLS = ["Grasper", "Bipolar", "Hook", "Scissors", "Clipper", "Irrigator", "Specimen bag"]


@pytest.fixture
def every_screen(ward):
    """They show a case with five phases of four seconds, and seven tools."""
    phases = Timeline(Span(4 * at, 4 * at + 4, name) for at, name in enumerate(PHASES))
    ward.library.set_labels(JANE, phases)
    tools = Timeline(Span(2 * at, 2 * at + 2, name) for at, name in enumerate(TOOLS))
    ward.library.set_labels(JANE, tools, track="tools")
    ward.library.set_fields(RICHARD, {"surgeon": "Surgeon B", "date": "2020-01-31"})
    ward.library.add_user("trainee", role="viewer")
    return screens(ward.alias(JANE), ward.alias(RICHARD), collection=2, word="Open")


@pytest.fixture
def phone(open_page):
    """A touch screen, in the light theme."""
    opened = open_page(viewport=PHONE, has_touch=True, is_mobile=True)
    opened.add_init_script("if (location.host) localStorage.theme = 'light'")
    return opened


def test_the_list_of_screens_has_every_route():
    listed = [screen.address.split("?")[0] for screen in screens("a", "b", collection=1, word="")]
    assert {"library", "admin/audit"} <= routes()
    assert routes() <= {*listed, *(address.split("/")[0] for address in listed)}


@pytest.mark.skipif(not AXE.exists(), reason="there is no axe-core; `npm install` fetches it")
def test_every_screen_passes_axe_and_fits_a_phone(ward, every_screen, page, phone):
    """Each is checked twice: dark on a laptop, and light on a phone."""
    page.set_viewport_size(LAPTOP)
    faults = {}
    for window, checks in [(page, [serious_findings]), (phone, [serious_findings, misfits])]:
        theme = "light" if window is phone else "dark"
        window.emulate_media(reduced_motion="reduce")
        window.goto(ward.server.url)
        expect(window.get_by_role("button", name="Sign in")).to_be_visible()
        faults[theme, "sign-in"] = [fault for check in checks for fault in check(window)]
        window.goto(ward.server.owner_url)
        expect(window.locator("html")).to_have_attribute("data-theme", theme)
        for screen in every_screen:
            visit(window, screen)
            faults[theme, screen.name] = [fault for check in checks for fault in check(window)]
        window.close()
    page.excuse("status of 401")  # the sign-in page
    found = [f"{theme}, {where}: {one}" for (theme, where), all_ in faults.items() for one in all_]
    assert not found, "\n".join(found)


def test_a_case_has_room_for_its_video_and_its_phases(ward, every_screen, page, phone):
    case = f"#/case/{ward.alias(JANE)}"
    page.set_viewport_size(LAPTOP)
    page.goto(ward.server.owner_url + case)
    expect(page.locator(".span-list li").nth(len(PHASES) - 1)).to_be_in_viewport(ratio=1)
    assert page.locator("video").bounding_box()["height"] >= 340
    expect(page.locator(".track-names")).not_to_contain_text("Hook")
    page.get_by_role("button", name="Tools").click()
    expect(page.locator(".track-names").get_by_text("Specimen bag")).to_be_in_viewport()

    phone.goto(ward.server.viewer_url + case)
    expect(phone.locator(".span-list li").nth(3)).to_be_in_viewport(ratio=1)
    assert misfits(phone) == []
    phone.set_viewport_size(PHONE_ON_ITS_SIDE)
    phone.wait_for_function("() => document.querySelector('video').clientHeight >= 240")
    for part in (".timeline", ".transport", "#bar nav"):
        expect(phone.locator(part)).to_be_in_viewport(ratio=1)
    assert misfits(phone) == []
    phone.get_by_role("button", name="More").tap()
    phone.get_by_role("link", name="Notes").tap()
    expect(phone.locator(".case-row")).to_be_visible()


def test_a_finger_scrubs_and_pinches_and_moves_a_boundary_only_after_resting_on_it(
    ward, every_screen, phone
):
    phone.goto(f"{ward.server.owner_url}#/case/{ward.alias(JANE)}")
    expect(phone.locator(".span-list li").nth(1)).to_be_in_viewport()
    expect(phone.locator(".palette")).to_be_hidden()  # a tap on a phase's name only goes there
    box = phone.locator(".timeline canvas").bounding_box()
    session = phone.context.new_cdp_session(phone)
    readout = phone.locator(".transport output")

    def touch(kind, *times_s):
        points = [
            {"id": finger, "x": box["x"] + box["width"] * time_s / 20, "y": box["y"] + 88}
            for finger, time_s in enumerate(times_s)
        ]
        session.send("Input.dispatchTouchEvent", {"type": f"touch{kind}", "touchPoints": points})

    def drag_on_to(time_s):
        touch("Move", time_s)
        touch("End")

    phone.clock.install()  # on a busy computer, any touch would last long enough to be a rest
    phone.clock.pause_at(phone.evaluate("Date.now() / 1000 + 60"))
    touch("Start", 8)
    drag_on_to(10.5)
    expect(readout).to_contain_text("0:10.")
    touch("Start", 12)
    phone.clock.resume()
    expect(readout).to_contain_text("0:12.")  # the boundary is held
    drag_on_to(14)
    expect(phone.locator(".span-list li").nth(3)).to_contain_text("0:02")
    starts_s = [span.start_s for span in ward.library.phases(JANE)]
    assert starts_s == pytest.approx([0, 4, 8, 14, 16], abs=0.1)

    touch("Start", 9, 11)
    touch("Move", 8, 12)
    touch("Move", 6, 14)
    touch("End")
    expect(phone.locator(".timeline.zoomed")).to_be_visible()
    phone.get_by_role("button", name="Label or correct").click()
    expect(phone.locator(".palette")).to_be_visible()
    assert misfits(phone) == []
