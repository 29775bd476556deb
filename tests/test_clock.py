import pytest
from hypothesis import given
from hypothesis import strategies as st

from trocar import UsageError
from trocar.clock import format_time, parse_time


@pytest.mark.parametrize(
    ("typed", "seconds"),
    [("90", 90), ("1,5", 1.5), (" 12:00 ", 720), ("75:30", 4530), ("1:02:03.25", 3723.25), (4, 4)],
)
def test_times_as_people_type_them(typed, seconds):
    assert parse_time(typed) == seconds


@pytest.mark.parametrize("typed", ["", "-1", "1:75", "1:75:00", "1:2:3:4", "nan", "9" * 400, -1.0])
def test_what_is_not_a_time_is_refused(typed):
    with pytest.raises(UsageError, match="is not a time"):
        parse_time(typed)


@given(st.integers(0, 10**8))
def test_a_printed_time_reads_back(milliseconds):
    seconds = milliseconds / 1000
    assert parse_time(format_time(seconds, decimals=3)) == pytest.approx(seconds, abs=1e-6)


def test_rounding_carries_into_the_hour():
    assert format_time(3599.7) == "1:00:00"


def test_halves_round_up_as_on_the_page():
    assert [format_time(seconds) for seconds in (9.5, 10.5)] == ["0:10", "0:11"]
