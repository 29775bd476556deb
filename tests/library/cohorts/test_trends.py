import csv
import io

import pytest

from tests.cohort.steps import enter
from tests.labelled import catalogue, timeline
from trocar import UsageError


@pytest.fixture
def four(library):
    for name, open_s, surgeon, day in [
        ("Smith 1", 30, "Halsted", "25/03/2024"),
        ("Smith 2", 50, "Halsted", "01/02/2024"),
        ("Smith 3", 20, "Kocher", "2 Feb 2024"),
    ]:
        enter(library, name, ("Open", open_s), ("Close", 10), surgeon=surgeon, date=day)
    catalogue(library, "Smith unlabelled")
    library.set_fields("Smith unlabelled", {"surgeon": "halsted", "date": "2024-03-01"})
    library.set_labels("Smith 1", timeline((0, 8, "Hook"), (4, 12, "Hook")), track="tools")
    return library


def test_a_learning_curve_numbers_each_surgeons_cases_by_date(four):
    trends = four.cohort(by="Surgeon", against="number").trends
    assert [(one.case, one.group, one.at) for one in trends.points] == [
        ("Smith 2", "Halsted", 1),
        ("Smith 3", "Kocher", 1),
        ("Smith 1", "Halsted", 3),
    ]
    assert [(one.name, one.phases[0].median_s) for one in trends.groups] == [
        ("Halsted", 40),
        ("Kocher", 20),
    ]


def test_dates_are_an_axis_and_group_by_month(four):
    trends = four.cohort(by="date", against="date").trends
    assert [one.date for one in trends.points] == ["2024-02-01", "2024-02-02", "2024-03-25"]
    assert [(one.name, one.length.cases) for one in trends.groups] == [
        ("2024-02", 2),
        ("2024-03", 1),
    ]
    with pytest.raises(UsageError, match="holds no dates or numbers"):
        four.cohort(against="surgeon")


def test_tool_time_stands_beside_phase_time(four):
    assert [(one.phase, one.cases, one.median_s) for one in four.cohort().tools] == [
        ("Hook", 1, 12)
    ]
    text = four.encode_report(format="csv", by="surgeon").decode("utf-8-sig")
    (row,) = (row for row in csv.DictReader(io.StringIO(text)) if row["kind"] == "tool")
    assert (row["phase"], row["seconds"], row["group"]) == ("Hook", "12.0", "Halsted")


@pytest.mark.parametrize(
    ("asked", "told"),
    [
        ({}, set()),
        ({"against": "number"}, set()),
        ({"by": "surgeon", "against": "number"}, {"Halsted"}),
        ({"against": "date"}, {"2024-"}),
    ],
)
def test_a_report_tells_only_the_fields_that_were_asked_for(four, asked, told):
    files = (four.encode_report(format=kind, **asked).decode() for kind in ("html", "csv"))
    for text in (*files, str(four.report(**asked).to_dict())):
        assert {one for one in ("Smith", "Halsted", "2024-", "/2024") if one in text} == told


def test_each_procedure_has_a_cohort_of_its_own(four):
    enter(four, "Trial", ("Needle", 5), ("Knot", 5), procedure="Suturing")
    assert [one.phase for one in four.cohort().phases] == ["Open", "Close"]
    assert "Left out: 1 case of another procedure." in four.cohort().notes
    assert [one.case for one in four.cohort(fields={"procedure": "suturing"}).cases] == ["Trial"]
    assert [one.phase for one in four.compare("Trial").phases] == ["Needle", "Knot"]
    assert [one.length.cases for one in four.cohort(by="procedure").trends.groups] == [3, 1]
