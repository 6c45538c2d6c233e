"""The term's settings, final grades, and one student across all assignments."""

import hashlib
from collections.abc import Callable, Collection
from functools import partial

from grader.assignment.snapshot import released_names
from grader.course import clock
from grader.course.roster.identity import VALID_ID, Person
from grader.course.roster.sheet import read_sheet
from grader.course.term_file import TERM_FILE, read_term, term_text, with_values
from grader.course.timing import Allowance
from grader.departure.holdings import find_anywhere
from grader.errors import GraderError
from grader.exchange.operations import update_students
from grader.files import write_whole
from grader.final.final_grades import read_final_grades
from grader.gradebook import database
from grader.record.actions.schedule import standings
from grader.record.grades import read_grades
from grader.reports.pages import counted
from grader.term import pending_changes, provisions
from grader.term.changes import Change, Unconfirmed, changing
from grader.web.jobs import term_tasks
from grader.web.request import NotFound, Request, Response, as_json


def settings(request: Request) -> Response:
    course, fault, is_pending = request.course, "", False
    text = term_text(course)
    try:
        is_pending = bool(pending_changes.pending(course))
    except GraderError as error:
        fault = str(error)
    return request.page(
        "term.html",
        plan=pending_changes.in_force(course),
        names=course.known_assignments(),
        zone=clock.timezone(course),
        text=text,
        seen=_digest(text),
        fault=fault,
        is_pending=is_pending,
    )


def save_settings(request: Request) -> Response:
    if request.text("seen") != _digest(term_text(request.course)):
        raise GraderError(
            f"{TERM_FILE} has changed since this page was loaded.\nCopy your text, and reload."
        )
    return _put_in_force(request, request.fields.get("text", [""])[-1].replace("\r\n", "\n"))


def save_times(request: Request) -> Response:
    values: dict[str, str | float | None] = {
        key: request.text(key) or None for key in ("opens", "due", "closes")
    }
    values |= {key: _whole_if_so(request.number(key)) for key in ("minutes", "slip_days")}
    if not values["due"] and request.name in pending_changes.in_force(request.course).dues:
        raise GraderError(
            "the due date is empty.\nGive one, or remove it on the assignment's page."
        )
    return _put_in_force(request, with_values(term_text(request.course), request.name, values))


def next_term(request: Request) -> Response:
    name, days = request.text("folder"), request.number("days")
    if not VALID_ID.fullmatch(name) or days is None or not days.is_integer():
        raise GraderError(
            "the folder or the days are not valid.\n"
            "Give a plain name such as ml-2031, and a whole number."
        )
    task = partial(term_tasks.next_term, folder=request.course.root.parent / name, days=int(days))
    return request.start("Start the next term", task)


def final_grades(request: Request) -> Response:
    course = request.course
    finals = read_final_grades(course) if database.exists(course) else None
    is_pending = (course.root / TERM_FILE).exists() and bool(pending_changes.pending(course))
    return request.page("final.html", finals=finals, is_pending=is_pending)


def export_final(request: Request) -> Response:
    task = partial(
        term_tasks.export_final,
        suffix=".csv" if request.text("kind") == "csv" else ".xlsx",
        upload=request.upload("sheet"),
        column=request.text("column"),
    )
    return request.start("Export the final grades", task)


def import_scores(request: Request) -> Response:
    if not (upload := request.upload("sheet")):
        raise GraderError("no sheet was chosen.\nChoose a CSV or xlsx file with the scores.")

    def take(change: Change) -> None:
        provisions.import_scores(
            change, request.text("item"), read_sheet(upload), request.text("column")
        )

    try:
        response = _change(request, take)
    except GraderError as error:
        upload.unlink()
        raise GraderError(str(error).replace(f"{upload.parent}/", "")) from error
    if response.status == 200:  # A question about moving grades is followed by the same upload.
        upload.unlink()
    return response


def student(request: Request) -> Response:
    course, person = request.course, _person(request)
    names = released_names(course)
    own = {name: standings(course, name, [person.id])[person.id] for name in names}
    finals = read_final_grades(course, [person.id]) if database.exists(course) else None
    return request.page(
        "person.html",
        person=person,
        grades={name: grade for name in names for grade in read_grades(course, name, [person.id])},
        standings=own,
        slip_days=next((one.slip_days_left for one in own.values()), None),
        finals=finals,
        allowance=provisions.allowances(course).get(person.id, Allowance()),
    )


def accommodate(request: Request) -> Response:
    who, joined, slip_days = (
        _person(request).id,
        request.text("joined"),
        request.number("slip_days") or 0.0,
    )
    if not slip_days.is_integer():
        raise GraderError("slip days are whole days.\nGive a number such as 2.")
    factor = request.number("time_factor")
    values = Allowance(
        extra_days=request.number("days") or 0,
        time_factor=1 if factor is None else factor,
        extra_slip_days=int(slip_days),
        joined=clock.parse_time(request.course, joined) if joined else None,
    )
    return _change(request, lambda change: provisions.allow(change, who, **vars(values)), [who])


def excuse(request: Request) -> Response:
    who, item, undo = _person(request).id, request.text("item"), request.flag("remove")
    return _change(request, lambda change: provisions.excuse(change, item, who, not undo), [who])


def set_time_limit(request: Request) -> Response:
    who, name = _person(request).id, request.course.require(request.text("item"))
    minutes = request.number("minutes")
    return _change(
        request, lambda change: provisions.set_time_limit(change, name, who, minutes), [who]
    )


def export_student(request: Request) -> Response:
    return request.start(
        "Export a student", partial(term_tasks.export_student, student=_person(request).id)
    )


def delete_student(request: Request) -> Response:
    person = _person(request)
    if request.text("id") != person.id:
        raise GraderError(f"nothing was deleted.\nType {person.id} to confirm.")
    return request.start("Delete a student", partial(term_tasks.delete_student, person=person))


def _person(request: Request) -> Person:
    try:
        return find_anywhere(request.course, request.parts["student"])
    except GraderError as error:
        raise NotFound(str(error)) from None


def _put_in_force(request: Request, text: str) -> Response:
    read_term(request.course, text)

    def save(change: Change) -> None:
        pending_changes.apply(change, text)

    return _change(
        request, save, then=lambda: write_whole(request.course.root / TERM_FILE, text.encode())
    )


def _change(
    request: Request,
    make: Callable[[Change], object],
    students: Collection[str] = (),
    then: Callable[[], None] = lambda: None,
) -> Response:
    confirmed = "confirmed" in request.fields
    try:
        with changing(request.course, students, author=request.user, confirmed=confirmed) as change:
            make(change)
    except Unconfirmed as refusal:
        return as_json({"confirm": request.html("moves.html", change=refusal.change)}, 409)
    then()
    update_students(request.course)
    return request.done(f"Saved: {counted(len(change.lines), 'change')}.")


def _digest(text: str) -> str:
    return hashlib.sha256(text.encode()).hexdigest()


def _whole_if_so(number: float | None) -> float | None:
    return int(number) if number is not None and number.is_integer() else number
