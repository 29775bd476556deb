import csv
from html.parser import HTMLParser

import pytest

from tests.cohort.steps import enter, usual_steps
from trocar.cohort import page

HOSTILE = '=1+1"><script>alert(1)</script>é'


class Page(HTMLParser):
    def __init__(self, file):
        super().__init__()
        self.tags, self.attributes, self.text = set(), set(), ""
        self.feed(file.read_text(encoding="utf-8"))

    def handle_starttag(self, tag, attributes):
        self.tags.add(tag)
        self.attributes.update(name for name, _ in attributes)

    def handle_data(self, text):
        self.text += text


def rows(file):
    with file.open(encoding="utf-8-sig", newline="") as text:
        return list(csv.DictReader(text))


@pytest.fixture
def ten(library, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for number in range(9):
        enter(library, f"Smith {number}", *usual_steps(number), patient="Smith")
    enter(library, "Smith long", ("Open", 100), ("Dissect", 3000, "model"), ("Close", 100))
    return library


def test_the_page_the_table_and_the_json_give_the_same_figures(ten, trocar, tmp_path):
    ran = trocar("report")
    assert (ran.code, ran.out.splitlines()[-1]) == (0, "Unusual cases: 1")
    figures = trocar("report", "--json").json
    alias = figures["findings"][0]["case"]
    assert trocar("aliases", alias, "--json").json == {"aliases": {alias: "Smith long"}}
    table = {
        row["phase"]: row for row in rows(tmp_path / "trocar-report.csv") if alias in row["case"]
    }
    assert float(table["Dissect"]["cohort_median_s"]) == figures["phases"][1]["median_s"] == 600
    assert (table["Dissect"]["seconds"], table["Dissect"]["model_share"]) == ("3000.0", "1.0")
    assert table["Clip"]["seconds"] == ""
    text = Page(tmp_path / "trocar-report.html").text
    for sentence in ("Dissect lasts 50:00, against a median of 10:00.", "There is no Clip"):
        assert sentence in text
        assert any(sentence in row["unusual"] for row in table.values())


def test_no_name_field_or_filter_is_written(ten, trocar, tmp_path):
    filters = ["--within", "Smith*", "--field", "patient=Smith"]
    cases = ["--case", "Smith long", "--case", "Smith 1"]
    ran = trocar("report", "-o", "out/a.html", "-o", "out/a.CSV", "--json", *filters, *cases)
    written = [file.read_text(encoding="utf-8") for file in (tmp_path / "out").iterdir()]
    assert (len(ran.json["cases"]), len(ran.json["standings"]), len(written)) == (9, 2, 2)
    assert "Side by side" in "".join(written)
    assert "smith" not in "".join([ran.out, *written]).lower()


def test_text_stays_text_and_nothing_is_fetched(ten, trocar, tmp_path):
    ten.rename_label("Dissect", to=HOSTILE)
    trocar("report", "--title", "</title><img src=x>")
    html = Page(tmp_path / "trocar-report.html")
    assert HOSTILE in html.text
    assert "</title><img src=x>" in html.text
    assert not html.tags & {"script", "img", "link"}
    assert not html.attributes & {"src", "href"}
    cells = [cell for row in rows(tmp_path / "trocar-report.csv") for cell in row.values()]
    assert f"'{HOSTILE}" in cells
    assert not any(cell.startswith("=") for cell in cells)


def test_a_page_that_leaves_cases_out_says_so(ten, monkeypatch):
    monkeypatch.setattr(page, "MOST_RIBBONS", 4)
    assert b"The longest 4 of 10" in ten.encode_report()
    assert ten.encode_report(format="csv").count(b"Whole recording") == 10


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["-o", "a.html", "-o", "a.pdf"], ".html or .csv"),
        (["--within", "Jones*"], "no case matches"),
        (["--field", "surgeon=A"], "the fields are: patient"),
        (["--case", "Smith lonk"], "the closest are Smith long"),
        (["--within", "bare"], "none of these cases has phases"),
    ],
)
def test_a_wrong_call_writes_nothing(ten, trocar, tmp_path, arguments, message):
    enter(ten, "bare", (None, 60))
    ran = trocar("report", *arguments)
    assert ran.code == 2
    assert message in ran.err
    assert [file.name for file in tmp_path.iterdir()] == ["library"]
