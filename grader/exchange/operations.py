"""What commands ask of the exchange: our file exchange, or a custom one such as ngshare."""

import logging
import sys
from contextlib import chdir
from logging.handlers import BufferingHandler
from typing import Any

from grader.course.config import Course
from grader.errors import GraderError
from grader.exchange import collector, desk, folders, notice_board, publisher
from grader.exchange.collector import Collected
from grader.exchange.publisher import Published
from grader.files import TIMESTAMP_FILE


def has_exchange(course: Course) -> bool:
    return is_custom(course) or folders.locate(course) is not None


def is_custom(course: Course, action: str = "collect") -> bool:
    """Whether the configuration names another exchange's class for `action`."""
    return course.option(action, None, "ExchangeFactory") is not None


def update_students(course: Course) -> None:
    """Answer students' requests and renew their notices, if the course has a file exchange."""
    if not is_custom(course) and has_exchange(course):
        desk.answer_requests(course)
        notice_board.post_notices(course)


def publish_release(course: Course, name: str) -> None:
    """Let students fetch the release, and see its due date."""
    if not is_custom(course, "release_assignment"):
        publisher.publish_release(course, name)
        return
    try:
        run_custom(course, name, "release_assignment")
    except GraderError as error:
        raise GraderError(
            f"{error}\nCollect before you give that command --force: "
            "ngshare deletes the submissions together with the earlier release."
        ) from error


def collect(course: Course, name: str) -> Collected:
    """Bring `submitted/` up to date. The caller holds the assignment's lock."""
    if not is_custom(course):
        update_students(course)
        return collector.collect(course, name)
    before = timestamps(course, name)
    run_custom(course, name, "collect", logging.ERROR, update=True)
    after = timestamps(course, name)
    return Collected(
        collected=[student for student in after if after[student] != before.get(student)],
        unchanged=[student for student in after if after[student] == before.get(student)],
    )


def publish_feedback(course: Course, name: str) -> Published:
    """Let each student fetch the pages in their folder under `feedback/`."""
    if not is_custom(course, "release_feedback"):
        return publisher.publish_feedback(course, name)
    run_custom(course, name, "release_feedback")
    students = course.students(name)
    return Published([one for one in students if course.folder("feedback", name, one).is_dir()])


def timestamps(course: Course, name: str) -> dict[str, list[bytes]]:
    return {
        student: [
            path.read_bytes()
            for path in course.folder("submitted", name, student).glob(TIMESTAMP_FILE)
        ]
        for student in course.students(name)
    }


def run_custom(
    course: Course, name: str, action: str, failure: int = logging.WARNING, **settings: Any
) -> None:
    """Run a custom exchange's step, and fail if it logs at the level `failure` or above.

    ngshare reports its failures only in the log, and returns as usual.
    """
    from nbgrader.auth import Authenticator
    from nbgrader.coursedir import CourseDirectory
    from nbgrader.exchange import ExchangeError, ExchangeFactory

    factory = ExchangeFactory(config=course.config)
    step = getattr(factory, action)(
        coursedir=CourseDirectory(parent=factory, root=str(course.root), assignment_id=name),
        authenticator=Authenticator(parent=factory),
        parent=factory,
        **settings,
    )
    complaints = BufferingHandler(sys.maxsize)
    complaints.setLevel(failure)
    step.log = logging.Logger(__name__)
    step.log.addHandler(complaints)
    try:
        with chdir(course.root):
            step.start()
    except ExchangeError as error:
        step.log.error("%s", error)
    if complaints.buffer:
        raise GraderError(
            f"the custom exchange failed: {complaints.buffer[0].getMessage()}\n"
            f"`nbgrader {action} {name}` shows more."
        )
