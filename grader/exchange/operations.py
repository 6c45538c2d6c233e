"""What commands ask of the exchange: our file exchange, or a custom one such as ngshare."""

import logging
from collections.abc import Collection
from contextlib import chdir
from typing import Any

from grader.course.config import Course
from grader.course.term_rules import Window
from grader.errors import GraderError
from grader.exchange import (
    collector,
    configured_steps,
    folders,
    gate,
    ngshare,
    notice_board,
    publisher,
)
from grader.exchange.collector import Collected
from grader.exchange.publisher import Published
from grader.exchange.services import desk, results
from grader.files import TIMESTAMP_FILE
from grader.record.actions import schedule
from grader.term import pending_changes


def has_exchange(course: Course) -> bool:
    return is_custom(course) or folders.locate(course) is not None


def is_custom(course: Course, action: str = "collect") -> bool:
    """Whether the configuration names another exchange's class for `action`."""
    return course.option(action, None, "ExchangeFactory") is not None


def update_students(course: Course) -> None:
    """Answer students' requests and renew their notices, if the course has a file exchange."""
    if not is_custom(course) and has_exchange(course):
        gate.tend(course)
        desk.answer_requests(course)
        notice_board.post_notices(course)


def after_grading(course: Course, name: str, students: Collection[str] = ()) -> None:
    """Tell students their results, if the assignment gives them on submit, and their slip days."""
    if not is_custom(course) and has_exchange(course):
        results.give_results(course, name, students)
        if schedule.has_slip_days(course):  # The balance is in the notice of every assignment.
            notice_board.post_notices(course, students=students)


def publish_release(course: Course, name: str) -> None:
    """Let students fetch the release, and see its due date."""
    if not is_custom(course, "release_assignment"):
        publisher.publish_release(course, name)
        return
    pending_changes.take_up(course, name)
    if gate.is_shut(schedule.windows(course).get(name, Window())):
        raise GraderError(
            f"{name} was not published: a custom exchange cannot keep it shut, or time it.\n"
            "Release it when it opens, and without `minutes`."
        )
    step = custom_step(course, name, "release_assignment")
    try:
        run_custom(course, step, "release_assignment")
    except GraderError as error:
        raise GraderError(
            f"{error}\nCollect before you give that command --force: "
            "ngshare deletes the submissions together with the earlier release."
        ) from error
    if ngshare.is_ngshare(step):
        ngshare.require_stored(step, course, name)


def collect(course: Course, name: str) -> Collected:
    """Bring `submitted/` up to date. The caller holds the assignment's lock."""
    if not is_custom(course):
        update_students(course)
        return collector.collect(course, name)
    step = custom_step(course, name, "collect", update=True)
    if ngshare.is_ngshare(step):
        return ngshare.collect(step, course, name)
    before = timestamps(course, name)
    run_custom(course, step, "collect", logging.ERROR)
    after = timestamps(course, name)
    return Collected(
        collected=[student for student in after if after[student] != before.get(student)],
        unchanged=[student for student in after if after[student] == before.get(student)],
    )


def publish_feedback(course: Course, name: str) -> Published:
    """Let each student fetch the pages in their folder under `feedback/`."""
    if not is_custom(course, "release_feedback"):
        return publisher.publish_feedback(course, name)
    step = custom_step(course, name, "release_feedback")
    if ngshare.is_ngshare(step):
        return ngshare.publish_feedback(step, course, name)
    run_custom(course, step, "release_feedback")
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


def custom_step(course: Course, name: str, action: str, **settings: Any) -> Any:
    selection = {"root": str(course.root), "assignment_id": name}
    return configured_steps.make_step(course.config, action, selection, **settings)


def run_custom(course: Course, step: Any, action: str, failure: int = logging.WARNING) -> None:
    try:
        with chdir(course.root), configured_steps.watching(step, failure):
            step.start()
    except GraderError as error:
        raise GraderError(
            f"the custom exchange failed: {error}\n"
            f"`nbgrader {action} {step.coursedir.assignment_id}` shows more."
        ) from None
