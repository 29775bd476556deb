"""One short pass in Firefox and in WebKit, through WebDriver. Chromium has the other tests."""

import base64
import io
import os
import shutil
import subprocess
from contextlib import contextmanager
from pathlib import Path

import numpy as np
import pytest
from PIL import Image
from selenium import webdriver
from selenium.common.exceptions import StaleElementReferenceException
from selenium.webdriver import ActionChains, Keys
from selenium.webdriver.common.by import By
from selenium.webdriver.support.wait import WebDriverWait

from tests.footage import counter_clip, read_counter
from tests.serving import KEEP_MESSAGES, PATIENCE_S, serving
from trocar import Span, Timeline
from trocar.library.aliases import alias_of

MINI_BROWSER = "*/webkit2gtk-*/MiniBrowser"
FIREFOX_OFFLINE = {
    "app.normandy.enabled": False,
    "datareporting.policy.dataSubmissionEnabled": False,
    "media.gmp-manager.updateEnabled": False,
    "network.captive-portal-service.enabled": False,
    "network.connectivity-service.enabled": False,
    "network.dns.disabled": True,  # whatever else it would call has a name
    "network.proxy.type": 0,
    "network.trr.mode": 5,
}
WATCH_FOR_FAULTS = """
    window.faults = [];
    addEventListener("error", (event) => faults.push(event.message));
    addEventListener("securitypolicyviolation", (event) => faults.push(event.violatedDirective));
    addEventListener("unhandledrejection", ({ reason }) => {
        if (reason?.name !== "AbortError") faults.push(String(reason));
    });
"""
# What other browsers have and Safari 16 has not.
AS_SAFARI_16 = """
    for (const [owner, names] of [
        [AbortSignal, ["any"]],
        [Array, ["fromAsync"]],
        [Element.prototype, ["checkVisibility"]],
        [HTMLElement.prototype, ["showPopover", "hidePopover", "togglePopover"]],
        [Map, ["groupBy"]],
        [Object, ["groupBy"]],
        [Promise, ["withResolvers"]],
        [Set.prototype, ["union", "intersection", "difference", "isSubsetOf"]],
        [URL, ["canParse", "parse"]],
        [window.Iterator?.prototype ?? {}, ["map", "filter", "find", "some", "every", "toArray"]],
        [window, ["requestIdleCallback", "ManagedMediaSource"]],
    ]) for (const name of names) delete owner[name];
    document.querySelector("[popover]").removeAttribute("popover");
"""
# On a busy computer, WebKitGTK's driver may never answer a request for a screenshot.
READ_PICTURE = """
    const [video] = arguments, canvas = document.createElement("canvas");
    [canvas.width, canvas.height] = [video.videoWidth, video.videoHeight];
    canvas.getContext("2d").drawImage(video, 0, 0);
    return canvas.toDataURL().split(",")[1];
"""
AS_AN_IPHONE = "delete window.MediaSource;"  # which leaves ManagedMediaSource


def program(*names):
    return next(filter(None, map(shutil.which, names)), None) or pytest.skip(f"no {names[0]}")


@contextmanager
def firefox():
    options = webdriver.FirefoxOptions()
    options.binary_location = program("firefox-esr", "firefox")
    options.add_argument("-headless")
    for name, value in FIREFOX_OFFLINE.items():
        options.set_preference(name, value)
    with webdriver.Firefox(options, webdriver.FirefoxService(program("geckodriver"))) as driver:
        yield driver


@contextmanager
def webkit():
    """WebKitGTK has no headless mode, so it gets a screen of its own."""
    driver_program = program("WebKitWebDriver")
    browser_program = program("MiniBrowser", *map(str, Path("/usr/lib").glob(MINI_BROWSER)))
    command = [
        program("Xvfb"),
        "-displayfd",
        "1",
        "-nolisten",
        "tcp",
        "-screen",
        "0",
        "1280x900x24",
    ]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as screen:
        try:
            environment = os.environ | {
                "DISPLAY": f":{screen.stdout.readline().strip()}",
                "WEBKIT_DISABLE_COMPOSITING_MODE": "1",  # there is no GPU to composite on
            }
            service = webdriver.WebKitGTKService(driver_program, env=environment)
            options = webdriver.WebKitGTKOptions()
            options.binary_location = browser_program
            options.add_argument("--automation")
            options.add_argument("--features=+ManagedMediaSource")
            with webdriver.WebKitGTK(options, service) as driver:
                yield driver
        finally:
            screen.terminate()


BROWSERS = {"firefox": firefox, "webkit": webkit}


@pytest.fixture(scope="module")
def driver(request):
    with BROWSERS[request.param]() as opened:
        opened.set_window_size(1280, 860)
        yield opened


@pytest.fixture(scope="module")
def counters(make_library, tmp_path_factory):
    folder = tmp_path_factory.mktemp("counters")
    library = make_library(folder / "library")
    library.set_endoscopic(False)  # a counter is no view of tissue
    library.add(counter_clip(folder / "first.mp4", duration_s=16))
    library.add(counter_clip(folder / "second.avi", duration_s=14))
    with serving(library) as server:
        yield library, server


class Page:
    def __init__(self, driver):
        self.driver = driver

    def wait_for(self, what, condition):
        waiting = WebDriverWait(self.driver, PATIENCE_S, 0.1, [StaleElementReferenceException])
        return waiting.until(lambda _: condition(), f"waited for {what}")

    def all(self, selector):
        return self.driver.find_elements(By.CSS_SELECTOR, selector)

    def one(self, selector):
        return self.wait_for(selector, lambda: self.all(selector))[0]

    def press(self, *keys):
        ActionChains(self.driver).send_keys(*keys).perform()

    def answer(self, text):
        # Enter on the button: in the field, WebKit gives Enter to its suggestions.
        self.one("dialog input").send_keys(text)
        self.one("dialog button.primary").send_keys(Keys.RETURN)

    def shows(self, video, is_right):
        """Waits until the time that the counter clip spells out on the screen is right."""
        self.wait_for("a picture", lambda: video.get_property("readyState") >= 2)
        self.wait_for("the right picture", lambda: is_right(self._shown_s(video)))

    def _shown_s(self, video):
        png = base64.b64decode(self.driver.execute_script(READ_PICTURE, video))
        return read_counter(np.asarray(Image.open(io.BytesIO(png)).convert("RGB")))


@pytest.mark.filterwarnings("ignore:setting remote_server_addr")  # Selenium's, of its own call
@pytest.mark.parametrize(
    ("driver", "role", "disguise"),
    [
        ("firefox", "owner", ""),
        ("firefox", "viewer", ""),
        ("webkit", "owner", AS_SAFARI_16),
        ("webkit", "viewer", AS_SAFARI_16),
        ("webkit", "viewer", AS_AN_IPHONE),
    ],
    ids=["firefox-owner", "firefox-viewer", "webkit-owner", "webkit-viewer", "webkit-iphone"],
    indirect=["driver"],
    scope="module",
)
def test_open_play_seek_label_and_search(driver, counters, role, disguise):
    library, server = counters
    library.set_labels("first", Timeline([Span(0, 10, "Open"), Span(10, 16, "Close")]))
    page = Page(driver)
    driver.get(getattr(server, f"{role}_url"))
    card = page.one(f".case-card[href*='{alias_of(library.case('first'))}']")
    driver.execute_script(WATCH_FOR_FAULTS + KEEP_MESSAGES + disguise)
    card.click()
    video = page.one("video")
    page.shows(video, lambda time_s: time_s == 0)
    assert video.get_property("src").startswith("blob:") == (role == "viewer")

    page.press(Keys.ARROW_DOWN)
    page.shows(video, lambda time_s: time_s == 10)
    page.press(Keys.ARROW_LEFT)
    page.shows(video, lambda time_s: time_s == 5)
    page.press(".")
    page.shows(video, lambda time_s: time_s == 5.04)

    page.press("a")
    if role == "owner":
        page.answer("Dissect")
        page.wait_for("the new phase", lambda: len(page.all(".span-list li")) == 3)
        page.wait_for("the dialog to close", lambda: not page.all("dialog"))
        added = library.phases("first").spans[1]
        assert (added.label, added.start_s) == ("Dissect", pytest.approx(5.04, abs=0.02))
    else:
        assert not page.all("dialog")

    page.press(" ")
    page.wait_for("it to play into the next piece", lambda: video.get_property("currentTime") > 6.3)
    page.press(" ")
    page.shows(video, lambda time_s: 6.2 < time_s <= 16)

    page.press("s")
    page.one(".moment .face").click()
    hit = page.one("[aria-label=Hit] video")
    page.wait_for("the hit to load", lambda: hit.get_property("readyState") >= 2)
    started_s = hit.get_property("currentTime")
    page.wait_for("the hit to play", lambda: abs(hit.get_property("currentTime") - started_s) > 0.3)

    if role == "owner":
        page.one(".moment [aria-label='Save to a collection']").send_keys(Keys.ENTER)
        page.answer("Teaching")
        page.wait_for("the message", lambda: "Saved to" in page.one(".toast").text)
    assert not page.all(".toast.error, .notice p")
    assert driver.execute_script("return faults") == []
    driver.get("about:blank")
