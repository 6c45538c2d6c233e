"""Grade pieces of work on one assignment: plan, run, judge."""

from collections.abc import Callable, Collection, Iterable, Iterator, Mapping
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Literal

from grader.assignment.answers import answers_given, own_code
from grader.assignment.graded_cells import Key
from grader.assignment.snapshot import Assignment
from grader.checks.verdict import Verdict
from grader.course.config import Course
from grader.course.settings import Grader
from grader.engine.host.engine import Engine
from grader.engine.job import Job
from grader.engine.sandbox import confinement, landlock
from grader.engine.transcript import Transcript
from grader.errors import GraderError
from grader.grading import follow_through as following
from grader.grading import plan as planning
from grader.grading import score
from grader.grading.judge import Comparer, Judge
from grader.grading.parallel import Item, Outcome, cores, in_parallel
from grader.grading.plan import Plan
from grader.grading.reference import Reference, names_by_question, read_reference, to_capture
from grader.grading.staff_notebook import annotated
from grader.notebook.document import Notebook
from grader.notebook.names import code_facts
from grader.record.result import Result
from grader.repair.repaired_submission import RepairedSubmission

Sandboxing = Literal["required", "if available", "off"]


@dataclass(frozen=True)
class Graded:
    result: Result
    notebooks: dict[str, Notebook]
    """With all tests and this run's outputs. For staff only."""
    denial: str
    """An error of the run that may be the sandbox's doing."""


class Examiner:
    def __init__(self, course: Course, assignment: Assignment, engine: Engine, jobs: int) -> None:
        self.course, self.assignment, self.engine = course, assignment, engine
        self.run: Callable[[Job], Transcript] = engine.run
        self.jobs = jobs
        self.limits = planning.limits(course)
        self.follows_through = course.settings(Grader).follow_through
        self.comparer = Comparer(engine, self.limits)
        self.names = names_by_question(assignment) if assignment.has_checks else {}
        self.pending_reference: Future[Reference] = Future()

    @property
    def reference(self) -> Reference:
        return self.pending_reference.result()

    def make_reference(self) -> Reference:
        assignment = self.assignment
        self._require_libraries()
        if not assignment.has_checks:
            return Reference()
        plan = Plan(assignment, assignment.answered({}))
        notebooks = plan.notebooks(capture=to_capture(assignment, self.names))
        job = Job(notebooks, {}, self.limits, is_reference=True, draws=False)
        return read_reference(assignment, plan, self.run(job))

    def _require_libraries(self) -> None:
        """A library that this machine lacks must not become a class's zeros."""
        notebooks = self.assignment.release.values()
        text = "\n".join(cell.source for notebook in notebooks for cell in notebook.cells)
        _, missing = self.engine.libraries()
        # A module that the notebook names as a file is one for the student to write.
        missing = [name for name in missing if f"{name}.py" not in text and "sys.path" not in text]
        if missing:
            raise GraderError(
                f"{self.assignment.name} imports {', '.join(missing)}, which is not installed.\n"
                "Install it beside grader, and run the command again."
            )

    @cached_property
    def hindrance(self) -> str:
        """What the sandbox denies the solution itself, where that costs points."""
        if not self.assignment.solution:
            return ""
        graded = self.grade(self.assignment.answered({}), follow_through=False)
        return graded.denial if graded.result.earned < graded.result.automatic_points else ""

    @cached_property
    def libraries(self) -> set[str]:
        sources = (s for n in self.assignment.release for s in self.assignment.instructors_code(n))
        imported = {name.partition(".")[0] for name in code_facts(sources).imports}
        return imported - set(self.engine.libraries()[1])

    def grade(
        self,
        work: RepairedSubmission,
        student: str = "",
        *,
        seed: int = 0,
        follow_through: bool | None = None,
        only: Collection[str] | None = None,
        timeout: float | None = None,
        fail_fast: bool = False,
        draws: bool = False,
    ) -> Graded:
        """With `only`, the result has just those test cells. `draws` renders rich outputs."""
        assignment = self.assignment
        asked = [each for each in assignment.questions if only is None or each.grade_id in only]
        plan = Plan(assignment, work)
        own = planning.own_files(self.course, assignment, work)
        files, posing = planning.job_files(assignment, work, own, self.libraries)
        limits = replace(self.limits, seconds=timeout or self.limits.seconds)
        wanted = None if only is None else dict.fromkeys(each.key for each in asked)
        job = Job(plan.notebooks(wanted), files, limits, seed, draws=draws, fail_fast=fail_fast)
        judge = Judge(plan, self.run(job), limits)
        reference = self.reference
        written = answers_given(work, assignment)
        present = [each for each in asked if each.key in written]
        expected = {
            each: reference.checks[each.key]
            for each in present
            if each.key in reference.checks and each.key not in reference.faults
        }
        verdicts = judge.checks(expected, self.comparer)
        if self.follows_through if follow_through is None else follow_through:
            blank = {key for key, answer in written.items() if answer.is_blank}
            self._follow_through(plan, job, verdicts, blank)
        scores = tuple(
            score.score(each, work, written.get(each.key), verdicts.get(each.key), judge, reference)
            for each in asked
        )
        flags = [f"{name!r} would have replaced a library, and was left out." for name in posing]
        result = Result(
            student=student,
            status=score.status(work, judge.transcript),
            scores=scores,
            repairs=(*work.repairs, *score.unreadable(work)),
            unreadable=tuple(work.unreadable),
            flags=(*work.flags, *flags, *score.flags(judge, reference)),
            code="\n\n".join(own_code(work, assignment)),
        )
        return Graded(result, annotated(work, judge, scores), score.denial(judge.transcript))

    def _follow_through(
        self, plan: Plan, job: Job, verdicts: Mapping[Key, list[Verdict]], blank: Collection[Key]
    ) -> None:
        questions = self.assignment.questions
        for retry in following.retries(questions, self.names, self.reference, verdicts, blank):
            only = {q.key: frozenset(c.name for c in checks) for q, checks in retry.checks.items()}
            notebooks = plan.notebooks(only, replace=retry.variables)
            transcript = self.run(replace(job, notebooks=notebooks, draws=False, fail_fast=False))
            judge = Judge(plan, transcript, job.limits)
            for key, again in judge.checks(retry.checks, self.comparer).items():
                second = {verdict.name: verdict for verdict in again}
                verdicts[key][:] = [
                    following.merged(v, second[v.name], retry.names) if v.name in second else v
                    for v in verdicts[key]
                ]

    def map(self, function: Callable[[Item], Outcome], items: Iterable[Item]) -> Iterator[Outcome]:
        return in_parallel(function, items, self.jobs, in_order=True)


def landlock_for(sandboxing: Sandboxing) -> int:
    reason = confinement.unavailable()
    if reason and sandboxing == "required":
        raise GraderError(
            f"submissions cannot be confined here: {reason}.\n"
            "Grade on a newer Linux, or pass --no-sandbox to give them all of your own rights."
        )
    return 0 if reason or sandboxing == "off" else landlock.version()


@contextmanager
def examine(
    course: Course,
    assignment: Assignment,
    jobs: int | None = None,
    sandbox: Sandboxing = "required",
    scheduler: str | None = None,
) -> Iterator[Examiner]:
    setup = planning.setup(course, assignment, landlock_for(sandbox))
    with ExitStack() as stack:
        background = stack.enter_context(ThreadPoolExecutor(1))
        engine = Engine(setup, jobs or cores())
        stack.callback(engine.close)
        examiner = Examiner(course, assignment, engine, jobs or cores())
        if scheduler:
            from grader.engine.host.cluster import Cluster

            cluster = stack.enter_context(Cluster(scheduler, setup, engine.libraries()[0]))
            examiner.run, examiner.jobs = cluster.run, jobs or cluster.threads
        examiner.pending_reference = background.submit(examiner.make_reference)
        yield examiner
