"""Times in a course: typed and shown in its zone, and stored as naive UTC."""

import re
from contextlib import suppress
from datetime import UTC, datetime
from zoneinfo import ZoneInfo

from grader.course import dates
from grader.course.config import CONFIG_FILE, Course
from grader.course.settings import Deadlines
from grader.errors import GraderError

WRITTEN = re.compile(rb"(2\d{3}-\d\d-\d\d \d\d:\d\d:\d\d\.\d{6}) UTC")


def now() -> datetime:
    return datetime.now(UTC).replace(tzinfo=None)


def timezone(course: Course) -> ZoneInfo:
    name = course.settings(Deadlines).timezone or course.option(
        "timezone", "UTC", "NbGraderAPI", "Exchange"
    )
    if zone := dates.named_zone(name):
        return zone
    raise GraderError(
        f"{CONFIG_FILE} names the time zone {name!r}, which does not exist.\n"
        'Name it by its city, as in c.Deadlines.timezone = "Europe/Berlin".'
    )


def parse_time(course: Course, text: str, *, is_start: bool = False) -> datetime:
    """The moment that a person means by `text`, typed in the course's time zone.

    A date alone is the end of that day, or with `is_start` its beginning.
    """
    zone = timezone(course)
    try:
        found = dates.moments(text, zone)
    except dates.BadTime as error:
        raise GraderError(
            f'{text[: dates.LONGEST]!r} {error}.\nWrite a time like "2030-07-01 23:59" ({zone}).'
        ) from error
    if len(found) > 1:
        first, second = (show_time(course, moment) for moment in found)
        raise GraderError(
            f"{text!r} comes twice in {zone}, where the clocks go back that night.\n"
            f'Write "{first}" or "{second}".'
        )
    if is_start and not dates.CLOCK.search(text):
        return dates.to_utc(dates.to_local(found[0], zone).replace(hour=0, minute=0, second=0))
    return found[0]


def show_time(course: Course, utc: datetime) -> str:
    local = dates.to_local(utc, timezone(course))
    return local.strftime("%Y-%m-%d %H:%M:%S %Z" if local.second else "%Y-%m-%d %H:%M %Z")


def read_timestamp(data: bytes) -> datetime | None:
    """The time in a timestamp.txt, or None if it holds none."""
    if exact := WRITTEN.fullmatch(data):  # Nearly all are, and this is twenty times as quick.
        with suppress(ValueError):
            return datetime.fromisoformat(exact[1].decode())
    try:
        return dates.moments(data.decode("utf-8-sig", "replace").strip(), UTC)[0]
    except dates.BadTime:
        return None


def as_timestamp(utc: datetime) -> bytes:
    """The content of a timestamp.txt. UTC is the only zone that nbgrader always reads right."""
    return f"{utc:%Y-%m-%d %H:%M:%S.%f} UTC".encode()
