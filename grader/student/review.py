"""What a student is told before their work is sent, in the panel and in the terminal alike."""

import time
from collections.abc import Collection, Iterator
from contextlib import suppress
from dataclasses import dataclass
from threading import Event

from grader.assignment.snapshot import assemble
from grader.course.clock import now
from grader.errors import GraderError
from grader.exchange.notices import Notice
from grader.notebook.parse import Unreadable, read_notebook
from grader.repair.submission import read_submission
from grader.student.check_run import Report, known_report, remember, report_key, run_checks
from grader.student.coursework import Coursework
from grader.student.receipts import Receipt, counting, read_receipts
from grader.student.selection import Selection, select
from grader.student.self_check import handed_out

MEND = "If it is still open in JupyterLab, save it from there. An earlier attempt still counts."
COMPARING_SECONDS = 60
SPARE_SECONDS = 60
"""Comparing with the last attempt ends this long before the deadline, so as to make nobody late."""


@dataclass(frozen=True)
class Review:
    notes: tuple[str, ...]
    warnings: tuple[str, ...]
    """Ways in which submitting may cost points. The student must agree to them."""


def sendable(coursework: Coursework, chosen: Collection[str] = ()) -> Selection:
    """What would be sent, or an error if grading could not read it."""
    release = assemble(coursework.name, {}, {}, {}, {})
    # An assignment that was withdrawn, or is not in Python, can still be handed in.
    if folder := coursework.release_folder(renew=True):
        with suppress(GraderError):
            release = handed_out(folder, coursework.ignore)
    selection = select(coursework, release, chosen)
    if selection.submission.refused:
        raise GraderError(selection.submission.refused)
    for name, why in _unreadable(selection):
        raise GraderError(f"{name} cannot be read.\n{why}\n{MEND}")
    if release.release and not selection.work.notebooks:
        names = " or ".join(f"{name}.ipynb" for name in release.release)
        raise GraderError(
            f"There is no notebook like {names} in {coursework.folder}.\nPut it there."
        )
    return selection


def review(
    coursework: Coursework, selection: Selection, stop: Event | None, student: str = "*"
) -> Review:
    """Without `stop`, only checks that have been run already are compared."""
    notice, receipts = coursework.notice, read_receipts(coursework, student)
    earlier = counting(receipts, notice)
    notes, warnings = list(_contents(selection)), []
    warnings += [f"{path} cannot be read, so it will not be graded." for path in selection.damaged]
    if notice.sender:
        warnings.append(
            f"{notice.sender} has submitted for your group. If yours differs, it takes that place."
        )
    elif notice.partners:
        notes.append(f"It counts for {_list(notice.partners)} too.")
    sent = Receipt(now(), "", selection.digest, coursework.folder)
    after = counting([*receipts, sent], notice) or sent
    if earlier and earlier.work == selection.digest:
        notes.append(f"This is the same work as {_named(earlier, notice)}, so nothing changes.")
        return Review(tuple(notes), tuple(warnings))
    if earlier and after.work != selection.digest:
        notes.append(f"It is late, so it will NOT be graded: {_named(earlier, notice)} counts.")
        return Review(tuple(notes), tuple(warnings))
    if notice.is_late(after.time):
        unless = "" if notice.student else ", unless you have an extension"
        rule = f" The rule: {notice.late_rule}." if notice.late_rule else ""
        if notice.closes and after.time > notice.closes:
            rule = f" It closed {notice.show(notice.closes)}, so it earns nothing."
        elif notice.slip_days_usable:
            rule = f" Your slip days ({notice.slip_days_usable}) go to it first.{rule}"
        was_on_time = earlier and not notice.is_late(earlier.time)
        replaces = " It replaces an attempt that was on time." if was_on_time else ""
        late = f"This attempt is LATE{unless}: it was {notice.deadline()}.{replaces}{rule}"
        (warnings if earlier else notes).append(late)
    if earlier:
        notes.append(f"It replaces {_named(earlier, notice)}.")
        before = Selection(selection.release, read_submission(earlier.folder, coursework.ignore))
        if lost := [each for each in selection.unanswered() if each not in before.unanswered()]:
            warnings.append(
                f"Your earlier attempt answered these, and this does not: {_list(lost)}."
            )
        _compare(coursework, selection, before, stop, notes, warnings)
    notes += _tries(notice)
    return Review(tuple(notes), tuple(warnings))


def _unreadable(selection: Selection) -> Iterator[tuple[str, str]]:
    work = selection.work
    yield from ((work.paths.get(name, name), why) for name, why in work.unreadable.items())
    for path, data in () if selection.release.release else selection.submission.files.items():
        try:
            if path.endswith(".ipynb"):
                read_notebook(data)
        except Unreadable as error:
            yield path, error.reason


def _contents(selection: Selection) -> Iterator[str]:
    for name in selection.release.release:
        path = selection.picked.get(name)
        if path is None:
            yield f"{name}.ipynb is missing."
        elif path in selection.brought_in:
            yield f"{path.lstrip('./')}, from outside the assignment's folder, will be graded."
        else:
            yield f"{path} will be graded."
    if selection.left_out:
        yield f"Not sent: {_list(selection.left_out)}."
    yield from selection.submission.problems[:3]
    if unanswered := selection.unanswered():
        yield f"Not answered yet: {_list(unanswered)}."
    elif selection.release.graded_cells:
        yield "Every question has an answer."


def _compare(
    coursework: Coursework,
    selection: Selection,
    before: Selection,
    stop: Event | None,
    notes: list[str],
    warnings: list[str],
) -> None:
    if all(cell.manual for cell in selection.release.graded_cells):
        return
    due = coursework.notice.due
    left = (due - now()).total_seconds() if due and due > now() else float("inf")
    until = time.monotonic() + min(COMPARING_SECONDS, left - SPARE_SECONDS)

    def report(work: Selection) -> Report | None:
        found = known_report(coursework, report_key(work))
        if found or not stop or stop.is_set() or time.monotonic() > until:
            return found
        with suppress(GraderError, OSError):
            return run_checks(coursework, work, stop, until)
        return None

    if new := report(selection):
        remember(coursework, new)
    if not new or not (old := report(before)):
        notes.append("Its checks were not compared with those of your earlier attempt.")
    elif new.passed < old.passed:
        warnings.append(
            f"It is worse than your earlier attempt: {new.passed} of {new.total} visible checks "
            f"pass, and {old.passed} did before."
        )
    else:
        notes.append(f"{new.passed} of {new.total} visible checks pass; {old.passed} did before.")


def _tries(notice: Notice) -> list[str]:
    left = notice.tries - len(notice.results)
    if left > 0:
        return [f"You get the hidden checks' result. Tries left before this one: {left}."]
    return ["You have no tries left for a result. It counts all the same."] * bool(notice.tries)


def _named(receipt: Receipt, notice: Notice) -> str:
    return f"your attempt of {notice.local(receipt.time):%a %d %b %H:%M}"


def _list(names: Collection[str]) -> str:
    return "; ".join(names)
