"""Stock nbgrader leaves no result. Its proof of what it graded is the autograded notebook."""

import re
from collections.abc import Mapping

from grader.assignment.snapshot import Assignment
from grader.course.config import Course
from grader.files import NOTES_FILE, SECRET_FILE
from grader.notebook.parse import Unreadable, read_notebook
from grader.record.evidence.handed_back import allowance
from grader.record.evidence.submitted_work import load_submission
from grader.repair.submission import read_submission

WAS_EXECUTED = re.compile(rb'"execution_count": \d')
"""The notebooks that we put in `autograded/` never have this."""


def graded_by_nbgrader(course: Course, assignment: Assignment, student: str) -> bool:
    """Whether nbgrader graded the present attempt with the present tests."""
    try:
        files = load_submission(course, assignment.name, student).files
        folder = course.folder("autograded", assignment.name, student)
        graded = read_submission(folder, course.ignore, allowance(course, assignment.name)).files
        notebooks = [name for name in assignment.release if f"{name}.ipynb" in files]
        own = [
            path
            for path in files
            if path not in assignment.files
            and path not in (SECRET_FILE, NOTES_FILE)
            and not path.endswith(".ipynb")
        ]
        return (
            bool(notebooks)
            and all(files[path] == graded.get(path) for path in own)
            and all(_is_same(assignment, name, files, graded) for name in notebooks)
        )
    except (OSError, Unreadable):
        return False


def _is_same(
    assignment: Assignment, name: str, files: Mapping[str, bytes], graded: Mapping[str, bytes]
) -> bool:
    data, tests = graded.get(f"{name}.ipynb", b""), assignment.tests[name]
    ran, handed_in = read_notebook(data), read_notebook(files[f"{name}.ipynb"])
    own = [
        [(cell.source, cell.attachments) for cell in each.cells if cell.grade_id not in tests]
        for each in (ran, handed_in)
    ]
    points = {cell.grade_id: cell.points for cell in assignment.release[name].cells}
    return (
        bool(WAS_EXECUTED.search(data) or all(cell.cell_type != "code" for cell in ran.cells))
        and own[0] == own[1]
        and all(tests.get(cell.grade_id, cell.source) == cell.source for cell in ran.cells)
        and all(points.get(cell.grade_id, cell.points) == cell.points for cell in ran.cells)
    )
