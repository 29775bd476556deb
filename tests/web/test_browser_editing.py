"""Edits that could lose a hide or a label: double clicks, failed saves and imports."""

import pytest
from playwright.sync_api import expect

from tests.labelled import rows_of, saved
from tests.serving import BENCH, JANE, RICHARD, expect_picture


def open_case(page, ward, name, *, time_s=0):
    page.goto(f"{ward.server.owner_url}#/case/{ward.alias(name)}?t={time_s}")
    expect_picture(page.locator("video"))


def test_a_double_click_shows_one_stretch_which_can_be_hidden_again(ward, page):
    ward.library.correct_outside(JANE, start=12, end=14, outside=True)
    open_case(page, ward, JANE)
    page.get_by_role("button", name="Privacy").click()
    again = page.get_by_role("button", name="Hide it again")
    page.get_by_role("button", name="It is inside: show it").first.hover()
    for clicks in (1, 2):  # the second lands once the list has been drawn anew
        page.mouse.down(click_count=clicks)
        page.mouse.up(click_count=clicks)
        expect(again).to_have_count(1)
    assert [ward.library.privacy(JANE).hides(t) for t in (6, 13)] == [False, True]
    again.click()
    expect(again).to_have_count(0)
    assert ward.library.privacy(JANE).hides(6)
    assert sum(one.track == "out-of-body" for one in ward.library.label_history(JANE)) == 3


@pytest.mark.parametrize(
    ("answer", "phases", "marks"),
    [
        ("Try again", [(1, 6, "Open"), (6, 11, "Close")], ((11, "Open"),)),
        ("Cancel", [], ((1, "Open"),)),
    ],
)
def test_a_failed_mark_is_shown_and_the_next_one_waits_for_it(ward, page, answer, phases, marks):
    for name in (RICHARD, BENCH):
        ward.library.clear_labels(name)
    open_case(page, ward, RICHARD, time_s=1)
    rows, held = page.locator(".span-list li"), []
    page.keyboard.press("1")
    expect(rows).to_contain_text(["no end yet"])
    page.route("**/edits", lambda route: held.append(route), times=1)
    for key in ("ArrowRight", "2", "ArrowRight", "1"):
        page.keyboard.press(key)
    while not held:
        page.wait_for_timeout(20)
    held[0].fulfill(status=507, json={"detail": "the disk is full"})
    dialog = page.get_by_role("dialog", name="not saved")
    expect(dialog).to_contain_text("the disk is full")
    expect(dialog.get_by_role("button", name="Try again")).to_be_focused()
    dialog.get_by_role("button", name=answer).click()
    if answer == "Cancel":
        expect(page.locator(".transport")).to_contain_text("0:06.00")
    expect(rows).to_have_count(len(phases) + 1)
    latest = ward.library.label_history(RICHARD)[-1]
    assert (rows_of(latest.timeline), latest.marks) == (phases, marks)
    page.excuse("status of 507")


def test_an_edit_by_key_that_is_refused_says_why(ward, page):
    open_case(page, ward, RICHARD, time_s=12)
    page.keyboard.press("m")
    expect(page.locator(".toast.error")).to_contain_text("nothing follows 'Close'")
    page.excuse("status of 400")


def test_an_import_shows_what_it_would_replace_and_can_be_taken_back(ward, page, tmp_path):
    theirs = ward.library.labels(RICHARD)["phase"]
    files = [
        saved(tmp_path / f"{RICHARD}.csv", "phase,start,end\nOpen,0,3"),
        saved(tmp_path / f"{RICHARD} second.csv", "phase,start,end\nOpen,0,4"),
    ]

    def choose():
        with page.expect_file_chooser() as choosing:
            page.get_by_role("button", name="Import labels").click()
        choosing.value.set_files(files)
        expect(page.get_by_role("dialog")).to_contain_text(f"{RICHARD}.csvOpen, Close")

    page.goto(ward.server.owner_url)
    choose()
    page.get_by_role("button", name="Cancel").click()
    assert len(ward.library.label_history(RICHARD)) == 1

    choose()
    page.get_by_role("button", name="Replace", exact=True).click()
    expect(page.get_by_text("was labelled twice")).to_be_visible()
    assert [one.timeline.end_s for one in ward.library.label_sets(cases=[RICHARD])] == [3, 4]
    page.get_by_role("button", name="Bring them back").click()
    expect(page.get_by_text("Brought back")).to_be_visible()
    assert ward.library.labels(RICHARD)["phase"] == theirs

    ward.library.import_labels(files[0])
    open_case(page, ward, RICHARD)
    page.get_by_role("button", name="Bring back the phases from before the import").click()
    expect(page.locator(".span-list li")).to_have_count(2)
    assert ward.library.labels(RICHARD)["phase"] == theirs
