"""Grade a class, so that however the run ends each student has the old result or the new one."""

import time
from collections.abc import Callable, Collection, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from datetime import datetime
from math import isclose
from pathlib import Path

import msgspec

from grader.assignment.graded_cells import Key
from grader.assignment.snapshot import released
from grader.course import clock
from grader.course.config import Course
from grader.course.environment import environment_digest
from grader.course.lock import lock
from grader.engine.host.parallel import in_parallel
from grader.engine.host.supervisor import MachineFault
from grader.errors import GraderError
from grader.files import NOTES_FILE, RECORD_FILES, TIMESTAMP_FILE, replace_folder
from grader.gradebook import releases
from grader.gradebook.entries import Entry
from grader.gradebook.memberships import GroupWork
from grader.gradebook.students import enrolled
from grader.grading.autograded_folder.draft_folder import (
    draft_autograded,
    reword_autograded,
    shared_files,
)
from grader.grading.bench import Sandboxing
from grader.grading.doubts.partners_work import Tried, with_rivals
from grader.grading.pipeline import Pipeline, open_pipeline
from grader.grading.shortcuts.job_order import longest_first
from grader.grading.shortcuts.wording import Wording
from grader.grading.solution import Solution
from grader.record.actions import marks
from grader.record.actions.group_changes import with_work
from grader.record.evidence.submitted_work import is_attempt, load_submission, stamp
from grader.record.grades import read_grades
from grader.record.group_entries import read_united
from grader.record.new_results import file_result, nothing_handed_in
from grader.record.proof import Proof, decisions, own_result, prove
from grader.record.result import Result, Status
from grader.record.transactions import editing, pages, read_schedule, transaction

SECONDS_BETWEEN_COMMITS = 1.0
MOST_PER_COMMIT = 100
FEW = 3
"""Among more students than this, some will need an example."""
NOT_ENROLLED = "not on the roster, and c.Autograde.create_student is False"


@dataclass
class Batch:
    graded: list[str] = field(default_factory=list)
    unchanged: list[str] = field(default_factory=list)
    failed: dict[str, str] = field(default_factory=dict)
    """Who was not graded through a fault of the grader or the machine, and why."""
    moved: dict[str, tuple[float, float]] = field(default_factory=dict)
    """Automatic totals that a regrade changed: before and after."""
    solution_fails: list[str] = field(default_factory=list)
    """The test cells that the course's own solution fails, as it always has."""


@dataclass(frozen=True)
class Uncommitted:
    """A new result, and its folder for `autograded/`, neither of them in its place yet."""

    result: Result
    folder: Path | None
    """None if the one in place has been brought up to date."""
    submitted: datetime | None
    stamp: str
    is_same_attempt: bool
    """Whether the scores that it replaces were for the same files."""


def grade_class(
    course: Course,
    name: str,
    *,
    students: Collection[str] = (),
    jobs: int | None = None,
    force: bool = False,
    draws: bool = False,
    sandbox: Sandboxing = "required",
    scheduler: str | None = None,
    progress: Callable[[int, int], None] | None = None,
) -> Batch:
    """`progress` is told how many are done, and of how many. With `draws`, those who are graded
    get all of their outputs at once, and not from `make_outputs`."""
    with lock(course, name):
        run = BatchRun(course, name, sandbox, draws)
        everyone = with_work(course, name)
        if unknown := sorted(set(students) - set(everyone)):
            raise GraderError(
                f"there is no submission of {name} by {', '.join(unknown)}.\n"
                f"It would be in {course.folder('submitted', name, unknown[0])}."
            )
        due = run.due(sorted(students) or everyone, force)
        if not course.option("create_student", True, "Autograde"):
            known = {person.id for person in enrolled(course)}
            run.batch.failed = {each: NOT_ENROLLED for each in due if each not in known}
            due = [each for each in due if each in known]
        if due := run.reword(due):
            with open_pipeline(course, run.assignment, jobs, sandbox, scheduler) as pipeline:
                run.grade(pipeline, due, progress or (lambda done, of: None))
        run.batch.graded.sort()
        return run.batch


def settle_holds(
    course: Course,
    name: str,
    students: Collection[str],
    choice: str,
    sandbox: Sandboxing = "required",
    author: str = "",
) -> list[str]:
    """Settle a hold of `students`, or of all who have this choice. Returns whose it settled."""
    held = {g.student: g.holds for g in read_grades(course, name, students) if g.holds}
    if not (settled := marks.settle(course, released(course, name), held, choice, author)):
        choices = {each for holds in held.values() for hold in holds for each in hold.choices}
        advice = f"The choices are {', '.join(sorted(choices))}." if held else "None is open."
        raise GraderError(f"no hold has the choice {choice!r}.\n{advice}")
    grades = read_grades(course, name, settled)
    if again := [grade.student for grade in grades if grade.status is Status.NOT_GRADED]:
        grade_class(course, name, students=again, sandbox=sandbox)
    return settled


class BatchRun:
    def __init__(self, course: Course, name: str, sandbox: Sandboxing, draws: bool = False) -> None:
        self.draws = draws
        self.course, self.name, self.batch = course, name, Batch()
        self.assignment = released(course, name)
        self.environment = environment_digest(course, name, is_confined=sandbox != "off")
        self.given = self.assignment.files
        self.decided: dict[str, Entry] = {}
        self.disputed: dict[str, tuple[GroupWork, datetime | None]] = {}
        """By sender, the work of groups that handed in several versions, and its deadline."""
        self.proven: set[str] = set()
        self.slow: set[str] = set()
        self.earlier: dict[str, Uncommitted] = {}
        """The results that only a new release has outdated."""
        self.solution_before: dict[Key, float] | None = None
        self.earned_before: dict[str, dict[Key, float]] = {}

    def due(self, students: Sequence[str], force: bool, *, alone: bool = False) -> list[str]:
        """Whose folders are to be graded. It also brings up to date what needs no run, for the
        whole class or else for these students `alone`."""
        with editing(self.course, self.name) as edit:
            schedule = read_schedule(self.course, edit.connection, self.name)
            self.solution_before = releases.solution_scores(edit.connection, self.name)
            # This takes in what was marked through nbgrader too, and updates its penalties.
            for entry in edit.entries(students if alone else None):
                if not entry.submitted and (result := own_result(entry)) and not result.attempt:
                    file_result(entry, nothing_handed_in(self.assignment, entry.student), None)
        due, seen = list[str](), set[str]()
        for page in pages(students):
            with transaction(self.course) as connection:
                entries = read_united(self.course, connection, edit.outline, page)
                senders = [each.sender for each in entries.values() if each.sender not in seen]
                if any(entry.group for entry in entries.values()):
                    entries = read_united(self.course, connection, edit.outline, senders)
            seen.update(senders)
            for student, entry in entries.items():
                if entry.work.versions:
                    deadline = schedule.timing(student, entry.extension).deadline
                    self.disputed[student] = entry.work, deadline
                is_due = self._is_due(entry) or force
                (due if is_due else self.batch.unchanged).append(student)
                if is_due and not force:
                    self._note_earlier(entry)
        return due

    def _is_due(self, entry: Entry) -> bool:
        result = own_result(entry)
        if result and result.status in (Status.TIMED_OUT, Status.CRASHED):
            self.slow.add(entry.student)
        if entry.decisions:
            self.decided[entry.student] = Entry(entry.student, decisions=entry.decisions)
        if prove(self.course, self.assignment, entry, result, True) is not Proof.CURRENT:
            return True
        self.proven.add(entry.student)
        if self.solution_before is None:
            scores = entry.scores.items()
            self.earned_before[entry.student] = {key: row.automatic or 0 for key, row in scores}
        has_folder = self.course.folder("autograded", self.name, entry.student).is_dir()
        return not (result and result.environment == self.environment and has_folder)

    def _note_earlier(self, entry: Entry) -> None:
        course, student, result = self.course, entry.student, own_result(entry)
        if (
            result
            and result.basis
            and result.release != self.assignment.digest
            and (result.student, result.environment) == (student, self.environment)
            and not (result.holds or entry.decisions or student in self.disputed)
            and course.folder("autograded", self.name, student).is_dir()
            and is_attempt(course, self.name, student, result.attempt, entry.stamp)
        ):
            self.earlier[student] = Uncommitted(result, None, entry.submitted, entry.stamp, False)

    def reword(self, students: Sequence[str]) -> list[str]:
        """Give new hints, weights and points to those who need no more. Returns the others.

        Nothing runs, not even the canary: the release has run the solution, and the libraries
        and the settings are those under which the verdicts were given.
        """
        if not self.earlier:
            return list(students)
        wording, digest = Wording(self.assignment), self.assignment.digest
        done = set[str]()
        for page in pages([each for each in students if each in self.earlier]):
            drafts = []
            for draft in (self.earlier[student] for student in page):
                if draft.result.basis == wording.basis:
                    scores = wording.reworded(draft.result.scores)
                    result = replace(draft.result, scores=scores, release=digest)
                    with suppress(OSError, msgspec.DecodeError):  # Grading mends the folder.
                        reword_autograded(self.course, self.assignment, result)
                        drafts.append(replace(draft, result=result))
            self._commit(drafts)
            done.update(draft.result.student for draft in drafts)
        return [student for student in students if student not in done]

    def grade(
        self, pipeline: Pipeline, students: Sequence[str], progress: Callable[[int, int], None]
    ) -> None:
        def attempt(student: str) -> Uncommitted | None:
            try:
                return self._draft(pipeline, student)
            except GraderError:
                raise
            except Exception as error:
                known = isinstance(error, MachineFault | OSError)
                self.batch.failed[student] = (
                    str(error) if known else f"a fault in grader: {error!r}"
                )
                return None

        if len(students) > FEW:
            pipeline.examples.warm_up()
        self.given = shared_files(self.course, self.assignment)
        drafts, committed_at = list[Uncommitted](), time.monotonic()
        progress(0, len(students))
        attempts = in_parallel(
            attempt,
            longest_first(self.course, self.assignment, students, self.slow),
            pipeline.bench.jobs,
            in_order=False,
        )
        for done, draft in enumerate(attempts, 1):
            drafts += [draft] if draft else []
            is_time = time.monotonic() - committed_at > SECONDS_BETWEEN_COMMITS
            if is_time or len(drafts) >= MOST_PER_COMMIT or done == len(students):
                self._commit(drafts)
                drafts, committed_at = [], time.monotonic()
            progress(done, len(students))
        if self.batch.graded:
            self._remember(pipeline.solution)

    def _remember(self, solution: Solution) -> None:
        self.batch.solution_fails = [score.grade_id for score in solution.scored.losses]
        if solution.scores and solution.scores != self.solution_before:
            with editing(self.course, self.name) as edit:
                releases.save_solution_scores(edit.connection, self.name, solution.scores)

    def _draft(self, pipeline: Pipeline, student: str) -> Uncommitted:
        course, assignment = self.course, self.assignment
        seen = stamp(course, self.name, student)
        submission = load_submission(course, self.name, student)
        decided = decisions(self.decided.get(student, Entry(student)), submission.digest)
        earlier = self.earlier[student].result if student in self.earlier else None
        earlier = earlier if earlier and earlier.attempt == submission.digest else None
        graded = pipeline.grade(submission, student, decided, earlier=earlier, draws=self.draws)
        self._require_sound(pipeline.solution, graded.result)
        records = {
            name: submission.files[name] for name in RECORD_FILES if name in submission.files
        }
        records.pop(NOTES_FILE, None)
        timestamp = clock.read_timestamp(records.get(TIMESTAMP_FILE, b""))
        if timestamp is None:
            records.pop(TIMESTAMP_FILE, None)  # The Formgrader would fail on it.
        files = graded.files | records
        folder = draft_autograded(course, assignment, student, graded.notebooks, files, self.given)
        result = replace(graded.result, environment=self.environment)
        if student in self.disputed:
            result = self._among_rivals(pipeline, result, timestamp)
        return Uncommitted(result, folder, timestamp, seen, student in self.proven)

    def _among_rivals(self, pipeline: Pipeline, result: Result, time: datetime | None) -> Result:
        work, deadline = self.disputed[result.student]
        tried = {work.sender: Tried(result.earned, time)}
        for rival in work.rivals:
            other = load_submission(self.course, self.name, rival)
            submitted = clock.read_timestamp(other.files.get(TIMESTAMP_FILE, b""))
            tried[rival] = Tried(pipeline.grade(other, rival).result.earned, submitted)
        return with_rivals(result, work, tried, deadline)

    def _require_sound(self, solution: Solution, result: Result) -> None:
        """The canary. Every result passes here before it is committed."""
        solution.require_as_good_as(self.solution_before)
        # With no record of the solution, unchanged work that now fails with it is the evidence.
        before = self.earned_before.get(result.student, {})
        dropped = (s.key for s in result.scores if (s.earned or 0) < before.get(s.key, 0))
        solution.require_as_good_as({key: before[key] for key in dropped})

    def _commit(self, drafts: Sequence[Uncommitted]) -> None:
        """The transaction goes last: until it is through, the next run grades the student again."""
        if not drafts:
            return
        by_student = {draft.result.student: draft for draft in drafts}
        for student, draft in by_student.items():
            if draft.folder:
                replace_folder(draft.folder, self.course.folder("autograded", self.name, student))
        moved = {}
        with editing(self.course, self.name) as edit:
            for entry in edit.entries(by_student):
                draft, old = by_student[entry.student], Result.decode(entry.result)
                rows = entry.scores.values()
                before = old.earned if old else sum(row.automatic or 0 for row in rows)
                if rows and not isclose(before, draft.result.earned, abs_tol=1e-9):
                    moved[entry.student] = before, draft.result.earned
                file_result(
                    entry, draft.result, draft.submitted, is_same_attempt=draft.is_same_attempt
                )
                entry.stamp = draft.stamp
        self.batch.graded += by_student
        self.batch.moved |= moved
