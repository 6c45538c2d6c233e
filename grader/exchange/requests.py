"""A small message from a student to the course, and the course's reply.

A request is a file in the exchange's `requests/`. Its sender is the file's owner, and its time is
the file's change time: a student can choose neither.
"""

import os
import stat
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path
from typing import Annotated

import msgspec

from grader.course.roster.identity import VALID_ID
from grader.exchange import folders
from grader.exchange.attempts import change_time

FORMAT = 1
MAX_BYTES = 32_000
MAX_TEXT = 2_000
"""The characters of a regrade request, or of its answer."""
REGRADE = "regrade"
PARTNER = "partner"
HELLO = "hello"
"""The kind of request that only asks for the sender's notices."""
FETCH = "fetch"
"""Asks for an assignment that has an opening time or a time limit."""
FETCH_SECONDS = 20
"""A request to fetch that is older than this starts no clock."""

Token = Annotated[str, msgspec.Meta(pattern=r"\A[0-9a-f]{32}\Z")]


class Request(msgspec.Struct, frozen=True):
    id: Token
    key: Token
    """The secret part of the name of the sender's mailbox."""
    kind: str
    assignment: str = ""
    fields: dict[str, str] = {}
    on_behalf_of: str = ""
    """Believed only of the course's own account, which all users of the try-out hub share."""
    format: int = FORMAT


class Reply(msgspec.Struct, frozen=True):
    granted: bool
    text: str
    format: int = FORMAT


@dataclass(frozen=True)
class Received:
    student: str
    time: datetime
    request: Request


def receive(path: Path) -> Received | None:
    """None for anything but a well-formed request in an ordinary file of a known account."""
    try:
        with open(path, "rb", opener=_open_plainly) as file:
            status = os.fstat(file.fileno())
            # Anybody may have made a second link to somebody else's file.
            if not stat.S_ISREG(status.st_mode) or status.st_nlink > 1:
                return None
            request = msgspec.json.decode(file.read(MAX_BYTES), type=Request)
            time = change_time(os.fstat(file.fileno()))
    except (OSError, ValueError, RecursionError, msgspec.DecodeError):
        return None
    student = folders.account_name(status.st_uid)
    if folders.is_staff(status.st_uid, path.parent):
        student = request.on_behalf_of or student
    return Received(student, time, request) if VALID_ID.fullmatch(student) else None


def _open_plainly(path: str, flags: int) -> int:
    return os.open(path, flags | os.O_NOFOLLOW | os.O_NONBLOCK)
