"""What each of the panel's buttons does. Who the student is never comes from the browser."""

import logging
from collections.abc import Callable
from dataclasses import dataclass, replace
from pathlib import Path

from grader.course.clock import now
from grader.errors import GraderError
from grader.exchange.publisher import NOTE_START
from grader.exchange.requests import MAX_TEXT, REGRADE
from grader.panel.catalogue import Catalogue
from grader.panel.jobs import Job, Jobs
from grader.panel.outcome import Outcome, Question, dialog, message
from grader.student import editions, teamwork
from grader.student.check_run import is_foreign, remember, run_checks, run_validate
from grader.student.coursework import Coursework
from grader.student.receipts import read_receipts, receipt_line
from grader.student.review import review, sendable
from grader.student.selection import Selection, located, select
from grader.student.self_check import handed_out
from grader.student.staging import staged

REPLY_SECONDS = 5


@dataclass(frozen=True)
class Press:
    catalogue: Catalogue
    jobs: Jobs
    job: Job
    fields: dict[str, str]

    @property
    def coursework(self) -> Coursework:
        return self.catalogue.find(*self.job.key)

    @property
    def chosen(self) -> list[str]:
        return [value for name, value in self.fields.items() if name.startswith("file ")]

    def selection(self) -> Selection:
        coursework = self.coursework
        if not (folder := coursework.release_folder(renew=True)):
            raise GraderError(f"{coursework.name} is not released at the moment.\nAsk the staff.")
        return select(coursework, handed_out(folder, coursework.ignore))

    def then(self, action: str, **fields: str) -> dict[str, str]:
        return {**self.fields, **fields, "action": action}

    def opening(self, *paths: Path, cell: int | None = None) -> Outcome:
        return Outcome(open=tuple(map(self.catalogue.shown, paths)), cell=cell)


def refresh(press: Press) -> Outcome:
    press.catalogue.forget()
    return Outcome()


def stop(press: Press) -> Outcome:
    if job := press.jobs.by_id.get(press.fields.get("job", "")):
        job.stop.set()
    return Outcome()


def fetch(press: Press) -> Outcome:
    coursework = press.coursework
    notice = coursework.notice
    if notice.minutes and not notice.started and not press.fields.get("sure"):
        html = dialog("message", f"You have {notice.minutes:g} minutes from the moment you start.")
        fields = press.then("fetch", sure="yes")
        title = f"Start {coursework.name} now?"
        return Outcome(question=Question(title, html, "Start", is_risky=True, fields=fields))
    press.job.doing, press.job.failure = "Fetching", "Not fetched"
    coursework.run("fetch_assignment", logging.WARNING)
    editions.note_fetch(coursework)
    return press.opening(*sorted(coursework.folder.glob("*.ipynb"))[:1])


def jump(press: Press) -> Outcome:
    cell = press.fields.get("cell", "")
    path = located(press.coursework, press.fields.get("path", ""))
    return press.opening(path, cell=int(cell) if cell.isdecimal() else None)


def check(press: Press) -> Outcome:
    job, coursework = press.job, press.coursework
    for earlier in press.jobs.running(job.key):
        if earlier.doing == "Checking":
            earlier.stop.set()
    job.doing, job.stop_label, job.failure = "Checking", "Stop", "Not checked"
    if is_foreign(coursework.release_folder(renew=True)):
        said = run_validate(coursework, job.stop)
        return Outcome(
            question=Question("Checked", dialog("output", said), cancel="Close") if said else None
        )
    selection = press.selection()
    for name, why in selection.work.unreadable.items():
        raise GraderError(f"{selection.picked.get(name, name)} cannot be read.\n{why}")
    if report := run_checks(coursework, selection, job.stop):
        remember(coursework, report)
    return Outcome()


def submit(press: Press) -> Outcome:
    """Say what would be sent, and ask."""
    job, coursework = press.job, press.coursework
    job.doing, job.failure = "Looking at your work", "NOT submitted"
    selection = sendable(coursework, press.chosen)
    if selection.rivals:
        html = dialog("versions", selection.rivals, coursework.notice)
        question = Question("Which file should be graded?", html, "Go on", fields=press.fields)
        return Outcome(question=question)
    job.doing, job.stop_label = "Not submitted yet: comparing with your last attempt", "Skip"
    state = _state(coursework, selection)
    found = review(coursework, selection, job.stop)
    return Outcome(
        question=Question(
            f"Submit {coursework.name}?",
            dialog("review", found),
            "Submit anyway" if found.warnings else "Submit",
            is_risky=bool(found.warnings),
            fields=press.then("send", reviewed=state),
        )
    )


def send(press: Press) -> Outcome:
    job, coursework = press.job, press.coursework
    job.doing, job.failure = "Submitting", "NOT submitted"
    selection = sendable(coursework, press.chosen)
    if selection.rivals or _state(coursework, selection) != press.fields.get("reviewed"):
        return submit(replace(press, fields=press.then("submit")))
    before = read_receipts(coursework)
    with staged(coursework, selection) as home:
        coursework.run("submit", assignment_dir=str(home))
    receipts = read_receipts(coursework)
    new = [receipt_line(one, receipts, coursework.notice) for one in receipts if one not in before]
    return Outcome(question=message("Submitted", "\n".join(["Your work has arrived.", *new])))


def _state(coursework: Coursework, selection: Selection) -> str:
    """If this changes while the dialog is open, the student has agreed to something else."""
    is_newly_late = bool(read_receipts(coursework)) and coursework.notice.is_late(now())
    return f"{selection.digest} {is_newly_late}"


def update(press: Press) -> Outcome:
    coursework, selection = press.coursework, press.selection()
    backup = editions.update(coursework, selection)
    return _changed(
        press, "Updated", "Your folder has the present release, with your answers.", backup
    )


def restore(press: Press) -> Outcome:
    coursework = press.coursework
    receipts = {receipt.code: receipt for receipt in read_receipts(coursework)}
    if not (receipt := receipts.get(press.fields.get("receipt", ""))):
        raise GraderError("You have no such attempt.\nPress Refresh in the panel.")
    when = f"{coursework.notice.local(receipt.time):%a %d %b %H:%M}"
    if not press.fields.get("sure"):
        text = f"This puts the files that you submitted on {when} back into your folder."
        html = dialog("message", f"{text}\nYour present files are kept in a backup folder.")
        fields = press.then("restore", sure="yes")
        return Outcome(
            question=Question("Go back to this attempt?", html, "Go back", fields=fields)
        )
    backup = editions.restore(coursework, receipt.folder)
    return _changed(press, "Restored", f"Your folder has your work of {when} again.", backup)


def _changed(press: Press, title: str, text: str, backup: Path) -> Outcome:
    kept = f"What it held before is in {press.catalogue.shown(backup)}."
    folder = press.catalogue.shown(press.coursework.folder)
    return Outcome(reload=folder, question=message(title, f"{text}\n{kept}"))


def feedback(press: Press) -> Outcome:
    coursework = press.coursework
    coursework.run("fetch_feedback")
    teamwork.fetch_pages(coursework)
    folder = coursework.folder / "feedback" / press.catalogue.listing().feedback[press.job.key]
    pages = [
        one for one in sorted(folder.glob("*.html")) if not one.read_bytes().startswith(NOTE_START)
    ]
    if not pages:
        raise GraderError("The feedback could not be fetched.\nTry again in a minute.")
    return replace(press.opening(*pages), reload=press.catalogue.shown(folder))


def ask(press: Press) -> Outcome:
    cells = press.selection().release.graded_cells
    titles = [cell.title for cell in cells]
    choices = {
        "/".join(cell.key): cell.title + f" ({cell.grade_id})" * (titles.count(cell.title) > 1)
        for cell in cells
    }
    fields = press.fields
    html = dialog("regrade", choices, MAX_TEXT, *(fields.get(one, "") for one in FORM))
    return Outcome(
        question=Question("Ask for a regrade", html, "Send", fields=press.then("regrade"))
    )


FORM = ("cell", "text", "refusal")


def regrade(press: Press) -> Outcome:
    coursework = press.coursework
    if not (mailbox := coursework.mailbox):
        raise GraderError("This course takes no requests here.\nAsk its staff.")
    press.job.doing = "Sending your request"
    cell, text = press.fields.get("cell", ""), press.fields.get("text", "")
    reply = mailbox.reply(
        mailbox.send(REGRADE, coursework.name, cell=cell, text=text), REPLY_SECONDS
    )
    if reply and not reply.granted:  # The form comes back with what was typed.
        return ask(replace(press, fields={**press.fields, "refusal": reply.text}))
    waiting = "Your request is waiting for the course. It appears here once it has been taken in."
    return Outcome(question=message("Request sent", reply.text if reply else waiting))


def choose(press: Press) -> Outcome:
    html = dialog("partner", *(press.fields.get(one, "") for one in ("partner", "refusal")))
    fields = press.then("partner", wish="invite", typed="yes")
    return Outcome(question=Question("Work with a partner", html, "Ask", fields=fields))


def partner(press: Press) -> Outcome:
    fields, press.job.doing = press.fields, "Sending your request"
    reply = teamwork.ask(press.coursework, fields.get("wish", ""), fields.get("partner", ""))
    if not reply.granted and fields.get("typed"):
        return choose(replace(press, fields={**fields, "refusal": reply.text}))
    return Outcome(question=message("Your group" if reply.granted else "Not done", reply.text))


ACTIONS: dict[str, Callable[[Press], Outcome]] = {
    action.__name__: action
    for action in (
        refresh,
        stop,
        fetch,
        jump,
        check,
        submit,
        send,
        update,
        restore,
        feedback,
        ask,
        regrade,
        choose,
        partner,
    )
}


def perform(catalogue: Catalogue, jobs: Jobs, fields: dict[str, str]) -> Job:
    def work(job: Job) -> Outcome:
        if fields.get("action") not in ACTIONS:
            raise GraderError("The panel cannot do that.\nReload the page.")
        return ACTIONS[fields["action"]](Press(catalogue, jobs, job, fields))

    return jobs.start((fields.get("course", ""), fields.get("assignment", "")), work)
