"""A student's end of the exchange: their own notices, and their requests to the course.

The course's account cannot give a file to one student. So each student makes up a key and sends it
with every request, and the course writes to `mail/<student>+<key>/`. No student can list `mail/`.
"""

import os
import secrets
import time
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

import msgspec

from grader.course import clock
from grader.errors import GraderError
from grader.exchange.notices import Notice
from grader.exchange.requests import FETCH, FETCH_SECONDS, HELLO, MAX_BYTES, Reply, Request

KEY_FILE = ".mailbox-key"
FIRST_WAIT = 2.0
"""Seconds to wait, once, for the course to open a new mailbox."""


def address(folder: Path, student: str, key: str) -> Path:
    return folder / "mail" / f"{student}+{key}"


def reply_path(box: Path, request_id: str) -> Path:
    return box / "replies" / f"{request_id}.json"


def copy_path(box: Path, name: str) -> Path:
    """Where an assignment with a time limit is put, once the student's clock has started."""
    return box / "files" / name


def pages_path(box: Path, name: str) -> Path:
    """Where feedback is put for a student whose partner handed the work in."""
    return box / "feedback" / name


def is_shut(folder: Path, name: str, notice: Notice) -> bool:
    """Whether the course has to be asked for the assignment's files."""
    shared = folder / "outbound" / name
    if not (notice.minutes or notice.opens):
        return False
    try:
        return not any(shared.iterdir())
    except OSError as error:
        return isinstance(error, PermissionError)


@dataclass(frozen=True)
class Mailbox:
    folder: Path
    """The course's folder in the exchange."""
    student: str
    key: str

    @classmethod
    def open(cls, folder: Path, student: str, cache: Path) -> "Mailbox":
        """`cache` is the student's private folder for this course, which keeps the key."""
        path, key = cache / KEY_FILE, secrets.token_hex(16)
        # A full home or an exchange without mailboxes must not keep anybody from submitting.
        with suppress(OSError, GraderError):
            is_new = _keep_key(path, key)
            box = cls(folder, student, key := path.read_text())
            if not box.path.is_dir():
                box.reply(box.send(HELLO, request_id=key[::-1]), FIRST_WAIT * is_new)
        return cls(folder, student, key)

    @property
    def path(self) -> Path:
        return address(self.folder, self.student, self.key)

    def notice(self, name: str) -> Notice:
        """The student's own, or else the one for the whole class."""
        own = Notice.read(self.path, name)
        return own if own.student else Notice.read(self.folder, name)

    def send(self, kind: str, name: str = "", /, *, request_id: str = "", **fields: str) -> Request:
        """Leave a request about the assignment `name`. It waits there until the course reads it."""
        request_id = request_id or secrets.token_hex(16)
        request = Request(request_id, self.key, kind, name, fields, self.student)
        data = msgspec.json.encode(request)
        if len(data) > MAX_BYTES:
            raise GraderError("the request is too long.\nShorten it and send it again.")
        draft = self.folder / "requests" / f".{secrets.token_hex(16)}"
        try:
            # The file inherits the staff's group from the folder.
            with draft.open("xb") as file:
                os.fchmod(file.fileno(), 0o640)
                file.write(data)
            draft.rename(draft.with_name(request_id))
        except OSError as error:
            with suppress(OSError):
                draft.unlink()
            raise GraderError(
                f"the request was not sent: {error.strerror}.\nTell the course's staff."
            ) from error
        return request

    def fetch(self, name: str) -> Path:
        """Ask for an assignment that is shut. Returns the folder from which it can be copied."""
        notice = self.notice(name)
        if notice.opens and clock.now() < notice.opens:
            raise GraderError(f"{name} opens {notice.show(notice.opens)}.")
        # Well past the time in which the course would still start the clock.
        reply = self.reply(self.send(FETCH, name), 1.5 * FETCH_SECONDS)
        if reply is None:
            raise GraderError("The course did not answer.\nTry again, and tell its staff.")
        if not reply.granted:
            raise GraderError(reply.text)
        own = copy_path(self.path, name)
        return own if self.notice(name).minutes else self.folder / "outbound" / name

    def reply(self, request: Request, seconds: float = 0) -> Reply | None:
        """None if the course has not answered in that time."""
        end = time.monotonic() + seconds
        while True:
            with suppress(FileNotFoundError):
                data = reply_path(self.path, request.id).read_bytes()
                return msgspec.json.decode(data, type=Reply)
            if time.monotonic() >= end:
                return None
            time.sleep(0.05)


def _keep_key(path: Path, key: str) -> bool:
    """Store the key unless there is one. Returns whether there was none."""
    if path.exists() and path.stat().st_size == len(key):
        return False
    path.parent.mkdir(parents=True, exist_ok=True)
    path.parent.chmod(0o700)
    draft = path.with_name(f"{path.name}.{key}")
    draft.write_text(key)
    draft.replace(path)
    return True
