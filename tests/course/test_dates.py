from datetime import datetime, timedelta
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from traitlets.config import Config

from grader.course import clock
from grader.course.config import Course
from grader.course.late_policy import LatePolicy
from grader.course.term_rules import Window
from grader.course.timing import Schedule
from grader.errors import GraderError

NOON_IN_BERLIN = datetime(2030, 7, 15, 10)


def course(zone="Europe/Berlin", **policy):
    return Course(Path(), Config(Deadlines={"timezone": zone, **policy}))


@pytest.mark.parametrize(
    "text",
    [
        "2030-07-15 12:00",
        " 2030-7-15  12:00:00 ",
        "2030-07-15T12:00",
        "2030-07-15T10:00:00Z",
        "2030-07-15T12:00:00+02:00",
        "2030-07-15 12:00:00 +0200",
        "2030-07-15 12:00 UTC+2",
        "2030-07-15 12:00 CEST",
        "2030-07-15 12:00 MESZ",
        "2030-07-15 06:00 America/New_York",
        "2030-07-15 03:00 PDT",
        "2030/07/15 12:00",
        "15.07.2030 12:00",
        "15.7.30, 12 Uhr",
        "15. 07. 2030 um 12.00 Uhr",
        "15/07/2030 12:00",
        "7/15/2030 12pm",
        "15-Jul-2030 12:00",
        "July 15th, 2030 at 12:00 p.m.",
        "Monday, 15 July 2030, 12:00\N{NARROW NO-BREAK SPACE}PM",
        "Montag, 15. Juli 2030, 12:00",
        "Mo., 15.07.2030 12:00",
    ],
)
def test_times_are_read_as_people_type_them(text):
    assert clock.parse_time(course(), text) == NOON_IN_BERLIN


@pytest.mark.parametrize(
    ("text", "shown"),
    [
        ("2030-01-15", "2030-01-15 23:59:59 CET"),
        ("2030-01-15 24:00", "2030-01-16 00:00 CET"),
        ("2030-01-15 12:30 am", "2030-01-15 00:30 CET"),
        ("Mar 4, 2030 9:05 PM", "2030-03-04 21:05 CET"),
        ("4. März 2030, 09:05", "2030-03-04 09:05 CET"),
    ],
)
def test_times_are_shown_with_their_zone(text, shown):
    assert clock.show_time(course(), clock.parse_time(course(), text)) == shown


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("01/02/2030 12:00", "day first or with the month first"),
        ("2030-03-31 02:30", "clocks skip that hour"),
        ("2030-10-27 02:30", '"2030-10-27 02:30 CEST" or "2030-10-27 02:30 CET"'),
        ("2030-02-30 12:00", "date that does not exist"),
        ("2030-07-15 25:00", "time of day that does not exist"),
        ("2030-07-15 13:00 PM", "AM or PM"),
        ("2030-07-15 12:00 IST", "not a known time zone"),
        ("2030-07-15 12:00 ../../etc", "not a known time zone"),
        ("Friday, 15 July 2030", "is a Monday"),
        ("15 July", "day, month and year"),
        ("12:00", "day, month and year"),
        ("tomorrow", "day, month and year"),
        ("", "day, month and year"),
        ("30-07-15", "four digits"),
        ("0203-07-15", "in the year 203"),
        ("9" * 5000, "too long"),
    ],
)
def test_a_time_that_is_not_one_moment_is_refused_with_the_cause(text, cause):
    with pytest.raises(GraderError, match=cause):
        clock.parse_time(course(), text)


@settings(derandomize=True, deadline=None, max_examples=150)
@given(
    st.sampled_from(["Europe/Berlin", "America/Sao_Paulo", "Asia/Shanghai", "Asia/Kolkata", "UTC"]),
    st.sampled_from([datetime(2030, 3, 30, 22), datetime(2030, 10, 26, 22)]),
    st.integers(0, 6 * 3600),
)
def test_a_shown_time_reads_back_as_the_same_moment(zone, night, seconds):
    moment = night + timedelta(seconds=seconds)
    assert clock.parse_time(course(zone), clock.show_time(course(zone), moment)) == moment


@settings(derandomize=True, deadline=None, max_examples=200)
@given(st.text("0123456789-.:/ +TZapm,²", max_size=25))
def test_any_timestamp_gives_a_time_or_none(text):
    assert isinstance(clock.read_timestamp(text.encode()), datetime | None)


@pytest.mark.parametrize(
    "content",
    [
        clock.as_timestamp(NOON_IN_BERLIN),
        b"2030-07-15 10:00:00\r\n",
        b"2030-07-15 12:00:00 +0200",
        b"2030-07-15 12:00:00.000000 CEST",
        b"2030-07-15 12:00:00 Europe/Berlin",
    ],
)
def test_timestamps_are_read_with_their_zone(content):
    assert clock.read_timestamp(content) == NOON_IN_BERLIN


def test_an_unknown_course_zone_is_refused():
    with pytest.raises(GraderError, match="'Berlin', which does not exist"):
        clock.timezone(course("Berlin"))


@pytest.mark.parametrize(
    ("due", "submitted", "penalty"),
    [
        ("2030-07-01 12:00", "2030-07-01 12:15", 0),
        ("2030-07-01 12:00", "2030-07-01 12:15:01", 5),
        ("2030-07-01 12:00", "2030-07-02 12:00", 5),
        ("2030-07-01 12:00", "2030-07-02 12:00:01", 10),
        ("2030-07-01 12:00", "2030-07-08 12:00", 15),
        ("2030-07-01 12:00", "2030-07-08 12:00:01", 50),
        # 24.5 hours, but the same day by the clock; and 23.5 hours, but the next.
        ("2030-10-26 23:59", "2030-10-27 23:29", 5),
        ("2030-03-30 23:59", "2030-04-01 00:29", 10),
    ],
)
def test_grace_days_cap_and_cutoff(due, submitted, penalty):
    strict = course(grace_minutes=15, percent_per_day=10, max_percent=30, cutoff_days=7)
    handed_in, deadline = (clock.parse_time(strict, text) for text in (submitted, due))
    schedule = Schedule(strict, "hw", deadline, LatePolicy.configured(strict), Window(), 0, {}, {})
    assert schedule.penalty("a", 50, handed_in, schedule.timing("a", None)) == penalty
