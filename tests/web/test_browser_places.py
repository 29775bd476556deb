"""The page keeps one's place, and says plainly when there is nothing to show."""

import re

from playwright.sync_api import expect

from tests.serving import BENCH, JANE, RICHARD
from tests.web.screens import PHONE


def test_a_screen_that_cannot_be_shown_says_why(ward, page):
    page.excuse("net::ERR_")
    page.route("**/api/library", lambda route: route.abort())
    page.goto(f"{ward.server.viewer_url}#/admin/audit")
    expect(page.get_by_text("This page keeps trying")).to_be_visible()
    page.unroute("**/api/library")
    expect(page.get_by_role("heading")).to_have_text("This is for admins")
    page.evaluate("location.hash = '#/review'")
    expect(page.get_by_role("heading")).to_have_text("This is for editors and admins")

    page.route("**/api/collections", lambda route: route.abort(), times=1)
    page.evaluate("location.hash = '#/collections/1'")  # which is not shared
    page.get_by_role("button", name="Try again").click()
    expect(page.get_by_text("no longer shown to you")).to_be_visible()


def test_a_case_keeps_its_tab_and_says_when_somebody_has_removed_it(ward, page):
    page.goto(f"{ward.server.owner_url}#/case/{ward.alias(RICHARD)}?t=4")
    page.get_by_role("button", name="Details").click()
    page.get_by_role("button", name="Rename case").click()
    page.keyboard.type("Second\n")
    expect(page.get_by_role("heading", name="Second")).to_be_visible()
    page.wait_for_url(re.compile("tab=Details"))
    page.reload()
    expect(page.locator(".facts")).to_be_visible()

    page.excuse(f"/api/cases/{ward.alias('Second')}")
    ward.library.remove("Second", with_labels=True)
    page.keyboard.press("c")
    expect(page.get_by_role("heading")).to_have_text("This case is not in the library")
    expect(page.locator(".toast, video")).to_have_count(0)


def test_back_finds_a_list_as_it_was_scrolled_and_two_videos_where_they_were(ward, page):
    page.set_viewport_size({**PHONE, "height": 520})
    page.goto(f"{ward.server.owner_url}#/compare?case={ward.alias(JANE)}")
    link = page.get_by_role("link", name="Side by side")
    expect(link).not_to_be_in_viewport()
    link.click()
    page.get_by_label("Keep in step").uncheck()
    page.get_by_label(f"Position in {RICHARD}").fill("11")
    page.get_by_role("button", name="Swap").click()
    expect(page.locator("output")).to_have_text(["0:11", "0:00"])
    page.get_by_label("Compare").click()
    expect(link).to_be_in_viewport()
    page.go_back()
    expect(page.locator("output")).to_have_text(["0:11", "0:00"])
    expect(page.get_by_label("Keep in step")).not_to_be_checked()


def test_the_bar_says_that_these_are_no_patients_only_while_that_is_so(ward, page):
    ward.library.set_fields([JANE, RICHARD, BENCH], {"footage": "drawn"})
    page.goto(f"{ward.server.owner_url}#/notes")
    expect(page.get_by_text("not patients")).to_be_visible()
    ward.library.set_fields(JANE, {"footage": ""})
    page.get_by_role("link", name="Library").click()
    expect(page.get_by_role("button", name="Remove the demo")).to_be_visible()
    expect(page.get_by_text("not patients")).to_be_hidden()
