"""Take a simulated class out of a course again, grades and all."""

import re
import shutil
from contextlib import suppress

from grader.course.config import BLANK, Course, Step, fill_blank
from grader.gradebook.entries import delete_entries
from grader.gradebook.outline import read_outline
from grader.gradebook.students import enrolled_in
from grader.record.transactions import transaction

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
    with transaction(course, write=True) as connection:
        students = [person.id for person in enrolled_in(connection) if is_simulated(person.id)]
        delete_entries(connection, read_outline(connection, name), students)
