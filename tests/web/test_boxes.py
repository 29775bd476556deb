"""Boxes on the case's page, and cases that have not been surveyed yet."""

import io
import threading
import time
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from PIL import Image

from tests.serving import RICHARD, client_of, serving
from tests.theatre import operation_clip
from trocar.library.aliases import alias_of
from trocar.library.privacy import insets
from trocar.library.privacy.burnt_in_text import CaseText
from trocar.library.privacy.case_boxes import is_surveyed
from trocar.privacy.text import finding


def picture(client, url):
    return np.asarray(Image.open(io.BytesIO(client.get(f"{url}/picture?t=1").content)))


def test_a_box_is_drawn_on_the_picture_taken_away_and_put_back(ward, page):
    from playwright.sync_api import expect

    def viewers_see_the_middle():
        return picture(ward.viewer, ward.url(RICHARD))[100:124, 100:124].max() > 30

    assert viewers_see_the_middle()
    page.goto(f"{ward.server.owner_url}#/case/{ward.alias(RICHARD)}?in=9&out=12")  # a search's
    page.get_by_role("button", name="Privacy").click()
    page.get_by_role("button", name="Draw a box").click()
    screen = page.locator("video").bounding_box()
    scale = min(screen["width"] / 320, screen["height"] / 180)
    x, y = screen["x"] + screen["width"] / 2, screen["y"] + screen["height"] / 2
    page.mouse.move(x + 32 * scale, y + 36 * scale)
    page.mouse.down()
    page.mouse.move(x - 32 * scale, y - 36 * scale)
    page.mouse.up()
    page.get_by_role("button", name="Take away").click()
    [box] = ward.library.boxes(RICHARD)
    drawn = box.left, box.top, box.right, box.bottom, box.start_s, box.end_s
    assert drawn == pytest.approx((0.4, 0.3, 0.6, 0.7, 0, 16), abs=0.01)
    assert not viewers_see_the_middle()
    page.get_by_role("dialog").get_by_role("button", name="Show it").click()
    expect(page.locator(".box.away")).to_be_visible()
    assert viewers_see_the_middle()
    page.get_by_role("button", name="Put back").click()
    expect(page.locator(".box.away")).to_have_count(0)
    assert not viewers_see_the_middle()


@pytest.fixture(params=[(finding, "survey"), (insets, "find_insets")], ids=["text", "insets"])
def unprepared(request, library, tmp_path, monkeypatch):
    """A served case that counts as long. One part of its survey lasts until the event is set."""
    library.add(operation_clip(tmp_path / "case.mp4", duration_s=3))
    if insets in request.param:
        CaseText(library.store, library.case("case")).survey()
    may_end, survey = threading.Event(), getattr(*request.param)
    monkeypatch.setattr("trocar.jobs.surveyor._QUICK_S", 0)
    monkeypatch.setattr(*request.param, lambda *a, **k: may_end.wait(60) and survey(*a, **k))
    with serving(library) as server:
        yield server, alias_of(library.case("case")), may_end
        may_end.set()


def test_nothing_of_a_case_is_shown_until_it_is_prepared_and_the_server_answers(unprepared):
    server, alias, may_end = unprepared
    url = f"/api/cases/{alias}"
    with client_of(server.viewer_url) as viewer, ThreadPoolExecutor() as pool:
        piece = pool.submit(viewer.get, f"{url}/pieces/0")
        assert np.ptp(picture(viewer, url), axis=2).max() < 5  # grey words on black
        assert not viewer.get(f"{url}/playback").json()["is_ready"]
        assert not piece.done()
        may_end.set()
        assert piece.result().headers["content-type"] == "video/mp4"
        assert np.ptp(picture(viewer, url), axis=2).max() > 50


def test_the_list_of_boxes_does_not_wait_for_the_survey(unprepared):
    server, alias, _ = unprepared
    with client_of(server.owner_url) as owner:
        assert owner.get(f"/api/cases/{alias}/boxes").json() == {"boxes": [], "is_surveyed": False}


def test_the_page_says_that_a_case_is_being_prepared_and_then_plays_it(unprepared, page):
    from playwright.sync_api import expect

    server, alias, may_end = unprepared
    page.goto(f"{server.viewer_url}#/case/{alias}")
    expect(page.get_by_text("is being prepared")).to_be_visible()
    may_end.set()
    expect(page.get_by_text("is being prepared")).to_have_count(0)


def test_the_server_surveys_new_cases_unasked(library, tmp_path, monkeypatch):
    monkeypatch.setattr("trocar.jobs.surveyor._POLL_S", 0.05)
    with serving(library):
        library.add(operation_clip(tmp_path / "case.mp4", duration_s=1))
        deadline = time.monotonic() + 60
        while not is_surveyed(library.store, library.case("case")):
            assert time.monotonic() < deadline
            time.sleep(0.05)
