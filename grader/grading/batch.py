"""Grade a class, so that however the run ends each student has the old result or the new one."""

import hashlib
import os
import sys
import time
from collections.abc import Callable, Collection, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from math import isclose
from pathlib import Path

from grader.assignment import file_format
from grader.assignment.snapshot import released
from grader.course.config import Course
from grader.course.settings import Grader
from grader.course.submitted_folder import NOTES_FILE
from grader.engine.host.supervisor import MachineFault
from grader.errors import GraderError
from grader.files import replace_folder
from grader.gradebook import due_dates, schema
from grader.gradebook.outline import read_outline
from grader.grading import plan
from grader.grading.autograded import draft_autograded
from grader.grading.parallel import in_parallel
from grader.grading.pipeline import Examiner, Sandboxing, examine
from grader.record import store
from grader.record.result import Result
from grader.record.score_writer import Filing, record, totals
from grader.repair.repaired_submission import repair
from grader.repair.submission import RECORDS

SECONDS_BETWEEN_COMMITS = 1.0
MOST_PER_COMMIT = 100


@dataclass
class Batch:
    graded: list[str] = field(default_factory=list)
    unchanged: list[str] = field(default_factory=list)
    failed: dict[str, str] = field(default_factory=dict)
    """Who was not graded through a fault of the grader or the machine, and why."""
    moved: dict[str, tuple[float, float]] = field(default_factory=dict)
    """Automatic totals that a regrade changed: before and after."""


@dataclass(frozen=True)
class Draft:
    """All of a student's new result, written but not yet in its place."""

    filing: Filing
    folder: Path
    result_file: Path


def grade_class(
    course: Course,
    name: str,
    *,
    students: Collection[str] = (),
    jobs: int | None = None,
    force: bool = False,
    sandbox: Sandboxing = "required",
    scheduler: str | None = None,
    progress: Callable[[int, int], None] | None = None,
) -> Batch:
    """`progress` is told how many are done, and of how many."""
    with store.lock(course, name):
        run = Run(course, name, sandbox)
        everyone = course.students(name)
        if unknown := sorted(set(students) - set(everyone)):
            raise GraderError(
                f"there is no submission of {name} by {', '.join(unknown)}.\n"
                f"It would be in {course.folder('submitted', name, unknown[0])}."
            )
        due: list[str] = []
        for student in sorted(students) or everyone:
            (due if force or run.is_due(student) else run.batch.unchanged).append(student)
        if due:
            with examine(course, run.assignment, jobs, sandbox, scheduler) as examiner:
                run.grade(examiner, due, progress or (lambda done, of: None))
        with schema.connect(course) as connection:
            due_dates.apply_penalties(course, connection, name)
        run.batch.graded.sort()
        return run.batch


class Run:
    def __init__(self, course: Course, name: str, sandbox: Sandboxing) -> None:
        self.course, self.name, self.batch = course, name, Batch()
        self.assignment = released(course, name)
        self.is_confined = sandbox != "off"
        self.environment = _environment(course, name, sandbox)
        with schema.connect(course) as connection:
            self.outline = read_outline(connection, name)
            self.totals = totals(connection, self.outline)
        (course.private(name) / "results").mkdir(exist_ok=True)

    def is_due(self, student: str) -> bool:
        result = store.load_result(self.course, self.name, student)
        count, total = self.totals.get(student, (0, 0))
        return not (
            result is not None
            and result.environment == self.environment
            and count == len(result.scores)
            and isclose(total, result.earned, abs_tol=1e-9)
            and self.course.folder("autograded", self.name, student).is_dir()
            and store.is_current(self.course, self.assignment, result)
        )

    def grade(
        self, examiner: Examiner, students: Sequence[str], progress: Callable[[int, int], None]
    ) -> None:
        def attempt(student: str) -> Draft | None:
            try:
                return self._draft(examiner, student)
            except GraderError:
                raise
            except Exception as error:
                known = isinstance(error, MachineFault | OSError)
                self.batch.failed[student] = (
                    str(error) if known else f"a fault in grader: {error!r}"
                )
                return None

        drafts, committed_at = list[Draft](), time.monotonic()
        progress(0, len(students))
        attempts = in_parallel(attempt, students, examiner.jobs, in_order=False)
        for done, draft in enumerate(attempts, 1):
            drafts += [draft] if draft else []
            is_time = time.monotonic() - committed_at > SECONDS_BETWEEN_COMMITS
            if is_time or len(drafts) >= MOST_PER_COMMIT or done == len(students):
                self._commit(drafts)
                drafts, committed_at = [], time.monotonic()
            progress(done, len(students))

    def _draft(self, examiner: Examiner, student: str) -> Draft:
        course, assignment = self.course, self.assignment
        submission = store.load_submission(course, self.name, student)
        work = repair(submission, assignment.release)
        graded = examiner.grade(work, student, draws=True)
        if graded.denial and self.is_confined and examiner.hindrance:
            raise GraderError(
                f"the solution of {self.name} itself fails in the sandbox: {examiner.hindrance}\n"
                "Put the data that it needs beside the notebook, or name its folder in "
                "c.Grader.readable.\nIf it must have the network, grade with --no-sandbox."
            )
        records = {name: submission.files[name] for name in RECORDS if name in submission.files}
        flags = records.pop(NOTES_FILE, b"").decode(errors="replace").splitlines()
        stamp = records.get(due_dates.TIMESTAMP_FILE)
        timestamp = None if stamp is None else due_dates.read_timestamp(stamp)
        if stamp is not None and timestamp is None:
            flags.append(f"{due_dates.TIMESTAMP_FILE} is unreadable, so lateness is not known.")
            del records[due_dates.TIMESTAMP_FILE]  # The Formgrader would fail on it.
        result = replace(
            graded.result,
            flags=(*graded.result.flags, *filter(None, flags)),
            inputs=store.inputs(assignment, submission),
            environment=self.environment,
        )
        own = {**plan.own_files(course, assignment, work), **records}
        folder = draft_autograded(course, assignment, student, graded.notebooks, own)
        path = store.result_path(course, self.name, student)
        result_file = path.with_name(f".{student}")
        result_file.write_bytes(file_format.dumps(result))
        return Draft(Filing(result, file_format.load(path, Result), timestamp), folder, result_file)

    def _commit(self, drafts: Sequence[Draft]) -> None:
        """The result file goes last: until it is there, the next run grades the student again."""
        if not drafts:
            return
        with schema.connect(self.course) as connection:
            record(connection, self.outline, [draft.filing for draft in drafts])
        for draft in drafts:
            result, student = draft.filing.result, draft.filing.result.student
            replace_folder(draft.folder, self.course.folder("autograded", self.name, student))
            draft.result_file.replace(store.result_path(self.course, self.name, student))
            self.batch.graded.append(student)
            before = draft.filing.previous.earned if draft.filing.previous else None
            if before is None and student in self.totals:
                before = self.totals[student][1]
            if before is not None and not isclose(before, result.earned, abs_tol=1e-9):
                self.batch.moved[student] = before, result.earned


def _environment(course: Course, name: str, sandbox: Sandboxing) -> str:
    """A digest of the installed libraries, whose folders are named by version, and the settings."""
    installed = set()
    for entry in sys.path:
        with suppress(OSError):
            installed |= {each for each in os.listdir(entry) if each.endswith("-info")}  # noqa: PTH208
    settings = course.settings(Grader).trait_values(config=True)
    del settings["reveal_hidden"]
    kept = course.option("exclude_overwriting", {}, "Autograde").get(name)
    parts = (
        sys.version_info[:3],
        sorted(installed),
        settings,
        plan.limits(course),
        kept,
        sandbox,
    )
    return hashlib.sha256(repr(parts).encode()).hexdigest()
