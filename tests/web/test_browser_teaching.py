"""Searching, collecting and comparing, with Back, reloads and a network that drops."""

import csv
import re

from playwright.sync_api import expect

from tests.footage import write_still
from tests.serving import BENCH, JANE, RICHARD, expect_picture
from tests.theatre import operation


def middle(locator):
    box = locator.bounding_box()
    return {"x": box["x"] + box["width"] / 2, "y": box["y"] + box["height"] / 2}


def test_marks_and_filters_outlast_shifting_hits_back_and_a_reload(ward, page, tmp_path):
    answers = []

    def shift(route):
        """Every other answer's hits lie a second later, which is their whole length."""
        found = route.fetch().json()
        for hit in found["hits"]:
            hit["start_s"] += len(answers) % 2
            hit["end_s"] += len(answers) % 2
        answers.append(found)
        route.fulfill(json=found)

    def save(button):
        button.click()
        page.get_by_label("Collection, new or old").fill("Views")
        page.keyboard.press("Enter")
        expect(page.get_by_role("dialog")).to_have_count(0)

    page.route("**/api/search", shift)
    query = f"search?case={ward.alias(JANE)}&start=8&end=9&same=1&field=surgeon=Halsted"
    page.goto(f"{ward.server.owner_url}#/{query}")
    right = page.get_by_role("button", name="Right", exact=True)
    ticks, settled = right.and_(page.locator("[aria-pressed=true]")), page.locator(".moment-grid")
    save(page.get_by_label("Save to a collection").first)
    with page.expect_response("**/api/search"):
        page.reload()
    for count in (1, 2, 3):
        right.and_(page.locator("[aria-pressed=false]")).first.click()
        expect(settled).to_have_attribute("aria-busy", "false")
        expect(ticks).to_have_count(count)
    page.get_by_label("One hit a case").check()  # fewer hits than marks
    expect(page.get_by_text("Marked earlier").first).to_be_visible()
    page.get_by_role("region", name="Query").get_by_text("Open case").click()
    expect(page.locator(".span-list li")).to_have_count(2)
    for come_back in (page.go_back, page.reload):
        come_back()
        expect(ticks).to_have_count(3)
        expect(page.get_by_label("One hit a case")).to_be_checked()
        expect(page.get_by_label("Stop filtering by surgeon Halsted")).to_be_visible()
        save(page.get_by_role("button", name="Save the right ones"))
    assert len(ward.library.collection("Views").moments) == 3

    still = write_still(tmp_path / "still.jpg", operation()(11)).rename(tmp_path / "still.JFIF")
    with page.expect_file_chooser() as choosing:
        page.get_by_label("Search with a clip or a still").click()
    choosing.value.set_files(still)
    expect(page.get_by_alt_text("The still that is searched for")).to_be_visible()
    page.locator(".moment .face").first.click()
    expect(page.locator("video")).to_have_js_property("paused", False)
    expect(page.locator(".waiting")).to_have_count(0)
    page.keyboard.press("r")
    expect(ticks).to_have_count(1)
    page.reload()
    with page.expect_file_chooser() as choosing:
        page.get_by_role("button", name="Choose a file").click()
    choosing.value.set_files(still)
    expect(ticks).to_have_count(1)

    page.evaluate("location.hash = '#/library?text=roe&field=theatre=9'")
    page.get_by_label("Stop filtering by theatre 9").click()
    page.locator(".case-card").click()
    page.locator(".case-head").get_by_label("Library").click()
    expect(page.get_by_label("Find a case")).to_have_value("roe")


def test_a_collection_is_ordered_and_a_trainee_plays_it_through_a_network_drop(ward, page):
    library = ward.library
    library.collect("Lesson", moments=[(RICHARD, start, start + 1) for start in (1, 9, 13)])
    lesson = library.change_collection("Lesson", shared=True)
    cards, grips = page.locator(".moment"), page.locator(".grip")

    def expect_order(*starts):
        expect(cards).to_contain_text([f"0:{start:02} \N{EN DASH}" for start in starts])

    def saving():
        return page.expect_response(lambda response: response.request.method == "PATCH")

    page.goto(f"{ward.server.owner_url}#/collections/{lesson.id}")
    expect_order(1, 9, 13)
    with saving():
        page.mouse.move(**middle(cards.nth(0)))
        page.mouse.down()
        page.mouse.move(**middle(cards.nth(2)), steps=3)
        page.mouse.up()
    expect_order(9, 13, 1)
    expect(page.locator("video")).to_have_js_property("paused", True)  # a drag is no click
    finger = page.context.new_cdp_session(page)
    path = [middle(grips.nth(1)), middle(cards.nth(1)), middle(cards.nth(0))]
    with saving():
        for kind, points in zip(("Start", "Move", "Move"), path, strict=True):
            finger.send(
                "Input.dispatchTouchEvent", {"type": f"touch{kind}", "touchPoints": [points]}
            )
        finger.send("Input.dispatchTouchEvent", {"type": "touchEnd", "touchPoints": []})
    expect_order(13, 9, 1)
    with saving():
        grips.nth(2).press("ArrowLeft")
    expect(grips.nth(1)).to_be_focused()
    assert [one.start_s for one in library.collection("Lesson").moments] == [13, 1, 9]

    page.route("**/api/collections/*", lambda route: route.abort())
    grips.nth(0).press("End")
    expect(page.locator(".toast.error")).to_be_visible()
    expect_order(13, 1, 9)
    page.get_by_label("Shown to read-only viewers").click()
    expect(page.get_by_text("viewers” could not be changed")).to_be_visible()
    expect(page.get_by_label("Shown to read-only viewers")).to_be_checked()

    page.goto(f"{ward.server.owner_url.split('?')[0]}trainee/#/collections/{lesson.id}")
    expect_picture(page.locator("video"))
    expect(grips).to_have_count(0)
    page.route("**/pieces/0", lambda route: route.abort())
    page.get_by_role("button", name="Play all").click()
    expect(page.get_by_text("The connection was lost")).to_be_visible()
    expect(cards.nth(1)).to_have_attribute("aria-current", "true")
    page.unroute("**/pieces/0")
    expect(cards.nth(2)).to_have_attribute("aria-current", "true")
    expect(page.get_by_role("button", name="Play all")).to_be_visible()
    expect(page.locator("video")).to_have_js_property("paused", True)
    expect(page.locator(".notice")).to_be_empty()
    page.excuse("net::ERR_")


def test_a_moment_that_is_taken_out_stops_playing(ward, page):
    page.goto(f"{ward.server.owner_url}#/collections/{ward.library.collection('Closing').id}")
    for playing in (RICHARD, BENCH):
        expect(page.get_by_role("region", name="Playing")).to_contain_text(playing)
        page.get_by_label("Take out of the collection").first.click()
        page.get_by_role("button", name="Take out", exact=True).click()
        expect(page.get_by_role("dialog")).to_have_count(0)
    expect(page.locator(".notice")).to_have_text("This collection has no moments.")


def test_a_note_is_edited_and_two_cases_are_compared(ward, page):
    library, jane, richard = ward.library, ward.alias(JANE), ward.alias(RICHARD)
    [note] = library.notes("Mrs")
    page.goto(f"{ward.server.owner_url}#/notes?words=ring")
    page.get_by_label("Edit the note").click()
    library.share_note(note.id)  # by a colleague, while the dialog says that it is private
    page.get_by_label("Note", exact=True).fill("Ring Mr Doe")
    page.keyboard.press("Enter")
    expect(page.locator(".case-row")).to_contain_text("Ring Mr Doe")
    [edited] = library.notes("ring")
    assert (edited.author, edited.shared) == ("owner", False)

    page.evaluate(f"location.hash = '#/compare?case={jane}&text=richard'")
    with page.expect_download() as downloading:
        page.get_by_role("link", name="Report").click()
    assert f"<code>{jane}</code> against the others" in downloading.value.path().read_text("utf-8")
    with page.expect_download() as downloading:
        page.get_by_role("link", name="CSV").click()
    rows = csv.DictReader(downloading.value.path().read_text("utf-8-sig").splitlines())
    marked = {(row["case"], row["singled_out"]) for row in rows}
    assert marked == {(richard, ""), (jane, "not in the cohort")}

    videos = page.locator("video")

    def play_and_pause(speed):
        page.get_by_role("button", name="Play", exact=True).click()
        expect(videos.last).to_have_js_property("paused", False)
        expect(videos.last).to_have_js_property("playbackRate", speed)
        page.get_by_role("button", name="Pause").click()
        for video in videos.all():
            expect(video).to_have_js_property("paused", True)

    page.get_by_role("link", name="Side by side").click()
    page.get_by_label("Keep in step").uncheck()
    page.get_by_label("Speed").select_option("0.5")
    play_and_pause(0.5)
    library.clear_labels(RICHARD)
    page.get_by_role("button", name="Swap").click()
    expect(page.get_by_text("These share no phase")).to_be_visible()
    play_and_pause(1)
    expect(page.get_by_role("link", name="Compare").last).to_have_attribute(
        "href", re.compile("text=richard")
    )
