"""Final grades as a table that shows how each came about."""

from collections.abc import Iterator
from pathlib import Path

from grader.course.config import Course
from grader.course.term_file import TERM_FILE
from grader.errors import GraderError
from grader.final.final_grades import FinalGrade, FinalGrades, read_final_grades
from grader.lms.export.spreadsheets import Value, write_table
from grader.term import plan


def grades_to_export(course: Course) -> FinalGrades:
    """Refuses while the file says other than what they would be worked out by."""
    if (course.root / TERM_FILE).exists() and plan.pending(course):
        raise GraderError(
            f"{TERM_FILE} has changes that are not in force.\n"
            "See them with `grader term`, and put them in force with `grader term --apply`."
        )
    return read_final_grades(course)


def export_final(finals: FinalGrades, out: Path) -> None:
    write_table(out, [list(_header(finals)), *(list(_row(finals, one)) for one in finals.students)])


def _header(finals: FinalGrades) -> Iterator[Value]:
    yield from ("student", "name", "email", "status", "percent", "grade", "result", "reason")
    for name, category in finals.rules.categories.items():
        yield from (f"{name} percent", f"{name} weight")
        for item in category.items:
            yield from (f"{item} (max {finals.points[item]:g})", f"{item} note")


def _row(finals: FinalGrades, final: FinalGrade) -> Iterator[Value]:
    person, outcome = final.person, final.outcome
    yield from (person.id, person.name, person.email, final.status, outcome.percent, outcome.grade)
    yield from (final.verdict, "; ".join(outcome.failed or ()))
    for name, category in finals.rules.categories.items():
        yield from (outcome.categories[name], outcome.weights.get(name))
        for item in category.items:
            yield from (final.parts[item].score, final.note(item))
