"""What is installed, and what nbgrader_config.py says."""

from collections.abc import Iterator
from datetime import UTC, datetime
from importlib import metadata

from packaging.requirements import Requirement

from grader.course import clock
from grader.course.config import CONFIG_FILE, Course
from grader.doctor.diagnosis import Diagnosis

DISTRIBUTION = "notebook-grader"
SHOWN = (DISTRIBUTION, "nbgrader", "jupyterlab", "jupyterhub")


def installed(name: str) -> str | None:
    try:
        return metadata.version(name)
    except metadata.PackageNotFoundError:
        return None


def versions(course: Course) -> Iterator[Diagnosis]:
    if not installed(DISTRIBUTION):
        text = f"not checked, as pip does not know of {DISTRIBUTION}"
        yield Diagnosis("note", text, "In grader's source folder, run `pip install .`.")
        return
    faults = []
    for needed in map(Requirement, metadata.requires(DISTRIBUTION) or ()):
        version = installed(needed.name)
        if needed.marker and not (version and needed.marker.evaluate({"extra": "hub"})):
            continue
        if not version or not needed.specifier.contains(version, prereleases=True):
            text = f"{needed.name} is {version or 'not installed'}"
            faults.append(
                Diagnosis("FAIL", text, f"Run `pip install '{needed.name}{needed.specifier}'`.")
            )
    present = [f"{name} {version}" for name in SHOWN if (version := installed(name))]
    yield from faults or [Diagnosis("ok", ", ".join(present))]


def buttons(course: Course) -> Iterator[Diagnosis]:
    if course.option("plugged_in", False, "GraderHub"):
        yield Diagnosis("ok", "its commands and buttons go through grader")
    else:
        yield Diagnosis(
            "FAIL",
            "its commands and buttons grade on their own, without repair or sandbox",
            f"End {CONFIG_FILE} with `from grader.hub import plug_in` and `plug_in(c)`.",
        )


def time_zone(course: Course) -> Iterator[Diagnosis]:
    zone = str(clock.timezone(course))
    now = datetime.now(UTC).replace(tzinfo=None, second=0, microsecond=0)
    text = f"{zone}, where it is now {clock.show_time(course, now)}"
    if zone == "UTC":
        fix = (
            f'For local time, set c.Deadlines.timezone = "Europe/Berlin" or such in {CONFIG_FILE}.'
        )
        yield Diagnosis("note", text, fix)
    else:
        yield Diagnosis("ok", text)
