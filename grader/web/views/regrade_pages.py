"""The queue of regrade requests, and what an assignment offers its students on the hub."""

from functools import partial

from grader.course import clock
from grader.errors import GraderError
from grader.exchange.services import regrades, results
from grader.gradebook.regrade_queue import Regrade
from grader.record import published_guard
from grader.record.grades import read_grades
from grader.web.jobs.job_process import Work
from grader.web.request import NotFound, Request, Response


def show(request: Request) -> Response:
    course, name = request.course, request.name
    queue = regrades.queue(course, name)
    asking = {one.student for one in queue if not one.answer}
    grades = list(read_grades(course, name, asking)) if asking else []
    return request.page(
        "regrades.html",
        name=request.assignment.name,
        waiting=[one for one in queue if not one.answer],
        answered=[one for one in reversed(queue) if one.answer],
        cells={(grade.student, cell.key): cell for grade in grades for cell in grade.cells},
        scores={
            (grade.student, score.key): score
            for grade in grades
            for score in (grade.result.scores if grade.result else ())
        },
        until=regrades.window(course, name),
        tries=results.allowed_tries(course, name),
        zone=clock.timezone(course),
    )


def set_window(request: Request) -> Response:
    course, text = request.course, request.text("until")
    until = clock.parse_time(course, text) if text else None
    regrades.set_window(course, request.name, until, request.user)
    if until:
        return request.done(f"Students may ask until {clock.show_time(course, until)}.")
    return request.done("Students cannot ask.")


def set_tries(request: Request) -> Response:
    tries = request.number("tries") or 0
    if tries != int(tries):
        raise GraderError(f"{tries:g} tries are not possible.\nGive a whole number.")
    results.set_tries(request.course, request.name, int(tries), request.user)
    return request.done(f"Results on submit are {'on' if tries else 'off'}.")


def answer(request: Request) -> Response:
    course, score = request.course, request.number("score")
    known = {str(one.id): one for one in regrades.queue(course, request.name)}
    if not (asked := known.get(request.parts["number"])):
        raise NotFound("there is no such request.\nReload the queue.")
    # Changing this student's published grade is what the form is for.
    with published_guard.guarding(False):
        regrade = regrades.answer(course, asked.id, request.text("text"), score, request.user)
    if score is None:
        return request.done(f"Answered {regrade.student}.")
    request.start("Renew feedback", partial(renew_feedback, regrade=regrade))
    return request.done(f"Answered {regrade.student}. {regrade.change} Their feedback is renewed.")


def renew_feedback(work: Work, regrade: Regrade) -> None:
    regrades.renew_feedback(work.course, regrade)
    work.tell(f"{regrade.student} can fetch their new feedback.")
