"""Regrade requests: a student asks about one question, and the staff answer."""

from datetime import datetime

from grader.assignment.snapshot import released
from grader.course import clock
from grader.course.config import Course
from grader.errors import GraderError
from grader.exchange import notice_board, publisher
from grader.exchange.requests import MAX_TEXT, Received
from grader.gradebook import regrade_queue, releases
from grader.gradebook.regrade_queue import Regrade
from grader.record.actions import marks
from grader.record.actions.group_changes import with_partners
from grader.record.actions.published import publishing
from grader.record.transactions import Edit, editing, transaction

MOST_PER_QUESTION = 3


def window(course: Course, name: str) -> datetime | None:
    """Until when students may ask. None if they may not."""
    with transaction(course) as connection:
        return releases.regrades_until(connection, name)


def set_window(course: Course, name: str, until: datetime | None, author: str = "") -> None:
    notice_board.require_mailboxes(course, "regrade requests")
    with editing(course, name, author) as edit:
        times = releases.regrades_until(edit.connection, name), until
        old, new = (time and clock.show_time(course, time) for time in times)
        edit.log("regrade requests until", old, new)
        releases.save_regrades_until(edit.connection, name, until)
    notice_board.post_notices(course, name)


def queue(course: Course, name: str = "") -> list[Regrade]:
    """Open and answered requests, oldest first."""
    with transaction(course) as connection:
        return regrade_queue.read_regrades(connection, name)


def take_request(course: Course, received: Received) -> str:
    name, student, fields = received.request.assignment, received.student, received.request.fields
    until = window(course, name)
    if until is None or received.time > until:
        ended = f" since {clock.show_time(course, until)}" if until else ""
        raise GraderError(f"Regrade requests for {name} are closed{ended}.\nAsk the staff.")
    if not publisher.has_feedback(course, name, student):
        raise GraderError(f"You have no feedback on {name} yet.\nAsk once you have read it.")
    cells = {"/".join(cell.key): cell for cell in released(course, name).graded_cells}
    cell, text = cells.get(fields.get("cell", "")), _checked(fields.get("text", ""))
    if cell is None:
        raise GraderError(f"{name} has no such question.\nChoose one from the list.")
    with editing(course, name, student) as edit:
        own = regrade_queue.read_regrades(edit.connection, name, [student])
        earlier = [one for one in own if one.key == cell.key]
        if any(not one.answer for one in earlier):
            raise GraderError("You have asked about this question already.\nWait for the answer.")
        if len(earlier) >= MOST_PER_QUESTION:
            raise GraderError(
                f"You have asked about this question {len(earlier)} times.\nTalk to the staff."
            )
        regrade = Regrade(0, name, student, *cell.key, cell.title, text, received.time)
        regrade_queue.add_regrade(edit.connection, regrade)
        edit.log("regrade request", None, text, student, edit.cell_name(cell.key))
    return "The staff have your request. Their answer will appear in this panel."


def answer(
    course: Course, number: int, text: str, score: float | None = None, author: str = ""
) -> Regrade:
    """Close a request, and give its question `score` if there is one.

    Follow a new score with `renew_feedback`, which may run notebooks.
    """
    text = _checked(text)
    regrade = next((one for one in queue(course) if one.id == number), None)
    if regrade is None:
        raise GraderError(f"there is no request {number}.\n`grader regrades` lists them.")
    name, student, key = regrade.assignment, regrade.student, regrade.key
    if score is None:
        with editing(course, name, author) as edit:
            _close(edit, regrade, text)
    else:
        with marks.marking(course, released(course, name), student, author) as (edit, entry):
            if key not in entry.scores:
                raise GraderError(f"{name} no longer has {key[1]}.\nAnswer without a score.")
            before = entry.scores[key].earned or 0
            marks.change_mark(edit, entry, key, score, None, clear=False)
            _close(edit, regrade, text, before, entry.scores[key].earned or 0)
    notice_board.post_notices(course, name, [student])
    return next(one for one in queue(course, name) if one.id == number)


def _close(edit: Edit, regrade: Regrade, text: str, before: float = 0, after: float = 0) -> None:
    change = f"went from {before:g} to {after:g}" if after != before else "stays as it was"
    said = text, edit.author, f"The score {change}."
    if not regrade_queue.save_answer(edit.connection, regrade.id, *said):
        raise GraderError(f"request {regrade.id} has been answered already.\nNothing was changed.")
    edit.log("regrade answer", None, text, regrade.student, edit.cell_name(regrade.key))


def renew_feedback(course: Course, regrade: Regrade) -> None:
    from grader.reports.feedback.student_page import write_feedback

    name = regrade.assignment
    with publishing(course, name) as told:
        for student in with_partners(course, name, [regrade.student]):
            if write_feedback(course, name, [student]):
                told.update(publisher.publish_feedback(course, name, student).published)


def _checked(text: str) -> str:
    """Without control characters, which a terminal would obey and PostgreSQL refuses."""
    text = "".join(char for char in text if char in "\n\t" or not _is_control(char)).strip()
    if not text:
        raise GraderError("There is no text.\nGive your reason in a sentence or two.")
    if len(text) > MAX_TEXT:
        raise GraderError(f"The text is over {MAX_TEXT:,} characters long.\nShorten it.")
    return text


def _is_control(char: str) -> bool:
    return char < " " or "\x7f" <= char <= "\x9f" or "\ud800" <= char <= "\udfff"
