"""What nbgrader's staff commands do once `patches` are installed.

The steps import what they need when they run, because students' servers load this module too.
"""

import copy
import fnmatch
import logging
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import Any

from nbgrader.converters import NbGraderException
from nbgrader.exchange import ExchangeError, default

from grader.course.config import Course
from grader.errors import GraderError
from grader.exchange import collector, configured_steps, ngshare, operations, publisher
from grader.gradebook import database
from grader.record.actions import schedule


def course_of(step: Any) -> Course:
    """The course as nbgrader sees it, with what was given on its command line."""
    config, coursedir = copy.deepcopy(step.config), step.coursedir
    for key in coursedir.trait_names(config=True):
        config.CourseDirectory[key] = getattr(coursedir, key)
    for selection in ("assignment_id", "student_id", "notebook_id"):
        del config.CourseDirectory[selection]
    return Course(Path(coursedir.root).absolute(), config)


@contextmanager
def reporting(step: Any, failure: type[Exception]) -> Iterator[Course]:
    """nbgrader shows a step's log, and knows by the exception's type that the step failed."""
    try:
        yield course_of(step)
    except (GraderError, OSError) as error:
        step.log.error("%s", error)
        raise failure(str(error)) from None


def assignments(converter: Any, course: Course) -> Iterator[str]:
    """Each assignment that the converter is asked for, between the course's own hooks."""
    pattern = converter.coursedir.assignment_id
    for name in fnmatch.filter(course.assignments(), pattern) or [course.require(pattern)]:
        converter.run_pre_convert_hook()
        yield name
        converter.run_post_convert_hook()


def chosen_students(converter: Any, course: Course, name: str) -> list[str]:
    """The students that the converter is asked for. An empty list means the whole class."""
    pattern = converter.coursedir.student_id
    if pattern == "*":
        return []
    everyone = course.students(name)
    return [pattern] if pattern in everyone else fnmatch.filter(everyone, pattern) or [pattern]


def generate_assignment(converter: Any) -> None:
    from grader.release.build import release

    with reporting(converter, NbGraderException) as course:
        if converter.no_database:
            raise GraderError("a release is always recorded in the gradebook.\nLeave out --no-db.")
        for name in assignments(converter, course):
            # nbgrader's --force means "overwrite". Ours would release a faulty assignment.
            release(course, name)
            converter.log.info("Built %s", course.folder("release", name))


def autograde(converter: Any) -> None:
    from grader.grading.autograded_folder.missing_outputs import make_outputs
    from grader.grading.batch import grade_class

    with reporting(converter, NbGraderException) as course:
        failures = []
        for name in assignments(converter, course):
            students = chosen_students(converter, course, name)
            # Whatever reads autograded/ after this command expects whole notebooks.
            batch = grade_class(course, name, students=students, force=converter.force, draws=True)
            make_outputs(course, name, batch.graded + batch.unchanged)
            converter.log.info(
                "%s: %d graded, %d unchanged", name, len(batch.graded), len(batch.unchanged)
            )
            for student, (before, after) in batch.moved.items():
                converter.log.info("%s: from %g to %g points", student, before, after)
            failures += [
                f"{student} was not graded: {why}" for student, why in batch.failed.items()
            ]
        if failures:
            raise GraderError("\n".join(failures))


def generate_feedback(converter: Any) -> None:
    from grader.reports.feedback.student_page import write_feedback

    with reporting(converter, NbGraderException) as course:
        for name in assignments(converter, course):
            pages = write_feedback(course, name, chosen_students(converter, course, name))
            converter.log.info("%s: feedback pages written: %d", name, len(pages))


class ReleaseAssignment(default.ExchangeReleaseAssignment):  # type: ignore[misc]
    def start(self) -> None:
        with reporting(self, ExchangeError) as course:
            target = publisher.publish_release(course, course.require(self.coursedir.assignment_id))
            self.log.info("Released as: %s %s", course.course_id, target.name)


class Collect(default.ExchangeCollect):  # type: ignore[misc]
    def start(self) -> None:
        from grader.course.lock import lock

        with reporting(self, ExchangeError) as course:
            name = course.require(self.coursedir.assignment_id)
            operations.update_students(course)
            take = partial(ngshare.collect, self) if ngshare.is_ngshare(self) else collector.collect
            with lock(course, name):
                students = self.coursedir.student_id or "*"
                outcome = take(course, name, students, update=self.update or self.before_duedate)
        for warning in outcome.warnings:
            self.log.warning("%s", warning)
        self.log.info(
            "%s: %d collected, %d left as they were%s",
            name,
            len(outcome.collected),
            len(outcome.unchanged),
            " (--update takes newer attempts)" if outcome.unchanged and not self.update else "",
        )


class ReleaseFeedback(default.ExchangeReleaseFeedback):  # type: ignore[misc]
    def start(self) -> None:
        with reporting(self, ExchangeError) as course:
            name = course.require(self.coursedir.assignment_id)
            students = self.coursedir.student_id or "*"
            if ngshare.is_ngshare(self):
                outcome = ngshare.publish_feedback(self, course, name, students)
            else:
                outcome = publisher.publish_feedback(course, name, students)
        for student in outcome.not_from_exchange:
            self.log.warning("%s did not submit through the exchange, so cannot fetch it", student)
        self.log.info("%s: students who can fetch their feedback: %d", name, len(outcome.published))


def collect(step: Any, start: Callable[[], None]) -> None:
    Collect.start(step) if ngshare.is_ngshare(step) else start()


def publish(step: Any, start: Callable[[], None]) -> None:
    ReleaseFeedback.start(step) if ngshare.is_ngshare(step) else start()


def release_checked(step: Any, start: Callable[[], None]) -> None:
    if not ngshare.is_ngshare(step):
        start()
        return
    with reporting(step, ExchangeError) as course:
        with configured_steps.watching(step, logging.WARNING):
            start()
        ngshare.require_stored(step, course, step.coursedir.assignment_id)
    step.log.info("Released as: %s %s", course.course_id, step.coursedir.assignment_id)


def follow_deadlines(step: Any) -> None:
    """Bring penalties and students' notices into line with what nbgrader put in the gradebook."""
    course = course_of(step)
    if database.exists(course):
        schedule.refresh_penalties(course)
        operations.update_students(course)
