"""Answer the students' requests."""

import logging
import shutil
from collections import Counter
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

import msgspec
from filelock import FileLock

from grader.course.config import Course
from grader.errors import GraderError
from grader.exchange import folders, gate, mailbox, notice_board
from grader.exchange.requests import (
    FETCH,
    FORMAT,
    HELLO,
    PARTNER,
    REGRADE,
    Received,
    Reply,
    receive,
)
from grader.exchange.services import partners, regrades

Handler = Callable[[Course, Received], str]
"""Does what is asked and returns a sentence for the student, or refuses with a GraderError.

After a crash it may get the same request again. The student's notices are posted afterwards.
"""

HANDLERS: dict[str, Handler] = {
    HELLO: lambda course, received: "",
    FETCH: gate.fetch,
    PARTNER: partners.take_request,
    REGRADE: regrades.take_request,
}

MOST_AT_ONCE = 20
"""Of one student, so that nobody can keep the others waiting."""
KEPT_REPLIES = 50
KEPT_MAILBOXES = 3


def has_requests(course: Course) -> bool:
    """Cheap enough to ask several times a second."""
    return any(folders.course_folder(course).glob("requests/[!.]*"))


def answer_requests(course: Course) -> list[Received]:
    """Answer those that are waiting, oldest first, and return them."""
    folder, answered, counts = folders.prepare(course), [], Counter[str]()
    with FileLock(course.private() / "requests.lock", mode=0o660):
        waiting = {path: receive(path) for path in folder.glob("requests/[!.]*")}
        valid = [(received, path) for path, received in waiting.items() if received]
        for received, path in sorted(valid, key=lambda each: each[0].time):
            counts[received.student] += 1
            if counts[received.student] <= MOST_AT_ONCE:
                answered += [received] * _answer(course, folder, received)
                _discard(path)
        for path in (path for path, received in waiting.items() if not received):
            _discard(path)
    return answered


def _answer(course: Course, folder: Path, received: Received) -> bool:
    """False if it was answered before."""
    box = _open_mailbox(course, folder, received)
    path = mailbox.reply_path(box, received.request.id)
    if path.exists():
        return False
    reply = _decide(course, folder, received)
    notice_board.post_notices(course, students=[received.student])
    notice_board.post(path, msgspec.json.encode(reply))
    for old in _all_but_newest(list(path.parent.iterdir()), KEPT_REPLIES):
        old.unlink()
    return True


def _decide(course: Course, folder: Path, received: Received) -> Reply:
    request = received.request
    if request.format > FORMAT or request.kind not in HANDLERS:
        return Reply(False, "The course cannot do that. Ask its staff.")
    if request.assignment and request.assignment not in notice_board.posted_names(folder):
        return Reply(False, "The course has no such assignment.")
    try:
        return Reply(True, HANDLERS[request.kind](course, received))
    except GraderError as refusal:
        return Reply(False, str(refusal))
    except Exception:  # A request that cannot be handled must not block those behind it.
        logging.getLogger(__name__).exception("%s's request failed", received.student)
        return Reply(False, "The course could not handle the request. Tell its staff.")


def _open_mailbox(course: Course, folder: Path, received: Received) -> Path:
    box = mailbox.address(folder, received.student, received.request.key)
    if not box.is_dir():
        earlier = notice_board.mailboxes(folder).get(received.student, [])
        for old in _all_but_newest(earlier, KEPT_MAILBOXES - 1):
            shutil.rmtree(old)
    for part in (box, box / "due", box / "replies"):
        if not part.is_dir():
            part.mkdir()
            part.chmod(folders.modes(course)["due"])
    return box


def _all_but_newest(paths: list[Path], kept: int) -> list[Path]:
    return sorted(paths, key=lambda path: path.stat().st_mtime_ns)[:-kept]


def _discard(path: Path) -> None:
    # A student's own folder may not be ours to empty, but it can be moved out of sight.
    with suppress(OSError):
        if path.is_dir() and not path.is_symlink():
            path.rename(path.with_name(f".{path.lstat().st_ino}"))
        else:
            path.unlink()
