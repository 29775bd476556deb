"""The page's question about a table's columns."""

from playwright.sync_api import expect

from tests.labelled import rows_of, saved
from tests.serving import RICHARD


def test_menus_say_which_column_is_which(ward, page, tmp_path):
    ward.library.clear_labels(RICHARD)
    file = saved(tmp_path / "Ablauf.csv", "Von;Bis;Phase\n1;4;Zugang\n6;11;Naht\n")
    page.goto(ward.server.owner_url)
    with page.expect_file_chooser() as choosing:
        page.get_by_role("button", name="Import labels").click()
    choosing.value.set_files(file)
    dialog = page.get_by_role("dialog", name="Which column is which?")
    expect(dialog.get_by_role("cell", name="Zugang")).to_be_visible()
    expect(dialog.get_by_role("button", name="Import")).to_be_disabled()
    dialog.get_by_label("Column 1").select_option("start")
    dialog.get_by_label("Column 2").select_option("end")
    dialog.get_by_label("Case", exact=True).select_option(RICHARD)
    expect(dialog.get_by_title("Naht, 0:06")).to_be_visible()
    dialog.get_by_role("button", name="Import").click()
    expect(page.get_by_text(f"Labelled {RICHARD}.")).to_be_visible()
    assert rows_of(ward.library.labels(RICHARD)["phase"]) == [(1, 4, "Zugang"), (6, 11, "Naht")]
