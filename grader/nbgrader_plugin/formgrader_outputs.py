"""Make a notebook's missing outputs before the Formgrader shows it."""

import asyncio
import threading
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Any

from nbgrader.api import MissingEntry

from grader.course.config import Course
from grader.nbgrader_plugin.staff_steps import course_of

_workers: dict[tuple[Path, str], threading.Thread] = {}


def first(show: Callable[[Any, str], Any]) -> Callable[[Any, str], Any]:
    async def get(handler: Any, submission_id: str) -> Any:
        if handler.current_user and not handler.settings["nbgrader_bad_setup"]:
            with suppress(MissingEntry):
                found = handler.gradebook.find_submission_notebook_by_id(submission_id)
                course, name = course_of(handler.api), found.assignment.assignment.name
                if await asyncio.to_thread(_make, course, name, [found.student.id], handler.log):
                    _make_the_rest(course, name, handler.log)
        return show(handler, submission_id)

    return get


def _make(course: Course, name: str, students: list[str], log: Any) -> list[str]:
    from grader.grading.autograded_folder.missing_outputs import make_outputs

    try:
        return make_outputs(course, name, students, jobs=1)
    except Exception as error:  # The page is still of use, and says what it lacks.
        log.warning("The outputs of %s could not be made: %s", name, error)
        return []


def _make_the_rest(course: Course, name: str, log: Any) -> None:
    """Whoever marks one notebook is about to open the next."""
    worker = _workers.get((course.root, name))
    if not (worker and worker.is_alive()):
        worker = threading.Thread(target=_make, args=[course, name, [], log], daemon=True)
        _workers[course.root, name] = worker
        worker.start()
