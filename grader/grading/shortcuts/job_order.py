"""Start the submissions that may take longest first, so that the others run beside them."""

import os
import re
from collections.abc import Collection, Sequence
from contextlib import suppress

from grader.assignment.snapshot import Assignment
from grader.course.config import Course

LOOP = re.compile(rb"""(?:"|\\n) *while\b""")
"""A line of a notebook's JSON that starts a loop which might never end."""
MOST_READ = 2_000_000


def longest_first(
    course: Course, assignment: Assignment, students: Sequence[str], slow: Collection[str]
) -> list[str]:
    """`slow` are those who passed a limit last time. Then come those with most `while` loops."""

    def loops(student: str) -> int:
        found = 0
        for name in assignment.release:
            path = course.folder("submitted", assignment.name, student) / f"{name}.ipynb"
            with suppress(OSError):
                descriptor = os.open(path, os.O_RDONLY | os.O_NOFOLLOW | os.O_NONBLOCK)
                with os.fdopen(descriptor, "rb") as file:
                    data = file.read(MOST_READ) or b""
                found += len(LOOP.findall(data)) if b"while" in data else 0
        return found

    return sorted(students, key=lambda student: (student not in slow, -loops(student)))
