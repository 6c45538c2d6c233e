"""What students' commands and JupyterLab panels do once `patches` are installed."""

import os
import secrets
import shutil
import tempfile
from collections.abc import Callable
from datetime import datetime
from pathlib import Path
from typing import Any

from nbgrader.exchange import ExchangeFactory, default
from nbgrader.utils import get_username, parse_utc

from grader.course.clock import as_timestamp, now
from grader.errors import GraderError
from grader.exchange import folders
from grader.exchange.attempts import change_time, flush, read_attempt, set_modes
from grader.exchange.mailbox import Mailbox, copy_path, is_shut
from grader.exchange.notices import Notice
from grader.file_tree import Refused
from grader.files import SECRET_FILE, TIMESTAMP_FILE, write_files
from grader.repair.submission import read_submission
from grader.student import teamwork
from grader.student.coursework import Coursework
from grader.student.receipts import read_receipts, receipt_line

# The Assignment List has no column for a due date. It shows an assignment's name and sends that
# text back with Fetch and Submit, so the date travels behind this text, and is cut off.
SEPARATOR = " · "


def mailbox_of(step: Any, course_id: str) -> Mailbox:
    folder = Path(step.root, course_id)
    return Mailbox.open(folder, folders.own_name(folder), Path(step.cache, course_id))


def coursework_of(step: Any) -> Coursework:
    """Also cuts what the Assignment List sends back down to the assignment's name."""
    step.coursedir.assignment_id = step.coursedir.assignment_id.partition(SEPARATOR)[0]
    return Coursework.of(step)


def fetch(step: Any, start: Callable[[], None]) -> None:
    from grader.student.editions import note_fetch

    coursework = coursework_of(step)
    is_new = not coursework.folder.exists()
    start()
    if is_new and coursework.folder.is_dir():
        note_fetch(coursework)


def fetch_feedback(step: Any, start: Callable[[], None]) -> None:
    coursework = coursework_of(step)
    start()
    for page in teamwork.fetch_pages(coursework):
        step.log.info("Fetched your group's feedback: %s", page)


def receipt_of(coursework: Coursework, student: str, time: datetime) -> str:
    receipts, notice = read_receipts(coursework, student), coursework.notice
    lines = (receipt_line(one, receipts, notice) for one in receipts if one.time == time)
    return next(lines, notice.receipt(time, "unknown"))


class List(default.ExchangeList):  # type: ignore[misc]
    def list_files(self) -> list[dict[str, Any]]:
        assignments: list[dict[str, Any]] = super().list_files()
        if isinstance(self.parent, ExchangeFactory):  # Only the Assignment List asks in this way.
            for assignment in assignments:
                for attempt in assignment.get("submissions", ()):
                    attempt["timestamp"] = self.receipt(attempt)
                if "submissions" not in assignment:
                    assignment["assignment_id"] += self.deadline(assignment)
        return assignments

    def format_outbound_assignment(self, info: dict[str, Any]) -> str:
        return f"{super().format_outbound_assignment(info)}{self.deadline(info)}"

    def format_inbound_assignment(self, info: dict[str, Any]) -> str:
        shown = {**info, "timestamp": self.receipt(info)} if self.cached else info
        return str(super().format_inbound_assignment(shown))

    def notice(self, info: dict[str, Any]) -> Notice:
        return mailbox_of(self, info["course_id"]).notice(info["assignment_id"])

    def deadline(self, info: dict[str, Any]) -> str:
        return "".join(SEPARATOR + part for part in self.notice(info).terms(now()))

    def receipt(self, info: dict[str, Any]) -> str:
        coursework = Coursework.of(self, info["course_id"], info["assignment_id"])
        return receipt_of(coursework, info["student_id"], parse_utc(info["timestamp"]))


class FetchAssignment(default.ExchangeFetchAssignment):  # type: ignore[misc]
    def start(self) -> None:
        super().start()
        # Classmates can enter a home folder that has Debian's traditional mode.
        Path(self.dest_path).chmod(0o700)
        notice = mailbox_of(self, self.coursedir.course_id).notice(self.coursedir.assignment_id)
        if terms := notice.terms(now()):
            self.log.info("%s: %s", self.coursedir.assignment_id, ", ".join(terms))

    def init_src(self) -> None:
        course, name = self.coursedir.course_id, self.coursedir.assignment_id
        self.course_path = str(Path(self.root, course))
        notice = Notice.read(Path(self.course_path), name)
        if (
            course
            and self.authenticator.has_access(self.coursedir.student_id, course)
            and is_shut(Path(self.course_path), name, notice)
        ):
            self.init_dest()  # What it refuses must not start the clock.
            try:
                self.src_path = str(mailbox_of(self, course).fetch(name))
            except GraderError as error:
                self.fail(" ".join(str(error).split()))
        else:
            super().init_src()


class Submit(default.ExchangeSubmit):  # type: ignore[misc]
    def copy_files(self) -> None:
        student = self.student()
        self.init_release()
        self.check_filename_diff()
        cache = Path(self.cache_path)
        try:
            cache.mkdir(parents=True, exist_ok=True)
            cache.chmod(0o700)
            with tempfile.TemporaryDirectory(prefix=".", dir=cache) as scratch:
                receipt = self.deliver(student, Path(scratch, "copy"))
        except Refused as refusal:
            self.fail(f"NOT submitted: the folder {refusal}. Mend that and submit again.")
        except (OSError, GraderError, RuntimeError) as error:
            self.fail(f"NOT submitted: {error}. Mend that and submit again.")
        self.log.info(
            "Submitted as: %s %s %s",
            self.coursedir.course_id,
            self.coursedir.assignment_id,
            receipt,
        )

    def init_release(self) -> None:
        box, name = mailbox_of(self, self.coursedir.course_id), self.coursedir.assignment_id
        if is_shut(box.folder, name, box.notice(name)):
            # The copy may be gone with a lost key, which must not keep work from being handed in.
            own = copy_path(box.path, name)
            self.release_path = str(own) if own.is_dir() else self.src_path
        else:
            super().init_release()

    def student(self) -> str:
        asked: str = self.coursedir.student_id
        if folders.is_staff(os.getuid(), Path(self.inbound_path)):
            return asked if asked != "*" else os.environ.get("JUPYTERHUB_USER") or get_username()
        own: str = get_username()
        if asked not in ("*", own):
            self.fail(f"NOT submitted: you are {own}, and cannot hand in for {asked}.")
        return own

    def deliver(self, student: str, copy: Path) -> str:
        """Hand in whole or not at all, and only then keep the copy that the student sees listed."""
        self.do_copy(self.src_path, copy)
        (copy / SECRET_FILE).write_text(secrets.token_hex(64))
        attempt = read_attempt(copy, 1000 * self.coursedir.max_dir_size)
        self.require_gradable(copy)
        inbound, name = Path(self.inbound_path), self.coursedir.assignment_id
        draft = Path(tempfile.mkdtemp(prefix=f".{secrets.token_hex(8)}", dir=inbound))
        try:
            write_files(draft, attempt.files)
            flush(draft.rglob("*"))
            # The exchange's own clock, which is the one that collecting compares with.
            time = change_time(draft.stat())
            attempt.files[TIMESTAMP_FILE] = as_timestamp(time)
            for folder in (copy, draft):
                write_files(folder, {TIMESTAMP_FILE: attempt.files[TIMESTAMP_FILE]})
            flush([draft / TIMESTAMP_FILE])
            # The files have inherited the staff's group from `inbound`.
            set_modes(draft, files=0o640, folders=0o770)
            label = f"{student}+{name}+{as_timestamp(time).decode()}"
            draft.rename(inbound / f"{label}+{secrets.token_urlsafe(9)}")
        finally:
            shutil.rmtree(draft, ignore_errors=True)
        copy.rename(Path(self.cache_path, label))
        return receipt_of(Coursework.of(self), student, time)

    def require_gradable(self, copy: Path) -> None:
        """Refuse what grading would refuse, while the student can still mend it."""
        submission = read_submission(copy, self.coursedir.ignore)
        if submission.refused:
            raise GraderError(submission.refused.rstrip("."))
        for path in Path(self.src_path).glob("*.ipynb"):
            # nbgrader drops a file over its limit with a warning that the panel never shows.
            dropped = path.stat().st_size > 1000 * self.coursedir.max_file_size
            if dropped or path.name in submission.oversized:
                raise GraderError(f"{path.name} is too large; clear its outputs and save it")
        if not any(copy.rglob("*.ipynb")):
            raise GraderError(f"there is no notebook in {self.src_path}")
