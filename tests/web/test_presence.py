"""Tags and tools through the routes and the page."""

from playwright.sync_api import expect

from tests.serving import JANE, RICHARD, expect_picture
from trocar import Span


def track(client, alias, name):
    tracks = client.get(f"/api/cases/{alias}").json()["tracks"]
    return next((one for one in tracks if one["name"] == name), None)


def test_viewers_see_no_tag_and_no_tool_in_a_hidden_stretch(ward):
    jane = ward.alias(JANE)
    right, wrong = ([{"case_id": jane, "start_s": at, "end_s": at + 3}] for at in (0, 10))
    taught = ward.owner.post("/api/tags", json={"name": "Roe bled", "right": right, "wrong": wrong})
    assert taught.json()["is_learnt"]
    assert track(ward.owner, ward.alias(RICHARD), "tags")["labels"] == ["Roe bled"]
    assert ward.viewer.get("/api/tags").status_code == 403
    for path in (f"/api/cases/{jane}", f"/api/cases/{ward.alias(RICHARD)}", "/api/library"):
        assert "Roe bled" not in ward.viewer.get(path).text

    ward.library.set_labels(JANE, [Span(0, 14, "Hook")], track="tools")
    spans = track(ward.viewer, jane, "tools")["spans"]
    assert len(spans) == 2
    assert not any(span["start_s"] <= 6 < span["end_s"] for span in spans)


def test_a_tag_is_saved_from_a_search_and_corrected_on_the_timeline(ward, page):
    jane = ward.alias(JANE)
    page.goto(f"{ward.server.owner_url}#/search?case={jane}&start=0&end=2&same=true")
    page.get_by_role("button", name="Right", exact=True).first.click()
    expect(page.get_by_text("Refined by 1 right, 0 wrong")).to_be_visible()
    expect(page.locator(".moment-grid")).to_have_attribute("aria-busy", "false")
    page.get_by_role("button", name="Wrong", exact=True).last.click()
    expect(page.locator(".moment-grid")).to_have_attribute("aria-busy", "false")
    page.get_by_role("button", name="Save as a tag").click()
    page.get_by_label("A new tag, or one to improve").fill("Bleeding")
    page.get_by_role("button", name="Save the tag").click()
    expect(page.get_by_text("Bleeding has 1 right and 1 wrong mark")).to_be_visible()

    page.goto(f"{ward.server.owner_url}#/case/{jane}?t=11&in=10&out=13")
    expect_picture(page.locator("video"))
    page.get_by_role("button", name="Tools", exact=True).click()
    state = page.locator(".presence-list li", has_text="Bleeding").locator(".chip")
    page.get_by_role("button", name="Bleeding is present").click()
    expect(state).to_have_text("present")
    page.get_by_role("button", name="Bleeding is absent").click()
    expect(state).to_have_text("absent")
    page.keyboard.press("Control+z")
    expect(state).to_have_text("present")
    assert ward.library.labels(JANE)["tags"].label_at(11) == "Bleeding"

    # Marks that a search left elsewhere are not what the cross means.
    page.evaluate(f"location.hash = '#/case/{jane}?t=11&in=17&out=19&tab=Tools'")
    expect(page.locator(".marked")).to_contain_text("0:17")
    page.get_by_role("button", name="Bleeding is absent").click()
    expect(state).to_have_text("absent")
