"""Code from outside the class that a student may have copied: the solution, and earlier terms."""

from dataclasses import dataclass, field
from pathlib import Path

from grader.assignment.snapshot import Assignment, released, released_names
from grader.course.config import Course
from grader.course.term_file import read_term
from grader.errors import GraderError
from grader.record.grades import read_grades

SOLUTION = "the solution"


@dataclass
class OutsideWork:
    code: dict[str, str] = field(default_factory=dict)
    """By a label that no student's id can be."""
    given: list[str] = field(default_factory=list)
    """What earlier releases handed out."""
    notes: list[str] = field(default_factory=list)


def outside_work(course: Course, assignment: Assignment) -> OutsideWork:
    found = OutsideWork()
    cells = [cell for notebook in assignment.solution.values() for cell in notebook.cells]
    if answers := [cell.source for cell in cells if cell.is_answer and cell.cell_type == "code"]:
        found.code[SOLUTION] = "\n\n".join(answers)
    for folder in read_term(course).earlier_terms:
        try:
            _add_term(found, folder.resolve(), assignment.name)
        except (GraderError, OSError) as error:
            reason = str(error).partition("\n")[0]
            found.notes.append(f"Not compared with {folder.resolve().name}: {reason}")
    return found


def _add_term(found: OutsideWork, folder: Path, name: str) -> None:
    earlier = Course.load(folder)
    if name not in released_names(earlier):
        return
    notebooks = released(earlier, name).release.values()
    found.given += [c.source for each in notebooks for c in each.cells if c.cell_type == "code"]
    for grade in read_grades(earlier, name):
        if grade.result and grade.result.code and not grade.is_copy:
            found.code[f"{grade.student} of {folder.name}"] = grade.result.code
