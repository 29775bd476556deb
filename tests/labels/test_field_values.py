from datetime import date

import pytest
from hypothesis import given
from hypothesis import strategies as st

from trocar import UsageError
from trocar.labels import field_table
from trocar.labels.field_values import Column, matching, parse_filter


def chosen(values, *pairs, name="date"):
    cases = {value: {name: value} for value in values}
    return [value for value in values if value in matching(cases, parse_filter(pairs))]


@pytest.mark.parametrize(
    "text",
    [
        *("2024-03-25", "2024/3/25", "2024.03.25", "20240325", "25032024", "2024年3月25日"),
        *("25/03/2024", "3/25/2024", "25.3.24", "25. 3. 2024", "03-25-2024", "45376", "45376.5"),
        *("25 March 2024", "March 25th, 2024", "25-Mar-24", "25MAR2024", "25. März 2024"),
        *("Monday, 25 March 2024", "25 de marzo de 2024", "2024-Mar-25", "3/25/2024 2:30 PM"),
        *("2024-03-25 14:30:00", "2024-03-25T14:30:00.5+01:00", "25/03/2024, 09:05"),
    ],
)
def test_a_date_is_read_however_it_is_spelled(text):
    assert Column("date", [text]).dates == {text: (date(2024, 3, 25),) * 2}


@given(
    st.lists(st.dates(date(1990, 1, 1), date(2025, 1, 1)), unique=True),
    st.sampled_from(["%d/%m/%Y", "%m/%d/%Y", "%d.%m.%y", "%d %b %Y", "%Y-%m-%d", "%d-%m-%y"]),
)
def test_dates_sort_as_dates_or_are_refused(days, spelling):
    column = Column("date", texts := [day.strftime(spelling) for day in days])
    try:
        ordered = sorted(texts, key=column.sort_key)
    except UsageError:
        assert spelling == "%d-%m-%y" or all(day.day <= 12 for day in days)
    else:
        assert ordered == [day.strftime(spelling) for day in sorted(days)]


@given(st.text("0123456789/.-: marT²٣", max_size=14))
def test_any_text_is_a_date_or_not_or_a_clear_error(text):
    try:
        assert chosen([text, "2024-03-25"], f"date={text}") in ([text], [text, "2024-03-25"], [])
    except UsageError:
        assert text


def test_the_other_values_settle_an_ambiguous_date():
    assert chosen(["01/02/2024", "25/03/2024"], "date=2024-02") == ["01/02/2024"]
    assert chosen(["01/02/2024", "03/25/2024"], "date=2024-01") == ["01/02/2024"]
    assert chosen(["01/02/2024", "25/03/2024"], "date=02/02/2024..") == ["25/03/2024"]
    for others in ([], ["2024-03-25"], ["25/03/2024", "03/25/2024"]):
        with pytest.raises(UsageError, match="2 January 2024 or 1 February 2024"):
            chosen(["01/02/2024", *others], "date=2024-02")
    assert chosen(["01/02/2024", "02/01/2024"], "date=01/02/2024") == ["01/02/2024"]


def test_ranges_hold_both_ends():
    days = ["2023-12-31", "1 Jan 2024", "2024-06-30", "2024-07-01", "unknown"]
    assert chosen(days, "date=2024-01..2024-06") == days[1:3]
    assert chosen(days, "date>=2024-01-01", "Date<=30 June 2024") == days[1:3]
    assert chosen(days, "date=2024") == days[1:4]
    assert chosen(days, "date=..2023", "date=Unknown") == [days[0], days[4]]
    assert chosen(["2", "10", "3.5"], "asa=3..10", name="asa") == ["10", "3.5"]
    assert chosen(["20240325", "45376"], "mrn=45376", name="mrn") == ["45376"]
    assert chosen(days, "date=") == []


@pytest.mark.parametrize("pair", ["date=..", "date>=", "date=2025..2024", "date=31/02/2024", "x=1"])
def test_a_filter_that_means_nothing_is_refused(pair):
    with pytest.raises(UsageError):
        chosen(["2024-03-25"], pair)


@pytest.mark.parametrize(
    "values",
    [
        ["-3", "27.5", "30", "1200"],
        ["-3,5", "27,5", "30", "1.200"],
        ["-3", "27.5", "3.0E+01", "1,200"],
        ["-3", "\uff12\uff17", "30", "1 200"],
    ],
)
def test_numbers_are_compared_however_they_are_written(values):
    assert chosen(values, "loss=20..100", name="loss") == values[1:3]
    assert sorted(set(values), key=Column("loss", values).sort_key) == values


def test_a_range_does_not_guess_at_thousands():
    with pytest.raises(UsageError, match="the loss 1,200 could be 1200 or a fraction"):
        chosen(["50", "1,200"], "loss>=100", name="loss")


def test_a_formula_that_failed_gives_no_value(tmp_path):
    (file := tmp_path / "list.csv").write_text("case,procedure,surgeon,room\n1,#N/A,#REF!,#3")
    assert field_table.read(file)[0].fields == {"room": "#3"}
