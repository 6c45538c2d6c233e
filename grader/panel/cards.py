"""What the panel shows of each assignment."""

import os
from contextlib import suppress
from dataclasses import dataclass, field
from datetime import datetime, timedelta
from pathlib import Path

from grader.course.clock import now
from grader.errors import GraderError
from grader.exchange.notices import Notice, TryResult
from grader.panel.catalogue import Catalogue, Key
from grader.panel.jobs import Job, Jobs
from grader.panel.outcome import templates
from grader.student import editions
from grader.student.check_run import REPORTS, is_foreign, known_report, report_key
from grader.student.coursework import FETCHED, Coursework
from grader.student.question_states import QuestionState, question_states
from grader.student.receipts import Receipt, counting, read_receipts, receipt_line
from grader.student.selection import select, stray_notebooks
from grader.student.self_check import handed_out

EAGER = timedelta(minutes=2)
"""For so long after submitting, the panel looks for a result every second."""
MOST_STAMPED = 2_000


@dataclass(frozen=True)
class Work:
    """What takes a reading of the student's files."""

    questions: list[QuestionState] = field(default_factory=list)
    files: list[str] = field(default_factory=list)
    digest: str = ""
    passed: int = 0
    total: int | None = None
    """None before the first Check."""
    is_checked_as_is: bool = False
    has_rivals: bool = False
    is_outdated: bool = False
    is_incomplete: bool = False
    problems: tuple[str, ...] = ()
    repairs: tuple[str, ...] = ()
    touched: int = 0


@dataclass(frozen=True)
class Card:
    coursework: Coursework
    notice: Notice
    work: Work | None
    """None before fetching."""
    receipts: list[Receipt]
    jobs: list[Job]
    has_feedback: bool

    @property
    def counts(self) -> Receipt | None:
        return counting(self.receipts, self.notice)

    @property
    def is_submitted(self) -> bool:
        return bool(self.counts or self.notice.sender)

    @property
    def is_past(self) -> bool:
        return self.notice.is_late(now())

    @property
    def terms(self) -> list[str]:
        return self.notice.terms(now())

    @property
    def takes_regrades(self) -> bool:
        until = self.notice.regrades_until
        return self.has_feedback and until is not None and now() <= until

    @property
    def result(self) -> TryResult | None:
        """Of the attempt that counts."""
        work = self.counts and self.counts.work
        times = {receipt.time for receipt in self.receipts if receipt.work == work}
        found = (one for one in self.notice.results if one.work == work or one.submitted in times)
        return next(found, None)

    @property
    def awaits_result(self) -> bool:
        return (
            bool(self.counts) and not self.result and len(self.notice.results) < self.notice.tries
        )

    @property
    def is_eager(self) -> bool:
        return bool(self.jobs) or (self.awaits_result and now() - self.receipts[-1].time < EAGER)

    def line(self, receipt: Receipt) -> str:
        return receipt_line(receipt, self.receipts, self.notice)

    def when(self, utc: datetime) -> str:
        return f"{self.notice.local(utc):%a %d %b %H:%M}"


class Cards:
    def __init__(self, catalogue: Catalogue, jobs: Jobs) -> None:
        self.catalogue, self.jobs = catalogue, jobs
        self._known: dict[Key, tuple[object, Work]] = {}

    def view(self) -> dict[str, object]:
        listing = self.catalogue.listing()
        cards = [
            Card(
                coursework,
                coursework.notice,
                self._work(key, coursework) if coursework.folder.is_dir() else None,
                read_receipts(coursework),
                self.jobs.running(key),
                key in listing.feedback,
            )
            for key, coursework in listing.assignments.items()
        ]
        cards.sort(key=lambda card: (card.is_past, card.notice.due or datetime.max))
        html = (
            templates()
            .get_template("panel.html")
            .render(
                cards=cards,
                error=listing.error,
                current=max(
                    cards, key=lambda card: card.work.touched if card.work else -1, default=None
                ),
                names_courses=len({course for course, _ in listing.assignments}) > 1,
            )
        )
        seconds = 1 if any(card.is_eager for card in cards) else 3
        return {"html": html, "has_exchange": listing.has_exchange, "refresh_seconds": seconds}

    def _work(self, key: Key, coursework: Coursework) -> Work:
        """Read again only when a file has changed."""
        release, cache = coursework.release_folder(), coursework.cache
        records = (
            cache / REPORTS / coursework.name / "last",
            cache / FETCHED / coursework.name,
        )
        stamp = _stamp([coursework.folder, *records, *stray_notebooks(coursework)], release)
        if key not in self._known or self._known[key][0] != stamp:
            try:
                self._known[key] = stamp, _read(coursework, release)
            except (GraderError, OSError) as error:
                self._known[key] = stamp, Work(problems=(str(error),), files=_notebooks(coursework))
        return self._known[key][1]


def _read(coursework: Coursework, release: Path | None) -> Work:
    if not release or is_foreign(release):
        return Work(files=_notebooks(coursework))
    selection = select(coursework, handed_out(release, coursework.ignore))
    work, given = selection.work, selection.release
    report = known_report(coursework, report_key(selection)) or known_report(coursework)
    unreadable = work.unreadable.items()
    return Work(
        questions=question_states(selection, report),
        files=list(selection.picked.values()),
        digest=selection.digest,
        passed=report.passed if report else 0,
        total=report.total if report else None,
        is_checked_as_is=bool(report and report.key == report_key(selection)),
        has_rivals=bool(selection.rivals),
        is_outdated=editions.is_outdated(coursework, selection),
        is_incomplete=bool(given.release.keys() - work.handed_in.keys())
        or not all((coursework.folder / path).exists() for path in given.files),
        problems=tuple(
            f"{work.paths.get(name, name)} cannot be read. {why}" for name, why in unreadable
        ),
        repairs=work.repairs,
        touched=max(
            (path.stat().st_mtime_ns for path in coursework.folder.glob("*.ipynb")), default=0
        ),
    )


def _notebooks(coursework: Coursework) -> list[str]:
    return sorted(path.name for path in coursework.folder.glob("*.ipynb"))


def _stamp(paths: list[Path], release: Path | None) -> list[object]:
    """Changes when one of these files does, or a file in one of these folders."""
    pending, seen = [*paths, *filter(None, [release])], list[object]()
    for path in pending:
        with suppress(OSError):
            status = path.stat()
            seen.append((path, status.st_ino, status.st_size, status.st_ctime_ns))
            if path.is_dir() and len(pending) < MOST_STAMPED:
                pending += [path / name for name in sorted(os.listdir(path)) if name[0] != "."]  # noqa: PTH208
    return seen
