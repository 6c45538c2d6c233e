"""Run the visible checks in a process of their own, and remember what they found.

The student's server stays responsive, and a check can be stopped at any moment.
"""

import hashlib
import pickle
import re
import subprocess
import sys
import tempfile
import time
from contextlib import suppress
from pathlib import Path
from threading import Event

import msgspec

from grader.assignment.snapshot import read_course_notebook
from grader.errors import GraderError
from grader.files import write_whole
from grader.record.result import CellScore
from grader.student.coursework import Coursework
from grader.student.selection import Selection

FORMAT = 1
REPORTS = ".checks"
KEPT = 20


class Report(msgspec.Struct, frozen=True):
    key: str
    scores: tuple[CellScore, ...]
    format: int = FORMAT

    @property
    def passed(self) -> int:
        return sum(verdict.passed for score in self.scores for verdict in score.verdicts)

    @property
    def total(self) -> int:
        return sum(len(score.verdicts) for score in self.scores)


def report_key(selection: Selection) -> str:
    return hashlib.sha256(f"{selection.digest}{selection.release.digest}".encode()).hexdigest()[:32]


def known_report(coursework: Coursework, key: str = "last") -> Report | None:
    """Of the work with this key, or by default of the last Check of the student's folder."""
    with suppress(OSError, msgspec.DecodeError):
        data = (coursework.cache / REPORTS / coursework.name / key).read_bytes()
        report = msgspec.msgpack.decode(data, type=Report)
        return report if report.format == FORMAT and key in ("last", report.key) else None
    return None


def remember(coursework: Coursework, report: Report, key: str = "last") -> None:
    with suppress(OSError):  # A full home folder must not hide the verdicts, or stop a submission.
        folder = coursework.private(REPORTS)
        write_whole(folder / key, msgspec.msgpack.encode(report))
        for old in sorted(folder.iterdir(), key=lambda path: path.stat().st_mtime_ns)[:-KEPT]:
            old.unlink()


def run_checks(
    coursework: Coursework, selection: Selection, stop: Event, until: float = float("inf")
) -> Report | None:
    """None if `stop` was set first, or the monotonic clock passed `until`."""
    order = coursework.home, coursework.notice.settings, selection.work, selection.release
    with tempfile.TemporaryDirectory(prefix="grader-check-") as name:
        scratch = Path(name)
        (scratch / "order").write_bytes(pickle.dumps(order))
        ended = _run([__name__, scratch], stop, until)
        if not ended:
            return None
        if ended[0]:
            raise GraderError(f"The checks could not be run.\n{ended[1].strip()[-500:]}")
        scores = msgspec.msgpack.decode(
            (scratch / "scores").read_bytes(), type=tuple[CellScore, ...]
        )
    report = Report(report_key(selection), scores)
    remember(coursework, report, report.key)
    return report


def is_foreign(folder: Path | None) -> bool:
    """Whether a release is in another language, as those of the hub's other courses may be."""
    notebooks = folder.glob("*.ipynb") if folder else ()
    return any(read_course_notebook(path).language != "python" for path in notebooks)


def run_validate(coursework: Coursework, stop: Event) -> str:
    """What `nbgrader validate` says of the folder's notebooks. Empty if it was stopped."""
    ended = _run(
        [
            "nbgrader",
            "validate",
            "--ValidateApp.log_level=ERROR",
            *sorted(coursework.folder.glob("*.ipynb")),
        ],
        stop,
    )
    return re.sub(r"\x1b\[[0-9;]*m", "", ended[1])[-20_000:] if ended else ""


def _run(
    arguments: list[str | Path], stop: Event, until: float = float("inf")
) -> tuple[int, str] | None:
    """Run a module. Returns its exit status and output, or None if it was ended."""
    with tempfile.TemporaryFile() as output:
        command = [sys.executable, "-P", "-m", *arguments]
        process = subprocess.Popen(command, stdin=subprocess.DEVNULL, stdout=output, stderr=output)
        try:
            while process.poll() is None:
                if stop.wait(0.05) or time.monotonic() > until:
                    return None
        finally:
            process.kill()
            process.wait()
        output.seek(0)
        return process.returncode, output.read().decode(errors="replace")


def _serve(scratch: Path) -> None:
    from traitlets.config import Config

    from grader.course.config import Course
    from grader.student.self_check import check_work

    home, settings, work, release = pickle.loads((scratch / "order").read_bytes())
    course = Course.load(home, must_exist=False)
    course.config.merge(Config(settings))
    scores = check_work(course, work, release, scratch / "work")
    (scratch / "scores").write_bytes(msgspec.msgpack.encode(scores))


if __name__ == "__main__":
    try:
        _serve(Path(sys.argv[1]))
    except GraderError as error:
        sys.exit(str(error))
