"""One assignment's groups, and adjustments to one member's grade."""

import re
from collections.abc import Callable

from grader.assignment.snapshot import released_names
from grader.course.roster.sheet import read_sheet
from grader.errors import GraderError
from grader.exchange import operations
from grader.exchange.services import partners
from grader.gradebook.memberships import Group
from grader.gradebook.students import find_student
from grader.lms.download.importer import take_groups
from grader.record.actions import group_changes
from grader.record.actions.group_changes import GradesWouldMove, Regrouping
from grader.record.grades import read_grades
from grader.web.request import Request, Response, as_json


def show(request: Request) -> Response:
    course, name = request.course, request.name
    known, released = group_changes.read_groups(course, name), released_names(course)
    grades = {each.student: each for each in read_grades(course, name)} if name in released else {}
    return request.page(
        "groups.html",
        groups=sorted({*known.values()}, key=lambda group: group.members),
        grades=grades,
        alone=[student for student in grades if student not in known],
        others=[
            each for each in released if each != name and group_changes.read_groups(course, each)
        ],
        size=partners.size(course, name) if name in released else 0,
        has_hub=name in released
        and operations.has_exchange(course)
        and not operations.is_custom(course),
    )


def form_group(request: Request) -> Response:
    course, name = request.course, request.name
    typed = filter(None, map(str.strip, re.split("[,;\n]", request.text("members"))))
    members = {find_student(course, name, each).id for each in typed}
    if len(members) < 2:
        raise GraderError("a group has two members or more.\nPut commas between them.")
    group = Group(request.text("title"), tuple(sorted(members)))
    return _regroup(
        request,
        lambda yes: group_changes.set_groups(
            course, name, [group], may_move_grades=yes, author=request.user
        ),
    )


def take_out(request: Request) -> Response:
    course, name, student = request.course, request.name, request.text("student")
    return _regroup(
        request,
        lambda yes: group_changes.set_groups(
            course, name, [], [student], may_move_grades=yes, author=request.user
        ),
    )


def copy(request: Request) -> Response:
    course, other = request.course, request.course.require(request.text("other"))
    return _regroup(
        request,
        lambda yes: group_changes.copy_groups(
            course, request.name, other, may_move_grades=yes, author=request.user
        ),
    )


def from_roster(request: Request) -> Response:
    if not (upload := request.upload("roster")):
        raise GraderError("no file was chosen.\nChoose a list of students with a column of groups.")

    def change(yes: bool) -> Regrouping:
        return take_groups(
            request.course,
            request.name,
            read_sheet(upload),
            may_move_grades=yes,
            author=request.user,
        )

    # The file must outlast the question, so the clearing of old uploads removes it.
    try:
        return _regroup(request, change)
    except GraderError as error:
        raise GraderError(str(error).replace(f"{upload.parent}/", "")) from error


def set_size(request: Request) -> Response:
    size = request.number("size") or 0
    if size != int(size):
        raise GraderError(f"{size:g} is no number of students.\nGive a whole number.")
    partners.set_size(request.course, request.name, int(size), request.user)
    return request.done(partners.size_in_words(request.name, int(size)))


def adjust(request: Request) -> Response:
    course, name = request.course, request.name
    student, points = find_student(course, name, request.text("student")), request.number("points")
    group_changes.adjust(
        course, name, student.id, points or 0, request.text("reason"), request.user
    )
    return request.done(f"{student} has {f'{points:+g}' if points else 'no adjustment'}.")


def _regroup(request: Request, change: Callable[[bool], Regrouping]) -> Response:
    try:
        outcome = change("confirmed" in request.fields)
    except GradesWouldMove as refusal:
        return as_json({"confirm": request.html("regroup.html", outcome=refusal.outcome)}, 409)
    operations.update_students(request.course)
    return request.done(" ".join([outcome.summary(), *(f"{each}." for each in outcome.remarks)]))
