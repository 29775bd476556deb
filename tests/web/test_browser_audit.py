from tests.footage import scenes_clip
from tests.serving import serving
from trocar.library.aliases import alias_of
from trocar.library.audit.events import record


def test_an_admin_withdraws_erases_what_is_due_and_reads_the_log(page, library, tmp_path):
    from playwright.sync_api import expect

    for seed, name in enumerate(["old", "on-hold", "taught", "regretted"]):
        library.add(scenes_clip(tmp_path / f"{name}.mp4", (seed,), seed=seed))
    library.set_fields(["old", "on-hold", "taught"], {"date": "2001-03-25"})
    library.collect("Talk", moments=[("taught", 0, 2), ("regretted", 0, 2)])
    alias = alias_of(library.case("regretted"))
    for _ in range(50):
        record(library.store, "search", "searched by name")

    def press(name):
        page.get_by_role("button", name=name, exact=True).click()

    with serving(library) as server:
        page.goto(server.owner_url)
        page.get_by_text("regretted").click()
        page.get_by_text("Details", exact=True).click()
        press("Remove case")
        expect(page.get_by_role("dialog")).to_contain_text("lose moments: Talk")
        page.get_by_label("Consent was withdrawn").check()
        page.excuse("/api/cases/case-")  # a case's pictures may be loading as it is erased
        press("Remove")
        expect(page.get_by_role("dialog", name="Removed")).to_contain_text(f"{alias} is marked")
        press("Close")

        page.goto(f"{server.url}#/admin/retention")
        page.get_by_label("Keep cases for").fill("10")
        press("Save the rule")
        page.get_by_label("on-hold").uncheck()
        press("Erase the ticked cases")
        press("Erase")
        expect(page.get_by_role("heading", name="1 case due")).to_be_visible()
        assert [case.name for case in library.cases()] == ["on-hold", "taught"]
        press("Lift")
        press("Lift the withdrawal")
        expect(page.get_by_role("link", name=alias)).to_have_count(0)

        page.get_by_role("link", name="Audit log").click()
        expect(page.locator(".events li").first).to_contain_text("Lifted the withdrawal")
        press("Older")
        expect(page.locator(".events li").last).to_contain_text("Added the case")
        page.get_by_role("combobox", name="Action").select_option("remove")
        expect(page.locator(".events li")).to_have_count(2)
        with page.expect_download() as download:
            page.get_by_role("link", name="Export as CSV").click()
        lines = download.value.path().read_text("utf-8-sig").splitlines()
        assert [line.split(",")[1:3] for line in lines[1:]] == [["owner", "remove"]] * 2
        page.close()
