"""Correcting a prediction in a browser: alone, and beside a colleague."""

import re

import pytest
from playwright.sync_api import expect

from tests.labelled import rows_of
from tests.serving import client_of, serving
from trocar.actor import Actor, acting_as
from trocar.library.aliases import alias_of
from trocar.library.annotation.edit_kinds import Check, Paint

CASE = "unlabelled"


class Screen:
    """The case screen of editor-1, on a prediction of Open, Dissect and Close at 0, 8 and 20 s."""

    def __init__(self, library, server, page):
        self.library, self.server, self.page = library, server, page
        self.alias = alias_of(library.case(CASE))
        self.token = library.add_user("editor-1", role="editor", token=True).token
        self.rows = page.locator(".span-list li")

    def open(self, query=""):
        self.page.goto("about:blank")
        self.page.goto(f"{self.server.url}?token={self.token}#/case/{self.alias}?{query}")
        expect(self.page.locator(".palette")).to_be_visible()

    def point(self, time_s, y):
        box = self.page.locator(".timeline canvas").bounding_box()
        return box["x"] + box["width"] * time_s / 28, box["y"] + y

    def press(self, *keys, at_s=None):
        if at_s is not None:
            self.page.mouse.click(*self.point(at_s, 10))
        for key in keys:
            self.page.keyboard.press(key)

    def drag(self, from_s, to_s):
        self.page.mouse.move(*self.point(from_s, 88))
        self.page.mouse.down()
        self.page.mouse.move(*self.point(to_s, 88), steps=2)
        self.page.mouse.up()

    def click(self, name):
        self.page.get_by_role("button", name=name).first.click()

    def shows(self, *rows):
        expect(self.rows).to_have_text([re.compile(row) for row in rows])

    def says(self, text):
        expect(self.page.locator(".toast", has_text=text).first).to_be_visible()

    def colleague(self, edit, **options):
        with acting_as(Actor("editor-2", "web")):
            self.library.edit_labels(CASE, edit=edit, **options)


@pytest.fixture
def screen(trained, page):
    files, model = trained.store.files(trained.case(CASE)), trained.store.models.active()["phases"]
    results = {name: array.copy() for name, array in files.results(model).items()}
    starts_s, order = results["starts_s"], ["Open", "Dissect", "Close"]
    results["classes"][:] = [
        model.metadata.labels.index(order[at])
        for at in (starts_s >= 8).astype(int) + (starts_s >= 20)
    ]
    results["confidence"][:] = 0.9
    results["confidence"][starts_s >= 22] = 0.3
    results["starts_s"][:] = starts_s.round()
    files.write_results(model, results)
    with serving(trained) as server:
        yield Screen(trained, server, page)
        page.close()


def test_each_correction_acts_on_what_the_screen_shows(screen, page):
    predicted = ("^0:00Open90%", "^0:08Dissect90%", "^0:20Close")
    screen.open("t=0&in=1&out=6")  # marks that a search left

    screen.drag(8, 11)
    screen.shows("Openpartly editor-1.*0:11$", "^0:11Dissect", "Close")
    page.goto(page.url.split("#")[0] + f"#/side?first={screen.alias}&second={screen.alias}")
    page.locator(".ribbon-slider input").first.fill("9")
    expect(page.locator(".pane-controls").first).to_have_text("Opentakes 0:11")
    screen.open("t=0&in=1&out=6")
    screen.drag(11, 5)
    screen.shows("Open.*0:05$", "^0:05Dissect.*0:15$", "Close")
    screen.press("Control+z", "Control+z")
    screen.shows(*predicted)

    screen.press("3", at_s=10)  # a wrong number, which does not fill the marks either
    screen.press("r", at_s=14)
    page.get_by_label("Now Close").fill("Open")
    screen.press("Enter")
    screen.shows("Open90%", "Dissect90%", "^0:10Open.*no end yet", "Close")
    expect(page.get_by_role("dialog")).to_have_count(0)
    screen.open("t=2")  # before the mark, which still stands in the way of checking the case
    expect(page.get_by_text("Open needs an end before you can finish")).to_be_visible()
    screen.click("To the next boundary")
    screen.shows("Open90%", "Dissect90%", "^0:10Openeditor-1", "Close")
    expect(page.get_by_role("button", name="I have checked this case")).to_be_visible()
    screen.press("Control+z")
    screen.shows("Open90%", "Dissect90%", "^0:10Open.*no end yet", "Close")
    screen.press("Delete", at_s=14)
    screen.shows(*predicted)

    screen.press("c", at_s=14)  # which keeps both halves, though nobody has accepted them
    screen.shows("Open", "^0:08Dissectmodel", "^0:1.Dissectmodel", "Close")
    screen.press("Control+z")
    screen.shows(*predicted)

    screen.press("y", at_s=3)
    screen.press("0", at_s=24)
    screen.says("This phase is the model's")
    screen.press("Delete", at_s=14)
    screen.shows("^0:00Openeditor-10:08", "Close")
    screen.press("m", at_s=3)
    screen.says("a gap follows 'Open'")
    page.excuse("status of 400")
    screen.press("Control+z", "Control+z")
    screen.shows(*predicted)

    expect(screen.rows.last.locator(".chip.warning")).to_be_visible()
    screen.press("d")
    expect(page.locator(".transport output")).to_have_text("0:22.00")
    screen.click("I have checked this case")
    screen.shows("Openeditor-1", "Dissecteditor-1", "Closeeditor-1")
    expect(page.get_by_role("button", name="Next doubt")).to_be_hidden()
    assert screen.library.review_queue() == []

    screen.drag(8, 10.37)
    screen.shows("Open", "^0:10Dissect", "Close")
    screen.rows.nth(1).click()
    screen.press("3")
    screen.shows("Open", "^0:10Close.*0:18$")
    screen.press("Control+z", "Control+z", "Control+z")
    screen.shows(*predicted)


def test_a_failed_save_is_retried_whether_or_not_it_arrived(screen, page):
    def lose_the_answer(route):
        route.fetch()
        route.abort()

    screen.open()
    for count, failure in enumerate([lambda route: route.abort(), lose_the_answer], 1):
        page.route("**/edits", failure, times=1)
        screen.press("y", at_s=10 * count - 7)
        expect(page.get_by_role("dialog", name="not saved")).to_contain_text("does not answer")
        screen.click("Try again")
        expect(screen.rows.locator(".author")).to_have_count(count)
    assert len(screen.library.label_history(CASE)) == 2
    expect(page.locator(".toast.error")).to_have_count(0)
    page.excuse("ERR_FAILED|status of 409")


def test_two_people_undo_their_own_label_apart_and_restore(screen, page):
    screen.open()
    screen.press("y", at_s=3)
    screen.shows("Openeditor-1", "Dissect", "Close")
    screen.colleague(Paint(20, 28, "Close"))
    screen.press("Control+z")
    screen.shows("Open90%", "Dissect90%", "Closeeditor-2")
    screen.press("Control+z")
    screen.says("You have nothing to undo")
    screen.library.add_note(CASE, time=2, text="Late start", shared=True)
    with client_of(screen.server.viewer_url) as viewer:
        assert "editor-" not in viewer.get(f"/api/cases/{screen.alias}?apart=true").text
        assert viewer.get("/api/notes").json()["notes"][0]["author"] == ""

    for edit in (Paint(0, 14, "Open"), Paint(14, 28, "Close"), Check()):
        screen.colleague(edit, apart=True)
    screen.open("apart=1")
    screen.shows()
    screen.press("1")
    screen.press("3", at_s=7)
    screen.shows("Open", "Close.*no end yet")
    screen.open("t=9")  # it comes back apart, unasked
    screen.click("It lasts to the end")
    screen.click("I have finished")
    dialog = page.get_by_role("dialog", name="Second opinion")
    dialog.get_by_label("Pair").select_option(label="editor-1 and editor-2")
    expect(dialog).to_contain_text(re.compile(r"agree on 7[45]%.*kappa is 0\.(49|50).*0:07 – 0:14"))  # noqa: RUF001
    dialog.locator("li", has_text="editor-2").get_by_role("button", name="Use these").click()
    expect(dialog.locator("li", has_text="editor-2")).to_contain_text("These count")
    screen.press("Escape")
    screen.shows("Openeditor-20:14", "Closeeditor-2")

    screen.click("History")
    changes = page.get_by_role("dialog", name="History").locator("li")
    expect(changes.first).to_contain_text(
        re.compile(r"Chose editor-2's phases.*editor-1 · .*\d{4}")
    )
    changes.last.get_by_role("button", name="Restore").click()
    screen.shows("Openeditor-1", "Dissect90%", "Close")
    assert rows_of(screen.library.labels(CASE)["phase"]) == [(0, 8, "Open")]
