"""Results under `.grader/`, and whether they still hold."""

import os
import sys
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path

from filelock import FileLock, Timeout

from grader.assignment import file_format
from grader.assignment.snapshot import Assignment
from grader.course.config import Course
from grader.record.result import Result
from grader.repair.repaired_submission import RepairedSubmission, repair
from grader.repair.submission import Submission, read_submission


@contextmanager
def lock(course: Course, name: str) -> Iterator[None]:
    """Whoever changes an assignment's release, submissions or results holds this."""
    with ExitStack() as stack:
        if course.option("groupshared", False):  # Another TA must be able to replace our files.
            before = os.umask(0o007)
            stack.callback(os.umask, before)
        guard = FileLock(course.private(name) / "lock", mode=0o660)
        try:
            stack.enter_context(guard.acquire(blocking=False))
        except Timeout:
            print(f"Waiting for another command that is working on {name}.", file=sys.stderr)
            stack.enter_context(guard)
        yield


def result_path(course: Course, name: str, student: str) -> Path:
    return course.private(name) / "results" / student


def load_result(course: Course, name: str, student: str) -> Result | None:
    return file_format.load(result_path(course, name, student), Result)


def load_submission(course: Course, name: str, student: str) -> Submission:
    return read_submission(course.folder("submitted", name, student), course.ignore)


def load_work(course: Course, assignment: Assignment, student: str) -> RepairedSubmission:
    """The repaired submission, with the outputs that the student saved."""
    return repair(load_submission(course, assignment.name, student), assignment.release)


def inputs(assignment: Assignment, submission: Submission) -> str:
    return f"{assignment.digest}:{submission.digest}"


def is_current(course: Course, assignment: Assignment, result: Result) -> bool:
    """Whether the result is that of today's submission under today's tests."""
    try:
        submission = load_submission(course, assignment.name, result.student)
    except OSError:
        return False
    return result.inputs == inputs(assignment, submission)
