import re
from dataclasses import replace

from playwright.sync_api import expect

from tests.footage import write_still
from tests.serving import JANE, RICHARD, SECRETS, expect_picture
from tests.theatre import operation, operation_clip
from trocar import Span, Timeline

MARKUP = "<img src=x onerror=alert(1)>"


def every_view(ward):
    jane, richard = ward.alias(JANE), ward.alias(RICHARD)
    return {
        "library": ".case-card",
        f"case/{jane}": ".span-list li",
        f"search?case={jane}&start=8&end=12": ".moment",
        "search?name=o": ".moment",
        "compare?by=procedure": ".spreads",
        "collections": ".case-card",
        "collections/2": ".moment",
        "notes": ".case-row",
        f"compare?case={jane}": ".cohort li",
        f"side?first={jane}&second={richard}": ".ribbon-slider",
    }


def test_a_viewer_can_open_every_view_on_a_tablet_and_meets_no_name(ward, page):
    page.set_viewport_size({"width": 768, "height": 1024})
    page.goto(ward.server.viewer_url)
    for view, content in every_view(ward).items():
        page.evaluate("view => location.hash = `#/${view}`", view)
        expect(page.locator(content).first).to_be_visible()
        assert not [secret for secret in SECRETS if secret in page.content()]
        assert page.locator(".view").evaluate("view => view.scrollWidth <= innerWidth"), view
    expect(page.get_by_role("link", name="Review")).to_have_count(0)


def test_markup_in_labels_fields_and_notes_stays_text(ward, page):
    ward.library.rename_label("Close", to=MARKUP)
    ward.library.set_fields(JANE, {"procedure": MARKUP})
    ward.library.add_note(JANE, time=1, text=MARKUP)
    ward.library.change_collection("Closing", name=MARKUP)
    page.goto(ward.server.owner_url)
    for view, content in every_view(ward).items():
        page.evaluate("view => location.hash = `#/${view}`", view)
        expect(page.locator(content).first).to_be_visible()
        expect(page.locator("main")).to_contain_text(MARKUP)
        expect(page.locator("img[src=x]")).to_have_count(0)


def test_an_edit_over_another_tabs_is_refused_and_theirs_is_shown(ward, page):
    page.goto(f"{ward.server.owner_url}#/case/{ward.alias(RICHARD)}?t=4")
    expect(page.locator(".span-list li")).to_have_count(2)
    theirs = Timeline([Span(0, 16, "Theirs")])
    ward.library.set_labels(RICHARD, theirs)
    page.keyboard.press("c")
    expect(page.get_by_text("your edit was not saved")).to_be_visible()
    expect(page.locator(".span-list li")).to_have_text([re.compile("Theirs")])
    assert ward.library.phases(RICHARD) == theirs
    page.excuse("status of 409")


def test_keys_split_merge_pin_a_note_and_hide_a_stretch(ward, page):
    page.goto(f"{ward.server.owner_url}#/case/{ward.alias(RICHARD)}?t=4")
    rows = page.locator(".span-list li")
    expect(rows).to_have_count(2)
    for key, count in (("c", 3), ("m", 2), ("Control+z", 3), ("Control+Shift+z", 2)):
        page.keyboard.press(key)
        expect(rows).to_have_count(count)
    assert ward.library.phases(RICHARD).labels == ("Open",)
    for key in ("i", "ArrowRight", "o", "h", "n"):
        page.keyboard.press(key)
    words = page.get_by_label("Note", exact=True)
    words.fill("A long note, which is read whole while it is written. " * 3)
    assert words.evaluate("box => box.scrollWidth <= box.clientWidth")
    assert words.evaluate("box => box.scrollHeight <= box.clientHeight")
    words.clear()
    page.keyboard.type("Fogged lens\n")
    expect(page.locator(".note-list").first).to_contain_text("0:09Fogged lens")
    assert ward.library.privacy(RICHARD).hidden == Timeline([Span(4, 9, "outside")])
    page.get_by_role("link", name="Notes").click()
    page.get_by_label("Search the notes").fill("fogged")
    expect(page.locator(".case-row")).to_have_count(1)


def test_the_list_of_phases_follows_the_playhead(ward, page):
    ward.library.set_labels(
        RICHARD, Timeline(Span(n / 4, (n + 1) / 4, f"Step {n}") for n in range(60))
    )
    page.goto(f"{ward.server.owner_url}#/case/{ward.alias(RICHARD)}?t=12.1")
    current = page.locator(".span-list [aria-current]")
    expect(current).to_contain_text("Step 48")
    page.keyboard.press("ArrowDown")
    expect(current).to_contain_text("Step 49")


def test_one_stray_click_does_not_switch_the_detector_off(ward, page):
    page.goto(f"{ward.server.owner_url}#/case/{ward.alias(JANE)}")
    page.get_by_role("button", name="Privacy").click()
    box = page.get_by_label("This recording is not endoscopic")
    box.click()
    page.get_by_role("button", name="Cancel").click()
    expect(box).not_to_be_checked()
    assert ward.library.privacy(JANE).hidden
    box.click()
    page.get_by_role("button", name="Stop hiding").click()
    expect(page.get_by_text("are not looked for in this recording")).to_be_visible()
    assert not ward.library.privacy(JANE).hidden


def test_the_timeline_zooms_about_the_pointer_and_shows_what_is_under_it(ward, page):
    page.goto(f"{ward.server.owner_url}#/case/{ward.alias(RICHARD)}")
    expect_picture(page.locator("video"))
    box = page.locator(".timeline canvas").bounding_box()
    page.mouse.move(box["x"] + box["width"] * 0.75, box["y"] + 10)
    expect(page.locator(".peek")).to_contain_text("0:12 Close")
    expect(page.locator(".peek img")).to_have_js_property("naturalWidth", 224)
    while page.locator(".thumb").evaluate("thumb => thumb.style.width") != "25%":
        page.mouse.wheel(0, -120)  # a busy browser takes several turns for one
    page.mouse.click(box["x"] + box["width"] * 0.25, box["y"] + 10)
    expect(page.locator(".transport output")).to_have_text(re.compile(r"0:(10\.0|09\.9)"))


def test_a_worse_model_shows_beside_the_one_before_and_can_be_put_back(ward, page):
    models = ward.library.store.models
    stock = models.active()["search"]
    for score in (61.5, 58.0):
        estimate = {"mAP": score, "precision@10": 10.0, "operations": 2}  # 10 is the best possible
        model = replace(stock, about={**stock.about, "estimate": estimate})
        ward.library.use_model(models.save(model, origin="trained").id)
    page.goto(f"{ward.server.owner_url}#/review")
    expect(page.locator(".scores tbody th")).to_contain_text(["above wrong ones (mAP)"])
    expect(page.locator(".scores tbody td")).to_have_text(["61.5", "58.0", "\N{MINUS SIGN}3.5"])
    page.get_by_role("button", name="Go back to model 2").click()
    expect(page.get_by_role("heading", name="Search: model 2")).to_be_visible()


def test_side_by_side_keeps_the_same_phase(ward, page):
    ward.library.set_labels(JANE, Timeline([Span(0, 12, "Open"), Span(12, 20, "Close")]))
    first, second = ward.alias(RICHARD), ward.alias(JANE)
    page.goto(f"{ward.server.owner_url}#/side?first={first}&second={second}")
    for video in (page.locator("video").first, page.locator("video").last):
        expect_picture(video)
    page.keyboard.press("ArrowDown")
    expect(page.locator("output")).to_have_text(["0:08", "0:12"])


def test_a_still_finds_moments_and_a_phase_exports(ward, page, tmp_path):
    page.goto(f"{ward.server.owner_url}#/search")
    with page.expect_file_chooser() as choosing:
        page.get_by_role("button", name="Choose a file").click()
    choosing.value.set_files(write_still(tmp_path / "still.png", operation()(11)))
    page.locator(".moment", has_text=RICHARD).first.locator(".face").click()
    page.get_by_role("region", name="Hit").get_by_text("Open case").click()
    page.get_by_role("button", name="Export").click()
    page.get_by_label("The phase").check()
    page.get_by_role("dialog").get_by_role("button", name="Export").click()
    expect(page.get_by_text("The clip lasts 0:08")).to_be_visible()
    expect(page.get_by_alt_text("Contact sheet")).not_to_have_js_property("naturalWidth", 0)
    with page.expect_download() as downloading:
        page.get_by_text("Download the clip").click()
    assert downloading.value.path().read_bytes()[4:8] == b"ftyp"


def test_a_held_key_or_a_name_typed_ahead_makes_no_stray_edit(ward, page):
    ward.library.set_labels(RICHARD, Timeline(Span(n, n + 1, f"Step {n}") for n in range(4)))
    page.goto(f"{ward.server.owner_url}#/case/{ward.alias(RICHARD)}")
    rows = page.locator(".span-list li")
    expect(rows).to_have_count(4)
    for _ in range(3):
        page.keyboard.down("m")
    page.keyboard.up("m")
    unanswered = []
    page.route("**/api/collections", lambda route: unanswered.append(route), times=1)
    page.keyboard.type("tmy 2 clips\n")
    expect(page.get_by_text("Saved to my 2 clips.")).to_be_visible()
    unanswered[0].continue_()
    expect(rows).to_have_count(3)
    assert ward.library.phases(RICHARD).labels == ("Step 0", "Step 2", "Step 3")

    expect(page.get_by_role("dialog")).to_have_count(0)
    page.route("**/edits", lambda route: unanswered.append(route), times=1)
    page.keyboard.type("mrmac 1\n")  # the name is typed while the merge is on its way
    while len(unanswered) < 2:
        page.wait_for_timeout(20)
    unanswered[1].continue_()
    expect(rows).to_contain_text(["mac 1", "Step 3"])
    assert ward.library.phases(RICHARD) == Timeline([Span(0, 3, "mac 1"), Span(3, 4, "Step 3")])


def test_a_filter_typed_before_the_first_answer_shows_its_own(ward, page):
    page.route(re.compile(r"/api/cases\?(?!text)"), lambda route: None)
    page.goto(ward.server.owner_url)
    page.get_by_label("Find a case").fill("richard")
    expect(page.locator(".case-card")).to_have_text([re.compile(RICHARD)])


def test_the_page_words_its_own_advice(ward, page, tmp_path):
    with ward.library.store.catalogue.writing() as db:
        db.execute("UPDATE recordings SET path = ?", [bytes(tmp_path / "gone.mp4")])
    page.goto(f"{ward.server.owner_url}#/case/{ward.alias(JANE)}")
    expect(page.locator(".notice")).to_contain_text("Add recordings")
    page.excuse("status of 422")
    expect(page.locator(".notice")).not_to_contain_text("trocar")
    assert ward.owner.get(ward.url(JANE, "/pieces/0")).json()["code"] == "recording_moved"


def test_an_upload_that_is_no_video_holds_up_no_other(ward, page, tmp_path):
    (junk := tmp_path / "junk.mp4").write_bytes(b"junk")
    page.goto(ward.server.owner_url)
    page.get_by_role("button", name="Add recordings").click()
    with page.expect_file_chooser() as choosing:
        page.get_by_role("button", name="Choose files").click()
    choosing.value.set_files([junk, operation_clip(tmp_path / "good.mp4", duration_s=2)])
    page.get_by_role("button", name="Add", exact=True).click()
    expect(page.get_by_text("junk.mp4: is not a video")).to_be_visible()
    expect(page.locator(".case-card", has_text="good")).to_be_visible()
    page.excuse("status of 422")


def test_a_mark_on_a_case_that_is_removed_is_forgotten(ward, page):
    page.goto(f"{ward.server.owner_url}#/search?case={ward.alias(JANE)}&start=8&end=12&same=1")
    page.locator(".moment", has_text=RICHARD).first.get_by_label("Right").click()
    expect(page.get_by_text("Refined by 1 right")).to_be_visible()
    expect(page.locator(".moment-grid")).to_have_attribute("aria-busy", "false")
    page.excuse(f"/api/cases/{ward.alias(RICHARD)}|status of 404 .*/api/search")
    ward.library.remove(RICHARD, with_labels=True)

    page.locator(".moment", has_text=JANE).last.get_by_label("Wrong").click()

    expect(page.get_by_text("Refined by 0 right, 1 wrong")).to_be_visible()
    expect(page.locator(".moment", has_text=JANE).first).to_be_visible()


def test_the_playhead_is_where_it_was_asked_even_as_the_video_becomes_ready(ward, page):
    page.add_init_script(
        """document.addEventListener("loadedmetadata", () => {
            document.body.dispatchEvent(new KeyboardEvent("keydown", { key: "c", bubbles: true }));
        }, { capture: true, once: true })"""
    )
    page.goto(f"{ward.server.owner_url}#/case/{ward.alias(RICHARD)}?t=4")
    expect(page.locator(".span-list li")).to_have_count(3)
    assert [span.end_s for span in ward.library.phases(RICHARD)] == [4, 8, 16]
