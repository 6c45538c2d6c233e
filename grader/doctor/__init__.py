"""`grader doctor`: look at a course's set-up, change nothing, and name the fix for each fault."""

from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path

from grader.course.config import Course
from grader.doctor import access, permissions, software
from grader.doctor.finding import Finding
from grader.errors import GraderError


def examine(course: Course, hub_config: Path | None = None) -> Iterator[tuple[str, Finding]]:
    subjects: dict[str, Callable[[Course], Iterator[Finding]]] = {
        "versions": software.versions,
        "sandbox": software.sandbox,
        "nbgrader": software.buttons,
        "time zone": software.time_zone,
        "exchange": permissions.exchange_folders,
        "file modes": permissions.privacy,
        "accounts": access.accounts,
        "hub roles": partial(access.hub_roles, hub_config=hub_config),
    }
    for subject, look in subjects.items():
        try:
            for finding in look(course):
                yield subject, finding
        except GraderError as error:
            text, _, fix = str(error).partition("\n")
            yield subject, Finding("FAIL", text, fix)
        except OSError as error:
            yield subject, Finding("FAIL", str(error), "Run doctor as the course's account.")
