"""`grader doctor`: look at a course's set-up, change nothing, and name the fix for each fault."""

from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path

from grader.course.config import Course
from grader.doctor import access, permissions, software, trial_job
from grader.doctor.diagnosis import Diagnosis
from grader.errors import GraderError


def diagnose(course: Course, hub_config: Path | None = None) -> Iterator[tuple[str, Diagnosis]]:
    subjects: dict[str, Callable[[Course], Iterator[Diagnosis]]] = {
        "versions": software.versions,
        "sandbox": trial_job.sandbox,
        "nbgrader": software.buttons,
        "time zone": software.time_zone,
        "exchange": permissions.exchange_folders,
        "file modes": permissions.privacy,
        "accounts": access.accounts,
        "hub roles": partial(access.hub_roles, hub_config=hub_config),
    }
    for subject, look in subjects.items():
        try:
            for diagnosis in look(course):
                yield subject, diagnosis
        except GraderError as error:
            text, _, fix = str(error).partition("\n")
            yield subject, Diagnosis("FAIL", text, fix)
        except OSError as error:
            yield subject, Diagnosis("FAIL", str(error), "Run doctor as the course's account.")
