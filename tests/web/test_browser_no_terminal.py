"""Jobs that a user does on the page, for which there are commands too."""

import re
import zipfile
from dataclasses import replace

import pytest
from playwright.sync_api import expect

from tests.footage import scenes_clip
from tests.labelled import rows_of, saved
from tests.serving import JANE, RICHARD, serving
from tests.web.screens import serious_findings
from trocar import Span
from trocar.jobs.kinds import Add
from trocar.store import training_sets

# Of the filmstrip of a case of 20 s, at a time.
BRIGHTNESS = """(time_s) => {
    const canvas = document.querySelector(".timeline canvas");
    const x = ((time_s + 0.3) / 20) * canvas.width;
    const [red, green, blue] = canvas.getContext("2d").getImageData(x, 44, 1, 1).data;
    return Math.max(red, green, blue);
}"""


def choose(page, button, file):
    with page.expect_file_chooser() as choosing:
        page.get_by_role("button", name=button).click()
    choosing.value.set_files(file)
    return page.get_by_role("dialog").last


def press(page, name):
    page.get_by_role("button", name=name, exact=True).last.click()


def close_dialog(page):
    press(page, "Close")
    expect(page.get_by_role("dialog")).to_have_count(0)


def test_rename_import_and_back_up(ward, page, tmp_path):
    library = ward.library
    page.goto(f"{ward.server.owner_url}#/case/{ward.alias(RICHARD)}")
    press(page, "Details")
    press(page, "Rename case")
    page.get_by_label("Name", exact=True).fill("Second")
    press(page, "Rename")
    expect(page.get_by_role("heading", name="Second")).to_be_visible()

    page.get_by_role("navigation").get_by_text("Library").click()
    press(page, "Rename phases")
    for phase, to, action in (("Open", "OPEN", "Rename"), ("Close", "open", "Merge")):
        press(page, f"Rename or merge {phase}")
        page.get_by_label("New name").fill(to)
        press(page, action)
        expect(page.get_by_label(f"Rename or merge {phase}", exact=True)).to_have_count(0)
    assert rows_of(library.phases(JANE)) == [(0, 16, "OPEN")]
    expect(page.get_by_role("dialog")).to_have_count(1)
    close_dialog(page)

    rows = f"Tuesday\nPatient;Surgeon\n{RICHARD};Surgeon B\nNot filmed;Surgeon C\n"
    dialog = choose(page, "Import a theatre list", saved(tmp_path / "list.csv", rows))
    dialog.get_by_role("combobox").select_option("Patient")
    expect(dialog).to_contain_text("from 'Halsted' to 'Surgeon B'")
    expect(dialog).to_contain_text("1 row left out")
    assert library.fields()["Second"]["surgeon"] == "Halsted"
    press(page, "Import")
    expect(page.locator(".case-card", has_text="Second")).to_contain_text("Surgeon B")

    rows = "case,label,start,end\nSecond,Wash,0,5\nElsewhere,Wash,0,5\n"
    dialog = choose(page, "Import labels", saved(tmp_path / "all.csv", rows))
    dialog.get_by_label("Leave out the rows that fit no case").check()
    press(page, "Import")
    press(page, "Replace")
    expect(page.get_by_text("Labelled Second.")).to_be_visible()
    expect(page.get_by_role("dialog")).to_have_count(1)
    expect(page.get_by_text("no case fits")).to_have_count(1)
    close_dialog(page)
    library.clear_labels("Second")
    chapters = "WEBVTT\n\n00:01.000 --> 00:04.000\nRinse\n"
    dialog = choose(page, "Import labels", saved(tmp_path / "chapters.vtt", chapters))
    expect(dialog).to_contain_text("Which case is it for?")
    dialog.get_by_label("Case", exact=True).select_option("Second")
    press(page, "Import")
    expect(page.get_by_text("Labelled Second.")).to_be_visible()
    assert rows_of(library.phases("Second")) == [(1, 4, "Rinse")]

    page.goto(f"{ward.server.url}#/admin/backup")
    press(page, "Make a backup")
    with page.expect_download() as downloading:
        page.get_by_role("link", name="Download").click()
    assert b'"Second"' in zipfile.ZipFile(downloading.value.path()).read("backup.json")

    downloading.value.save_as(tmp_path / "backup.zip")
    library.remove_collection(library.collection("Closing").id)
    choose(page, "Choose a backup", tmp_path / "backup.zip")
    press(page, "Restore")
    expect(page.get_by_text("Done: 3 of 3 cases restored")).to_be_visible()
    assert len(library.collection("Closing").moments) == 2

    library.set_fields("Second", {"footage": "drawn"})
    page.get_by_role("navigation").get_by_text("Library").click()
    page.excuse(f"/api/cases/{ward.alias('Second')}/")  # its picture may be loading
    press(page, "Remove the demo")
    press(page, "Remove")
    expect(page.locator(".case-card")).to_have_count(2)
    assert "Second" not in library.fields()


def test_new_capitals_hold_everywhere_and_a_shown_stretch_gets_its_pictures(ward, page):
    page.goto(f"{ward.server.owner_url}#/case/{ward.alias(JANE)}?t=2")
    page.locator(".timeline canvas").wait_for()
    page.wait_for_function(f"() => ({BRIGHTNESS})(12) > 60")
    page.wait_for_function(f"() => ({BRIGHTNESS})(6) < 20")
    press(page, "Privacy")
    press(page, "It is inside: show it")
    page.wait_for_function(f"() => ({BRIGHTNESS})(6) > 60")

    press(page, "Phases")
    page.keyboard.press("r")
    page.get_by_label("Now Open").fill("OPEN")
    press(page, "Rename")
    expect(page.locator(".span-list li").first).to_contain_text("OPEN")
    press(page, "Details")
    press(page, "Edit fields")
    page.get_by_label("Surgeon").fill("HALSTED")
    press(page, "Save")
    expect(page.locator(".facts")).to_contain_text("HALSTED")
    assert ward.library.phases(RICHARD).labels[0] == "OPEN"
    assert ward.library.fields()[RICHARD]["surgeon"] == "HALSTED"


def test_a_double_click_acts_on_one_row(ward, page, tmp_path):
    page.goto(ward.server.owner_url)
    press(page, "Add recordings")
    dialog = choose(page, "Choose files", [saved(tmp_path / f"{n}.mp4", "x") for n in "abcd"])
    # The dialog shrinks about its middle, so the next row's button is put under the pointer.
    dialog.evaluate("dialog => (dialog.style.height = '80vh')")
    dialog.get_by_label("Leave out a.mp4").dblclick()
    expect(dialog.get_by_label("Chosen recordings").get_by_role("listitem")).to_have_count(3)
    dialog.get_by_label("Leave out b.mp4").click()
    expect(dialog.get_by_label("Chosen recordings").get_by_role("listitem")).to_have_count(2)


def test_an_admin_removes_a_model_that_learnt_from_a_removed_case(ward, page):
    library, models = ward.library, ward.library.store.models
    stock = models.active()["search"]
    saved_ids = [
        models.save(replace(stock, about={**stock.about, "notes": [note]}), origin="trained").id
        for note in "abc"
    ]
    training_sets.note(library.store, saved_ids[:1], [library.case(RICHARD)])
    library.use_model(saved_ids[-1])
    page.goto(f"{ward.server.owner_url}#/case/{ward.alias(RICHARD)}")
    page.get_by_text("Details", exact=True).click()
    press(page, "Remove case")
    page.get_by_label("Consent was withdrawn").check()
    page.excuse("/api/cases/case-")  # a case's pictures may be loading as it is erased
    press(page, "Remove")
    told = page.get_by_role("dialog", name="Removed")
    expect(told).to_contain_text(re.compile("footage: 2 .*remove them in Admin . Retention"))

    page.goto(f"{ward.server.url}#/admin/retention")
    page.get_by_label("Remove model 2").dblclick()
    asked = page.get_by_role("dialog", name="Remove model 2?")
    asked.get_by_role("button", name="Remove").dblclick()
    rows = [re.compile("^Model 3: Search.*Remove$"), re.compile("^Model 4: Search.*In use$")]
    expect(page.locator(".models li")).to_have_text(rows)
    expect(page.get_by_role("dialog")).to_have_count(0)
    assert ward.owner.delete("/api/models/4").status_code == 400
    assert [model.number for model in library.models()] == [1, 3, 4]
    assert serious_findings(page) == []


def test_adding_starts_again_after_a_stop_and_says_what_was_wrong(library, page, tmp_path):
    folder = tmp_path / "theatre"
    for number in (1, 3):
        scenes_clip(folder / f"part{number}.mp4", [number])
    (folder / "part4.mp4").write_bytes((folder / "part3.mp4").read_bytes())
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr("trocar.jobs.queue.JobQueue._run", lambda *_: None)
        with serving(library) as server:
            server.jobs.start(Add([str(folder)], "Whole"))
    with serving(library) as server:
        page.goto(server.owner_url)
        expect(page.get_by_text("Cut off when Trocar stopped")).to_be_visible()
        press(page, "Start again")
        done = "Done: 1 added, 1 had a duplicate part, 1 may be missing a part"
        expect(page.locator(".adding")).to_contain_text(done)
        expect(page.locator("#jobs.problem")).to_be_visible()
        press(page, "Put this away")
        expect(page.locator(".adding, #jobs.problem")).to_have_count(0)
        page.close()


def test_the_train_card_counts_real_cases_and_goes_back_to_the_model_that_was_in_use(trained, page):
    first = next(model.number for model in trained.models() if model.task == "phases")
    quick = {"quick": True, "settings": {"context_steps": "0"}}
    stages = []
    trained.train("phases", **quick, progress=lambda stage, *_: stages.append(stage))
    assert [one.share_done for one in stages] == sorted(one.share_done for one in stages)
    assert {one.part for one in stages} == {"Learning the phases", "Labelling every case"}
    trained.use_model(first)
    trained.set_labels("unlabelled", [Span(0, 8, "Open"), Span(8, 20, "Dissect")])
    trained.train("phases", **quick)
    trained.set_fields("patient-one", {"footage": "drawn"})
    with serving(trained) as server:
        page.goto(f"{server.owner_url}#/review")
        card = page.locator(".training")
        expect(card).to_contain_text("Learns from the 3 cases")
        expect(card.get_by_role("button", name="Go back to")).to_have_text(
            [f"Go back to model {first}"]
        )
        expect(card).to_contain_text("of each hour")
        page.close()
