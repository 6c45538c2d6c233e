"""Where each student stands: results, marks, deadline and penalty, joined in this one place."""

from collections.abc import Collection, Iterator
from dataclasses import dataclass
from datetime import datetime

from grader.assignment.snapshot import Assignment, released
from grader.course.config import Course
from grader.course.roster.identity import Person
from grader.gradebook import due_dates, schema
from grader.gradebook.grade_rows import GradeRow, Record, read_records
from grader.gradebook.students import enrolled_in
from grader.record import store
from grader.record.result import Result, Status

PAGE = 200
"""Students read at a time, so that neither memory nor a lock on the gradebook is held for long."""
OUT_OF_DATE = "changed since it was graded"


@dataclass(frozen=True)
class CellGrade:
    """What one cell counts for, after any marking by hand."""

    notebook: str
    grade_id: str
    title: str
    points: float
    earned: float | None
    """With extra credit. None while nobody has given a score."""
    manual: bool
    """Whether the cell is one that a person marks."""
    comment: str
    needs_marking: bool
    overridden: bool = False
    """Whether a person has given a score."""


@dataclass(frozen=True)
class Grade:
    student: str
    name: str
    status: Status
    result: Result | None
    """None before grading, and for work that stock nbgrader graded."""
    marks: tuple[CellGrade, ...]
    """Empty before grading."""
    submitted: datetime | None
    deadline: datetime | None
    """With the student's extension."""
    seconds_late: float
    penalty: float
    earned: float
    total: float
    """Earned less penalty. It is a grade only if `final`."""
    points: float
    attention: tuple[str, ...]
    """What a person should look at, for staff only."""
    email: str = ""

    @property
    def final(self) -> bool:
        return self.status in (Status.GRADED, Status.REPAIRED, Status.TIMED_OUT, Status.CRASHED)


def read_grades(course: Course, name: str, students: Collection[str] = ()) -> Iterator[Grade]:
    """Everyone on the roster or with a submission, or else just `students`, in order of id.

    It first brings the gradebook's penalties up to date, so that nbgrader shows the same totals.
    """
    assignment = released(course, name)
    with schema.connect(course) as connection:
        due_dates.apply_penalties(course, connection, name)
        due = due_dates.due_in(connection, name)
        people = {person.id: person for person in enrolled_in(connection)}
    everyone = {*people, *course.students(name)} - course.excluded_students
    ids = sorted(everyone.intersection(students) if students else everyone)
    for start in range(0, len(ids), PAGE):
        with schema.connect(course) as connection:
            records = read_records(connection, name, ids[start : start + PAGE])
        for student, record in records.items():
            yield _standing(course, assignment, people.get(student, Person(student)), record, due)


def _standing(
    course: Course, assignment: Assignment, person: Person, record: Record, due: datetime | None
) -> Grade:
    folder = course.folder("submitted", assignment.name, person.id)
    handed_in = folder.is_dir()
    result = store.load_result(course, assignment.name, person.id) if record.grades else None
    marks = tuple(_marks(assignment, record)) if record.grades else ()
    attention = list(result.flags if result else ())
    if not record.grades:
        status = Status.NOT_GRADED if handed_in else Status.MISSING
    elif result and handed_in and not store.is_current(course, assignment, result):
        status = Status.NOT_GRADED
        attention.append(OUT_OF_DATE)
    else:
        status = _status(result, marks)
    if record.flagged:
        attention.append("flagged in the Formgrader")
    deadline = due_dates.extended(due, record.extension)
    late = (record.submitted - deadline).total_seconds() if record.submitted and deadline else 0
    # Rounding only removes the noise of adding floats.
    earned = round(sum(mark.earned or 0 for mark in marks), 10)
    return Grade(
        student=person.id,
        name=person.name,
        email=person.email,
        status=status,
        result=result,
        marks=marks,
        submitted=record.submitted,
        deadline=deadline,
        seconds_late=max(0.0, late),
        penalty=round(record.penalty, 10),
        earned=earned,
        total=max(0.0, round(earned - record.penalty, 10)),
        points=sum(question.points for question in assignment.questions),
        attention=tuple(attention),
    )


def _marks(assignment: Assignment, record: Record) -> Iterator[CellGrade]:
    comments = dict(record.comments)
    for question in assignment.questions:
        grade = record.grades.get(question.key, GradeRow())
        # The Formgrader takes comments on answer cells, and scores on the tests below them.
        commented = (*question.answer_ids, question.grade_id)
        said = (comments.pop((question.notebook, grade_id), "") for grade_id in commented)
        yield CellGrade(
            notebook=question.notebook,
            grade_id=question.grade_id,
            title=question.title or question.grade_id,
            points=question.points,
            earned=grade.score,
            manual=question.manual,
            comment="\n\n".join(filter(None, said)),
            needs_marking=grade.needs_marking,
            overridden=grade.overridden,
        )


def _status(result: Result | None, marks: tuple[CellGrade, ...]) -> Status:
    status = result.status if result else Status.GRADED
    nothing_ran = status in (Status.UNREADABLE, Status.MISSING, Status.NOT_GRADED)
    # A score given by hand shows that a person has dealt with what could not be run.
    if nothing_ran and not any(mark.overridden for mark in marks):
        return status
    if any(mark.needs_marking for mark in marks):
        return Status.AWAITING_MARKING
    return Status.GRADED if nothing_ran or status is Status.AWAITING_MARKING else status
