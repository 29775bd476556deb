"""The whole loop, as a surgeon does it: in a browser, with no terminal."""

import re

import pytest
from playwright.sync_api import expect

from tests.operations import PHASES, operation
from tests.serving import expect_picture, serving


def open_case(page, name):
    page.get_by_role("navigation").get_by_text("Library").click()
    page.locator(".case-card", has_text=name).click()
    expect(page.get_by_role("heading", name=name)).to_be_visible()
    expect_picture(page.locator("video"))


def point_at(page, time_s, *, y):
    box = page.locator(".timeline canvas").bounding_box()
    return box["x"] + box["width"] * time_s / 28 + 0.5, box["y"] + y


def test_add_label_train_correct_search_and_play(library, page, tmp_path):
    names = ["first", "second", "third"]
    truth = [
        operation(tmp_path / f"{name}.mp4", seed=seed, lengths_s=(6, 11, 11))
        for seed, name in enumerate(names)
    ]
    rows = page.locator(".span-list li")
    with serving(library) as server:
        page.goto(server.owner_url)
        expect(page.get_by_text("Start by adding recordings")).to_be_visible()
        page.get_by_role("button", name="Add recordings").click()
        with page.expect_file_chooser() as choosing:
            page.get_by_role("button", name="Choose files").click()
        choosing.value.set_files([tmp_path / f"{name}.mp4" for name in names])
        page.get_by_role("button", name="Add", exact=True).click()
        expect(page.locator(".case-card")).to_have_count(3)

        for name in names[:2]:
            open_case(page, name)
            for number, span in enumerate(truth[0], 1):
                page.mouse.click(*point_at(page, span.start_s, y=10))
                if name == "first":
                    page.keyboard.press("a")
                    page.keyboard.type(f"{span.label}\n")
                    expect(page.get_by_role("dialog")).to_have_count(0)
                else:
                    page.keyboard.press(str(number))
                expect(rows).to_have_count(number)
            expect(rows.last).to_contain_text("no end yet")
            assert library.phases(name).end_s < 18
            page.get_by_role("button", name="It lasts to the end").click()
            expect(rows.last).not_to_contain_text("no end yet")
            assert library.phases(name).labels == PHASES

        page.get_by_role("link", name="Review").click()
        page.get_by_label("Quick").check()
        page.get_by_role("button", name="Train", exact=True).click()
        expect(page.get_by_role("heading", name="Phases: model")).to_be_visible(timeout=300_000)
        expect(page.locator(".case-row")).to_have_text([re.compile("third.*Predicted")])

        open_case(page, "third")
        expect(rows).to_contain_text([re.compile(f"{phase}.*%") for phase in PHASES])
        page.mouse.move(*point_at(page, library.phases("third").spans[1].start_s, y=88))
        page.mouse.down()
        page.mouse.move(*point_at(page, 9, y=88), steps=3)
        page.mouse.up()
        expect(rows.nth(1)).to_contain_text("0:09")
        page.get_by_role("button", name="I have checked this case").click()
        expect(rows.last).not_to_contain_text("%")
        saved = library.labels("third")["phase"].spans
        assert [span.source for span in saved] == ["person"] * 3
        assert saved[1].start_s == pytest.approx(9, abs=0.1)
        page.keyboard.press("Control+z")
        expect(rows.last).to_contain_text("%")

        for time_s, key in ((10, "i"), (15, "o")):
            page.mouse.click(*point_at(page, time_s, y=10))
            page.keyboard.press(key)
        page.keyboard.press("s")
        hits = page.locator(".moment")
        expect(hits.first).to_contain_text("Dissect")
        hits.first.get_by_role("button", name="Play").click()
        playing = page.get_by_role("region", name="Hit").locator("video")
        expect(playing).to_have_js_property("paused", False)
        expect_picture(playing, lambda pixels: pixels.std() > 10)
        assert 4 <= playing.evaluate("video => video.currentTime") <= 19

        rejected = hits.first.get_by_role("button", name="Play").text_content()
        page.keyboard.press("w")
        expect(hits.first.get_by_role("button", name="Play")).not_to_have_text(rejected)
        hits.first.get_by_label("Save to a collection").click()
        page.get_by_label("Collection, new or old").fill("Good dissection")
        page.keyboard.press("Enter")
        expect(page.get_by_text("Saved to Good dissection.")).to_be_visible()
        assert len(library.collection("Good dissection").moments) == 1
        page.close()
