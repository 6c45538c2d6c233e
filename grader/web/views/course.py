"""The pages about the whole course."""

import mimetypes
from functools import partial

from grader.course.roster.sheet import read_roster
from grader.errors import GraderError
from grader.gradebook import database, students
from grader.gradebook.log import LogLine, add_lines, read_lines
from grader.record.transactions import transaction
from grader.reports.pages import counted
from grader.web.jobs import lms_tasks
from grader.web.jobs.tasks import using
from grader.web.layout import STATIC
from grader.web.request import NotFound, Request, Response

LOG_PAGE = 200


def roster(request: Request) -> Response:
    return request.page("roster.html", people=students.enrolled(request.course))


def enrol(request: Request) -> Response:
    if not (upload := request.upload("roster")):
        raise GraderError("no file was chosen.\nChoose a CSV or xlsx list of the students.")
    before = len(students.enrolled(request.course))
    with using(upload):
        listed = students.enrol(request.course, read_roster(upload))
    after = len(students.enrolled(request.course))
    with transaction(request.course, write=True) as connection:
        sizes = counted(before, "student"), f"{counted(after, 'student')}, from {upload.name}"
        add_lines(connection, [LogLine(request.user, "", "", "", "roster", *sizes)])
    return request.done(f"The file lists {counted(len(listed), 'student')}, {after - before} new.")


def log(request: Request) -> Response:
    name, student = request.text("assignment"), request.text("student")
    skip = int(request.text("skip")[:9]) if request.text("skip").isdecimal() else 0
    lines = []
    if database.exists(request.course):
        with transaction(request.course) as connection:
            lines = read_lines(connection, name, student, slice(skip, skip + LOG_PAGE + 1))
    older = request.url("log", assignment=name, student=student, skip=skip + LOG_PAGE)
    return request.page("log.html", lines=lines[:LOG_PAGE], older=older * (len(lines) > LOG_PAGE))


def export(request: Request) -> Response:
    suffix = ".csv" if request.text("kind") == "csv" else ".xlsx"
    return request.start("Export the course", partial(lms_tasks.export_table, suffix=suffix))


def static(request: Request) -> Response:
    path = next((each for each in STATIC.iterdir() if each.name == request.parts["file"]), None)
    if path is None:
        return nothing_here(request)
    kind = "text/javascript" if path.suffix == ".js" else mimetypes.guess_type(path)[0]
    headers = {"Cache-Control": "private, max-age=31536000, immutable"}
    return Response(path.read_bytes(), f"{kind}; charset=utf-8", headers=headers)


def nothing_here(request: Request) -> Response:
    raise NotFound("there is no page at this address.\nStart from the list of assignments.")
