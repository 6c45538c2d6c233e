"""A student's own attempts, from the copies that submitting leaves in their cache."""

import glob
from dataclasses import dataclass
from datetime import datetime
from functools import lru_cache
from pathlib import Path
from zoneinfo import ZoneInfo

from grader.course.clock import read_timestamp
from grader.course.dates import days_after
from grader.exchange.attempts import read_attempt
from grader.exchange.notices import Notice
from grader.exchange.same_work import counting_attempt, work_digest
from grader.file_tree import Refused
from grader.repair.submission import MAX_TOTAL_BYTES, read_submission
from grader.student.coursework import Coursework


@dataclass(frozen=True)
class Receipt:
    time: datetime
    code: str
    work: str
    """The digest of what was handed in."""
    folder: Path


def read_receipts(coursework: Coursework, student: str = "*") -> list[Receipt]:
    """Oldest first."""
    copies = coursework.cache.glob(f"{student}+{glob.escape(coursework.name)}+*")
    found = (_read(copy, copy.stat().st_mtime_ns, coursework.ignore) for copy in copies)
    return sorted(filter(None, found), key=lambda receipt: receipt.time)


def counting(receipts: list[Receipt], notice: Notice) -> Receipt | None:
    """The attempt that the course will grade."""
    by_time = {receipt.time: receipt for receipt in receipts}
    if not by_time:
        return None
    deadline, closes = notice.due, notice.closes
    if deadline and notice.keeps_on_time:
        deadline = days_after(deadline, notice.slip_days_usable, ZoneInfo(notice.timezone))
    time = counting_attempt(
        [time for time in by_time if not closes or time <= closes] or by_time,
        lambda time: by_time[time].work,
        deadline,
        keeps_on_time=notice.keeps_on_time,
    )
    return by_time[time]


def receipt_line(receipt: Receipt, receipts: list[Receipt], notice: Notice) -> str:
    """A late repeat of work that was on time is not called late."""
    repeats = any(one.work == receipt.work and not notice.is_late(one.time) for one in receipts)
    if repeats and notice.is_late(receipt.time):
        plain = Notice(timezone=notice.timezone).receipt(receipt.time, receipt.code)
        return f"{plain} · on time, being the same work as before"
    return notice.receipt(receipt.time, receipt.code)


@lru_cache(maxsize=1000)
def _read(folder: Path, _changed: int, ignore: tuple[str, ...]) -> Receipt | None:
    time = read_timestamp(folder.name.rpartition("+")[2].encode())
    try:
        code = read_attempt(folder, MAX_TOTAL_BYTES).receipt
        work = work_digest(read_submission(folder, ignore).files)
    except (Refused, OSError):
        code, work = "unknown", folder.name
    return Receipt(time, code, work, folder) if time else None
