"""Times in a course: typed and shown in its zone, and stored as naive UTC."""

from datetime import UTC, datetime
from zoneinfo import ZoneInfo

from grader.course import dates
from grader.course.config import CONFIG_FILE, Course
from grader.course.settings import Deadlines
from grader.errors import GraderError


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


def parse_time(course: Course, text: str) -> datetime:
    """The moment that a person means by `text`, typed in the course's time zone."""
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
    return found[0]


def show_time(course: Course, utc: datetime) -> str:
    local = dates.to_local(utc, timezone(course))
    return local.strftime("%Y-%m-%d %H:%M:%S %Z" if local.second else "%Y-%m-%d %H:%M %Z")


def read_timestamp(data: bytes) -> datetime | None:
    """The time in a timestamp.txt, or None if it holds none."""
    try:
        return dates.moments(data.decode("utf-8-sig", "replace").strip(), UTC)[0]
    except dates.BadTime:
        return None


def as_timestamp(utc: datetime) -> bytes:
    """The content of a timestamp.txt. UTC is the only zone that nbgrader always reads right."""
    return f"{utc:%Y-%m-%d %H:%M:%S.%f} UTC".encode()
