"""One student's work on one assignment, always as the record has it now."""

from grader.course import clock
from grader.errors import GraderError
from grader.exchange import operations
from grader.record.actions import marks, schedule
from grader.record.actions.published import freshness
from grader.record.evidence.submitted_work import load_work
from grader.record.grades import Grade, read_grades
from grader.record.marking.notes import read_notes
from grader.record.result import Status
from grader.web.marking.exhibit import Exhibit
from grader.web.marking.pile import alias
from grader.web.request import NotFound, Request, Response

PAGE_POLICY = "sandbox; default-src 'none'; img-src data:; style-src 'unsafe-inline'"
"""A page in `feedback/` may be stock nbgrader's, with a student's scripts in it."""


def _grade(request: Request) -> Grade:
    student = request.parts["student"]
    if grade := next(read_grades(request.course, request.name, [student]), None):
        return grade
    raise NotFound(f"{student!r} is not in this class.\nFind them in the list of students.")


def show(request: Request) -> Response:
    course, assignment, grade = request.course, request.assignment, _grade(request)
    sender, exhibits, work = grade.entry.sender, [], None
    if course.folder("submitted", request.name, sender).is_dir():
        work = load_work(course, assignment, sender)
        exhibits = [Exhibit(course, assignment, sender, work, each) for each in work.notebooks]
    is_current = grade.status is not Status.NOT_GRADED
    return request.page(
        "student.html",
        grade=grade,
        work=work,
        exhibits=exhibits,
        cells={cell.key: cell for cell in grade.cells} if is_current else {},
        scores={s.key: s for s in grade.result.scores} if grade.result and is_current else {},
        notes=read_notes(course, request.name).of(grade) if is_current else {},
        is_fresh=freshness(course, request.name, [grade]).get(grade.student),
        pages=sorted(course.folder("feedback", request.name, grade.student).glob("*.html")),
        alias=alias(request.name, grade.student),
    )


def feedback(request: Request) -> Response:
    folder = request.course.folder("feedback", request.name, _grade(request).student)
    for page in folder.glob("*.html"):
        if page.stem == request.parts["notebook"]:
            return Response(page, headers={"Content-Security-Policy": PAGE_POLICY})
    raise NotFound("this student has no such feedback page.\nPublish the feedback first.")


def extend(request: Request) -> Response:
    course, student, text = request.course, _grade(request).student, request.text("until")
    until = clock.parse_time(course, text) if text else None
    deadline = schedule.extend(course, request.name, student, until=until, author=request.user)
    operations.update_students(course)
    return request.done(f"It is now due {clock.show_time(course, deadline)} for {student}.")


def give_total(request: Request) -> Response:
    """One score for work that is unreadable or missing."""
    if (total := request.number("total")) is None:
        raise GraderError("no score was given.\nType the points for the whole work.")
    student = _grade(request).student
    with marks.marking(request.course, request.assignment, student, request.user) as (edit, entry):
        for key, share in marks.spread(edit.outline.points, total).items():
            marks.set_mark(edit, entry, key, share)
    return request.done("The score is saved.")


def give_extra(request: Request) -> Response:
    student, key = (
        _grade(request).student,
        marks.find_cell(request.assignment, request.text("cell")),
    )
    with marks.marking(request.course, request.assignment, student, request.user) as (edit, entry):
        marks.change_mark(edit, entry, key, None, request.number("extra") or 0, clear=False)
    return request.done("The extra credit is saved.")
