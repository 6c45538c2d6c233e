"""One assignment's page, its class list and its report."""

from grader.assignment.snapshot import released_names
from grader.course import clock
from grader.errors import GraderError
from grader.exchange import operations
from grader.exchange.services import regrades
from grader.gradebook import publications, releases
from grader.record.actions import schedule
from grader.record.actions.published import freshness
from grader.record.grades import read_grades
from grader.record.transactions import transaction
from grader.web.jobs import arrivals, job_process, tasks
from grader.web.jobs.intake import Troubles
from grader.web.request import Request, Response
from grader.web.standing import Standing, has_later_attempt

OWN_POLICY = {"Content-Security-Policy": "frame-ancestors 'none'"}
"""For a page that `reports` wrote, which carries its own policy."""


def standing(request: Request, name: str) -> Standing:
    """A fault in one assignment is shown with it, and keeps no other from being listed."""
    course = request.course
    found = Standing(name, name in released_names(course), operations.has_exchange(course))
    if found.is_released:
        try:
            found.due = releases.due(course, name)
            found.grades = list(read_grades(course, name))
            found.fresh = freshness(course, name, found.grades)
        except GraderError as error:
            found.error = str(error)
    return found


def show(request: Request) -> Response:
    now, course, name = standing(request, request.name), request.course, request.name
    is_open = now.is_released and not now.error
    return request.page(
        "assignment.html",
        now=now,
        questions=request.assignment.graded_cells if is_open else (),
        zone=clock.timezone(course),
        asking=sum(not one.answer for one in regrades.queue(course, name)) if is_open else 0,
        later=[who for who in now.fresh or () if has_later_attempt(course, name, who)],
        jobs=[each for each in job_process.recent(request.site) if each.assignment == name][:5],
        troubles=Troubles.read(arrivals.troubles_file(request.site), name),
    )


def class_list(request: Request) -> Response:
    now = standing(request, request.name)
    if now.error or not now.is_released:
        raise GraderError(now.error) if now.error else releases.NotReleased(request.name)
    return request.page("students.html", now=now)


def set_due(request: Request) -> Response:
    course, text = request.course, request.text("due")
    due = clock.parse_time(course, text) if text else None
    schedule.set_due(course, request.name, due, request.user)
    operations.update_students(course)
    return request.done(f"It is due {clock.show_time(course, due)}." if due else "No due date.")


def report(request: Request) -> Response:
    """The last one that was written, unless the record has changed since."""
    for each in job_process.recent(request.site):
        path = request.site.place("jobs") / each.id / tasks.REPORT
        if each.assignment == request.name and path.is_file():
            with transaction(request.course) as connection:
                if not publications.last_changes(connection, request.name, each.started):
                    return Response(path, headers=OWN_POLICY)
            break
    return request.page("report.html")
