"""The buttons that start a job on one assignment."""

from collections.abc import Collection
from functools import partial

from grader.assignment.snapshot import released_names
from grader.course.environment import environment_digest
from grader.errors import GraderError
from grader.exchange import operations
from grader.record import published_guard
from grader.record.actions.published import published_totals
from grader.record.grades import read_grades
from grader.record.result import Status
from grader.web.jobs import lms_tasks, tasks
from grader.web.request import Request, Response
from grader.web.standing import has_later_attempt


def _published(request: Request) -> dict[str, float]:
    is_released = request.name in released_names(request.course)
    return published_totals(request.course, request.name) if is_released else {}


def _may_move(request: Request, students: Collection[str] | None = None) -> None:
    """Ask first if any of these students, by default any at all, has a published grade."""
    totals = _published(request).items()
    moves = {who: (total, None) for who, total in totals if students is None or who in students}
    published_guard.refuse(request.name, moves)


def audit(request: Request) -> Response:
    return request.start("Audit", tasks.audit)


def release(request: Request) -> Response:
    _may_move(request)
    force, accept = request.flag("force"), request.fields.get("accept", [])
    return request.start("Release", partial(tasks.release, force=force, accept=accept))


def collect(request: Request) -> Response:
    course, name = request.course, request.name
    if download := request.upload("download"):
        _may_move(request)
        roster, force = request.upload("roster"), request.flag("force")
        task = partial(lms_tasks.collect, download=download, roster=roster, force=force)
        return request.start("Collect and grade", task)
    if "download" in request.fields or not operations.has_exchange(course):
        raise GraderError("no download was chosen.\nChoose the zip from Moodle, Canvas or ILIAS.")
    later = [who for who in _published(request) if has_later_attempt(course, name, who)]
    _may_move(request, None if operations.is_custom(course) else later)
    return request.start("Collect and grade", tasks.collect)


def grade(request: Request) -> Response:
    students, force = request.fields.get("student", []), request.flag("force")
    if _published(request):
        is_confined = request.site.sandbox != "off"
        present = environment_digest(request.course, request.name, is_confined=is_confined)
        due = [
            grade.student
            for grade in read_grades(request.course, request.name, students)
            if force
            or grade.status is Status.NOT_GRADED
            or not (grade.result and grade.result.environment == present)
        ]
        _may_move(request, set(due))
    return request.start("Grade", partial(tasks.grade, students=students, force=force))


def settle(request: Request) -> Response:
    students, choice = request.fields.get("student", []), request.text("choice")
    totals, grades = _published(request), read_grades(request.course, request.name, students)
    held = (grade.student for grade in grades if grade.status is Status.HELD)
    published_guard.refuse(
        request.name, {who: (totals[who], None) for who in held if who in totals}
    )
    return request.start("Settle", partial(tasks.settle, students=students, choice=choice))


def publish(request: Request) -> Response:
    totals = _published(request)
    grades = read_grades(request.course, request.name, totals) if totals else ()
    final = {grade.student: grade.total for grade in grades if grade.final}
    moves = {who: (totals[who], new) for who, new in final.items() if new != totals[who]}
    published_guard.refuse(request.name, moves)
    return request.start("Publish feedback", tasks.publish)


def export(request: Request) -> Response:
    if "sheet" not in request.fields:
        suffix = ".csv" if request.text("kind") == "csv" else ".xlsx"
        return request.start("Export", partial(lms_tasks.export_table, suffix=suffix))
    if not (sheet := request.upload("sheet")):
        raise GraderError("no sheet was chosen.\nChoose Moodle's worksheet or Canvas's gradebook.")
    column, with_feedback = request.text("column"), request.flag("feedback")
    task = partial(lms_tasks.fill_sheet, upload=sheet, column=column, with_feedback=with_feedback)
    return request.start("Fill in the LMS's sheet", task)


def report(request: Request) -> Response:
    live = request.url("a", request.name, "students")
    return request.start("Class report", partial(tasks.report, live=live))
