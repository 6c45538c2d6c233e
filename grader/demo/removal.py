"""Take a simulated class out of a course again, grades and all."""

import re
import shutil
from contextlib import suppress

import sqlalchemy as sa

from grader.course.config import BLANK, Course, Step, fill_blank
from grader.gradebook import schema as book
from grader.record import store

PREFIX = "simulated-"
STEPS: tuple[Step, ...] = ("submitted", "autograded", "feedback")


def is_simulated(student: str) -> bool:
    return re.fullmatch(rf"{PREFIX}\d+", student) is not None


def clear_simulated(course: Course, name: str) -> None:
    """The caller holds the assignment's lock."""
    for step in STEPS:
        for student in filter(is_simulated, fill_blank(course.folder(step, name, BLANK))):
            folder = course.folder(step, name, student)
            shutil.rmtree(folder)
            if folder.parent.name == student:
                with suppress(OSError):  # It may still hold other assignments.
                    folder.parent.rmdir()
    with book.connect(course) as connection:
        named = sa.select(book.students.c.id).where(book.students.c.id.startswith(PREFIX))
        students = list(filter(is_simulated, connection.scalars(named)))
        theirs = sa.select(book.submissions.c.id).where(
            book.submissions.c.assignment_id == book.assignment_id(connection, name),
            book.submissions.c.student_id.in_(students),
        )
        notebooks = sa.select(book.submitted_notebooks.c.id).where(
            book.submitted_notebooks.c.assignment_id.in_(theirs)
        )
        still_there = sa.exists().where(book.submissions.c.student_id == book.students.c.id)
        for table, condition in (
            (book.comments, book.comments.c.notebook_id.in_(notebooks)),
            (book.grades, book.grades.c.notebook_id.in_(notebooks)),
            (book.submitted_notebooks, book.submitted_notebooks.c.assignment_id.in_(theirs)),
            (book.submissions, book.submissions.c.id.in_(theirs)),
            (book.students, book.students.c.id.in_(students) & ~still_there),
        ):
            connection.execute(table.delete().where(condition))
    for student in students:
        store.result_path(course, name, student).unlink(missing_ok=True)
