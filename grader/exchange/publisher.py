"""From the course to the exchange: releases and feedback."""

import fnmatch
import html
import shutil
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path

from grader.assignment.snapshot import Assignment, released
from grader.course.config import Course
from grader.errors import GraderError
from grader.exchange import folders, gate
from grader.exchange.attempts import set_modes
from grader.exchange.mailbox import pages_path
from grader.exchange.notice_board import mailboxes, post, post_notices
from grader.files import SECRET_FILE, replacing, write_files
from grader.gradebook import releases
from grader.record.actions.group_changes import read_groups, with_work
from grader.record.evidence.submitted_work import load_submission
from grader.record.grades import read_grades
from grader.record.result import HoldKind
from grader.repair.repaired_submission import repair
from grader.term import pending_changes

NOTE_START = b"<!doctype html><p>"
"""How a page begins that only points to the feedback."""


@dataclass
class Published:
    published: list[str] = field(default_factory=list)
    # Work from an LMS or a simulation has no secret, so nobody could fetch its feedback.
    not_from_exchange: list[str] = field(default_factory=list)


def publish_release(course: Course, name: str) -> Path:
    release = course.folder("release", name)
    if not release.is_dir():
        raise releases.NotReleased(name)
    if "+" in name:
        raise GraderError(f"the exchange cannot carry a name with a '+'.\nRename {name}.")
    pending_changes.take_up(course, name)
    target = gate.put_out(course, name)
    post_notices(course)
    return target


def publish_feedback(course: Course, name: str, students: str = "*") -> Published:
    outcome = Published()
    outbox = folders.prepare(course) / "feedback"
    boxes, groups = mailboxes(outbox.parent), read_groups(course, name)
    for student, pages in feedback_pages(course, name, students):
        secret = course.folder("feedback", name, student) / SECRET_FILE
        # nbgrader finds feedback by an attempt of the student's own, which a partner lacks.
        by_mail = student in groups and student in boxes and not secret.is_file()
        for box in boxes.get(student, ()):
            _mail_pages(course, pages_path(box, name), pages if by_mail else {})
        if not secret.is_file():
            (outcome.published if by_mail else outcome.not_from_exchange).append(student)
            continue
        for notebook, page in pages.items():
            post(outbox / folders.feedback_name(secret.read_bytes(), notebook), page)
        outcome.published.append(student)
    return outcome


def _mail_pages(course: Course, folder: Path, pages: dict[str, bytes]) -> None:
    if not pages:
        shutil.rmtree(folder, ignore_errors=True)
        return
    mode = folders.modes(course)["due"]
    if not folder.parent.is_dir():
        folder.parent.mkdir()
        folder.parent.chmod(mode)
    with replacing(folder) as draft:
        write_files(draft, {f"{notebook}.html": page for notebook, page in pages.items()})
        set_modes(draft, files=0o644, folders=mode)


def has_feedback(course: Course, name: str, student: str) -> bool:
    """Whether the student can fetch feedback on the attempt that counts."""
    outbox, work = (
        folders.course_folder(course) / "feedback",
        course.folder("submitted", name, student),
    )
    if any(pages_path(box, name).is_dir() for box in mailboxes(outbox.parent).get(student, ())):
        return True
    return (work / SECRET_FILE).is_file() and any(
        (outbox / folders.feedback_name((work / SECRET_FILE).read_bytes(), path.stem)).is_file()
        for path in work.glob("*.ipynb")
    )


def feedback_pages(
    course: Course, name: str, students: str
) -> Iterator[tuple[str, dict[str, bytes]]]:
    """The pages of each student who matches a pattern, under the student's own file names."""
    assignment, is_any = None, False
    for student in fnmatch.filter(with_work(course, name), students):
        folder = course.folder("feedback", name, student)
        pages = {page.stem: page.read_bytes() for page in sorted(folder.glob("*.html"))}
        own = sorted(
            path.stem for path in course.folder("submitted", name, student).glob("*.ipynb")
        )
        if pages and own and own != sorted(pages):
            assignment = assignment or released(course, name)
            pages = as_handed_in(pages, own, _graded_files(course, assignment, student))
        if pages:
            is_any = True
            yield student, pages
    if not is_any:
        raise GraderError(f"there is no feedback on {name}.\nRun `grader feedback {name}` first.")


def as_handed_in(
    pages: dict[str, bytes], notebooks: list[str], graded: dict[str, str]
) -> dict[str, bytes]:
    """nbgrader asks by the student's file names, and offers no feedback until each has a page.

    So the file that was graded gets its notebook's page, and any other a page that says so.
    """
    places = {name: graded.get(name, "").removesuffix(".ipynb") for name in pages}
    named = {places[name]: page for name, page in pages.items() if places[name] in notebooks}
    spare = [page for name, page in pages.items() if places[name] not in notebooks]
    others = " or ".join(f"{each}.html" for each in named) or "the other page"
    for notebook in [each for each in notebooks if each not in named]:
        text = f"{notebook}.ipynb has no feedback of its own. Open {others}."
        note = NOTE_START + html.escape(text).encode("ascii", "xmlcharrefreplace")
        named[notebook] = spare.pop(0) if spare else note
    return named


def _graded_files(course: Course, assignment: Assignment, student: str) -> dict[str, str]:
    """The path of the file that was graded as each notebook."""
    (grade,) = read_grades(course, assignment.name, [student])
    holds = grade.result.holds if grade.result else ()
    chosen = {
        one.subject: next(iter(one.choices)) for one in holds if one.kind is HoldKind.NOTEBOOK
    }
    submission = load_submission(course, assignment.name, student)
    return repair(submission, assignment.release, chosen).paths
