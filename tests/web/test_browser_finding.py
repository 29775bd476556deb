from playwright.sync_api import expect

from tests.serving import JANE, RICHARD


def test_hits_of_a_name_play_and_are_collected(ward, page):
    page.goto(f"{ward.server.owner_url}#/search")
    page.get_by_label("Find a phase").fill("clos")
    expect(page.locator(".moment")).to_have_count(2)
    page.locator(".moment .face").last.click()
    page.wait_for_function("() => document.querySelector('video').currentTime > 8.1")
    page.get_by_role("button", name="Save all").click()
    page.get_by_label("Collection, new or old").fill("Ends")
    page.keyboard.press("Enter")
    expect(page.get_by_text("Saved to Ends.")).to_be_visible()
    assert [one.start_s for one in ward.library.collection("Ends").moments] == [8, 8]


def test_a_learning_curve_is_one_click_and_dates_narrow_it(ward, page):
    ward.library.set_fields(JANE, {"date": "25/03/2024"})
    ward.library.set_fields(RICHARD, {"date": "01/02/2024"})
    page.goto(f"{ward.server.owner_url}#/compare")
    page.get_by_role("button", name="Learning curve").click()
    expect(page.locator(".trend title")).to_have_text([f"{RICHARD}: 0:16 (1)", f"{JANE}: 0:20 (2)"])
    page.get_by_label("Date from").fill("2024-03-01")
    expect(page.locator(".trend circle")).to_have_count(1)


def test_hits_export_as_a_summary_with_captions(ward, page):
    page.goto(f"{ward.server.owner_url}#/search?name=close")
    page.get_by_role("button", name="Export as a reel").click()
    page.get_by_label("Length").select_option("15")
    page.get_by_label("Captions").check()
    page.get_by_role("button", name="Export", exact=True).click()
    expect(page.get_by_text("The clip lasts 0:15")).to_be_visible()
