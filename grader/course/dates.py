"""Dates and times as people type them and as an LMS prints them, in English or German.

dateutil's parser is not used: it fills in what is missing, swaps day and month when one order
does not fit, drops zone names that it does not know and reads UTC+2 as two hours west.
"""

import re
from contextlib import suppress
from datetime import UTC, date, datetime, time, timedelta, timezone, tzinfo
from zoneinfo import ZoneInfo

MONTHS = (
    "january januar jänner",
    "february februar",
    "march märz maerz mrz",
    "april",
    "may mai",
    "june juni",
    "july juli",
    "august",
    "september",
    "october oktober",
    "november",
    "december dezember",
)
WEEKDAYS = (
    "monday montag",
    "tuesday dienstag",
    "wednesday mittwoch",
    "thursday donnerstag",
    "friday freitag",
    "saturday samstag sonnabend",
    "sunday sonntag",
)
OFFSETS = {
    **dict.fromkeys(("Z", "UTC", "GMT", "WET"), 0),
    **dict.fromkeys(("CET", "MEZ", "BST", "WEST"), 1),
    **dict.fromkeys(("CEST", "MESZ", "EET"), 2),
    **{"EEST": 3, "EDT": -4, "EST": -5, "CDT": -5, "CST": -6, "MDT": -6, "MST": -7},
    **{"PDT": -7, "PST": -8, "AOE": -12},
}
GERMAN_ZONES = {"MEZ": "CET", "MESZ": "CEST"}
LONGEST = 100
CLOCK = re.compile(
    r"""(?:(?<=\d)T|(?<![\d.:+-]))(?P<hour>\d\d?)
    (?: :(?P<minute>\d\d) (?: :(?P<second>\d\d) (?:[.,](?P<fraction>\d+))? )?
      | (?:\.(?P<dotted>\d\d))? (?=\s*(?:[ap]\.?m\b|uhr\b)) )
    \s*(?:(?P<half>[ap])\.?m\b\.?|uhr\b|h\b)?""",
    re.IGNORECASE | re.VERBOSE,
)
NUMERIC_DATE = re.compile(r"(\d{4}|\d\d?) ?([./-]) ?(\d\d?) ?\2 ?(\d{4}|\d\d?)\.?")
OFFSET = re.compile(r"(?:UTC|GMT)? ?([+-])(\d\d?)(?::?([0-5]\d))?")


class BadTime(ValueError):
    """Why a text names no single moment, as a clause that can follow the text."""


def moments(text: str, zone: tzinfo) -> list[datetime]:
    """What `text` can mean, in naive UTC: two moments in the hour that the clocks repeat.

    A date alone means the end of that day.
    """
    if len(text) > LONGEST:
        raise BadTime("is too long for a date")
    text = " ".join(text.replace("\N{MINUS SIGN}", "-").split())
    try:
        if clock := CLOCK.search(text):
            local = datetime.combine(_date(text[: clock.start()]), time()) + _time_of_day(clock)
            return _in_zone(local, text[clock.end() :].strip(" ,()"), zone)
        return _in_zone(datetime.combine(_date(text), time(23, 59, 59)), "", zone)
    except OverflowError as error:
        raise BadTime("is out of range") from error


def to_utc(moment: datetime) -> datetime:
    return moment.astimezone(UTC).replace(tzinfo=None)


def to_local(utc: datetime, zone: tzinfo) -> datetime:
    return utc.replace(tzinfo=UTC).astimezone(zone)


def days_after(utc: datetime, days: float, zone: tzinfo) -> datetime:
    """The same time on the clock `days` later, though a day between has 23 or 25 hours."""
    return to_utc(to_local(utc, zone) + timedelta(days=days)) if days else utc


def named_zone(name: str) -> ZoneInfo | None:
    with suppress(KeyError, ValueError, OSError):
        return ZoneInfo(name)
    return None


def _time_of_day(clock: re.Match[str]) -> timedelta:
    hour, minute = int(clock["hour"]), int(clock["minute"] or clock["dotted"] or 0)
    second = float(f"{clock['second'] or 0}.{clock['fraction'] or 0}")
    if clock["half"]:
        if not 1 <= hour <= 12:
            raise BadTime("mixes the 24-hour clock with AM or PM")
        hour = hour % 12 + (12 if clock["half"].lower() == "p" else 0)
    since_midnight = timedelta(hours=hour, minutes=minute, seconds=second)
    if minute > 59 or second >= 60 or since_midnight > timedelta(days=1):
        raise BadTime("has a time of day that does not exist")
    return since_midnight


def _date(text: str) -> date:
    text = re.sub(r"\b(at|um|of|den)\b|(?<=\d)(st|nd|rd|th)\b|,", " ", text.lower()).strip(" -")
    first = re.match(r"([^\W\d]{2,})\.?\s*", text)
    weekday = _position(first[1], WEEKDAYS) if first else 0
    year, month, day = _date_parts(text[first.end() :] if first and weekday else text)
    if len(year) not in (2, 4):
        raise BadTime("has no year")
    try:
        found = date(int(year) + (2000 if len(year) == 2 else 0), int(month), int(day))
    except ValueError as error:
        raise BadTime("has a date that does not exist") from error
    if not 1970 <= found.year < 3000:
        raise BadTime(f"is in the year {found.year}")
    if weekday and found.isoweekday() != weekday:
        raise BadTime(f"has the wrong weekday: {found} is a {found:%A}")
    return found


def _date_parts(text: str) -> tuple[str, str, str]:
    """Year, month and day."""
    if numeric := NUMERIC_DATE.fullmatch(text):
        first, mark, second, last = numeric.groups()
        if len(first) == 4:
            return first, second, last
        if mark == "-" and len(last) < 4:
            raise BadTime("needs a year of four digits")
        if mark == "." or int(first) > 12 or int(first) == int(second):
            return last, second, first
        if int(second) > 12:
            return last, first, second
        raise BadTime("can be read with the day first or with the month first")
    words, numbers = re.findall(r"[^\W\d]+", text), re.findall(r"\d+", text)
    month = _position(words[0], MONTHS) if len(words) == 1 and len(words[0]) > 2 else 0
    if not month or len(numbers) != 2:
        raise BadTime("is not a date with day, month and year")
    year, day = numbers if len(numbers[0]) == 4 else reversed(numbers)
    return year, str(month), day


def _position(word: str, names: tuple[str, ...]) -> int:
    """The number, from 1, of the entry with a name that starts with `word`, or else 0."""
    return next((n for n, entry in enumerate(names, start=1) if f" {word}" in f" {entry}"), 0)


def _in_zone(local: datetime, label: str, zone: tzinfo) -> list[datetime]:
    name = GERMAN_ZONES.get(label.upper(), label.upper())
    if label:
        if own := [to_utc(one) for one in _readings(local, zone) if one.tzname() == name]:
            return own[:1]
        zone = _labelled_zone(label)
    if found := sorted({to_utc(one) for one in _readings(local, zone)}):
        return found
    raise BadTime(f"does not exist in {zone}, where the clocks skip that hour")


def _readings(local: datetime, zone: tzinfo) -> list[datetime]:
    both = (local.replace(tzinfo=zone, fold=fold) for fold in (0, 1))
    return [one for one in both if to_local(to_utc(one), zone).replace(tzinfo=None) == local]


def _labelled_zone(label: str) -> tzinfo:
    if label.upper() in OFFSETS:
        return timezone(timedelta(hours=OFFSETS[label.upper()]))
    if (offset := OFFSET.fullmatch(label.upper())) and int(offset[2]) <= 14:
        east = timedelta(hours=int(offset[2]), minutes=int(offset[3] or 0))
        return timezone(east if offset[1] == "+" else -east)
    if zone := named_zone(label):
        return zone
    raise BadTime(f"ends in {label!r}, which is not a known time zone")
