"""Grade one submission: repair, run, judge, follow through, score, and look for doubts."""

from collections.abc import Callable, Iterable, Iterator, Mapping
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import closing, contextmanager
from dataclasses import dataclass, replace

from grader.assignment.answers import own_code
from grader.assignment.graded_cells import Key
from grader.assignment.snapshot import Assignment
from grader.course.config import Course
from grader.engine.host.parallel import Item, Outcome, in_parallel
from grader.grading.bench import Bench, Sandboxing, open_bench
from grader.grading.doubts import rival_files
from grader.grading.doubts.flags import collection_flags, flags, status
from grader.grading.doubts.missing_library import library_holds, require_libraries
from grader.grading.examples import Examples
from grader.grading.notebook_run import USUAL, Options, run_work
from grader.grading.regrade import Regrader
from grader.grading.score import Scored, score_run
from grader.grading.solution import Solution, run_solution
from grader.grading.staff_notebook import staff_notebooks
from grader.notebook.document import Notebook
from grader.record.result import CellScore, Decisions, Result
from grader.repair.repaired_submission import RepairedSubmission, repair
from grader.repair.submission import Submission

UNDECIDED: Decisions = {}


@dataclass(frozen=True)
class Graded:
    result: Result
    notebooks: dict[str, Notebook]
    """With all tests and this run's outputs. For staff only."""
    files: dict[str, bytes]
    """The student's other files that counted."""


@dataclass(frozen=True)
class Pipeline:
    """Grades any number of submissions to one assignment, from any thread."""

    bench: Bench
    pending_solution: Future[Solution]
    examples: Examples
    regrader: Regrader | None
    """None where no verdict is ever kept from one release to the next."""

    @property
    def solution(self) -> Solution:
        """Waits for the solution's run, which starts beside the first submissions."""
        return self.pending_solution.result()

    def grade(
        self,
        submission: Submission,
        student: str,
        decisions: Decisions = UNDECIDED,
        *,
        earlier: Result | None = None,
        draws: bool = False,
    ) -> Graded:
        """`earlier` is a result of the same files, libraries and settings, under another release.
        With `draws`, the notebooks get all of their outputs."""
        bench = self.bench

        def attempt(decided: Decisions) -> Scored:
            work = repair(
                submission, bench.assignment.release, rival_files.chosen_notebooks(decided)
            )
            keeps_edits = rival_files.keeps_edits(decided, work, bench)
            return self.score(work, Options(keeps_edits=keeps_edits))

        work = repair(submission, bench.assignment.release, rival_files.chosen_notebooks(decisions))
        options = Options(draws=draws, keeps_edits=rival_files.keeps_edits(decisions, work, bench))
        regrader = None if rival_files.has_rivals(work, bench) else self.regrader
        ties = regrader.ties(work) if regrader else {}
        known = {}
        if regrader and earlier and earlier.basis and not draws:
            known = regrader.standing(earlier, ties, self.solution.reference)
        scored = self._score_rest(work, options, known, regrader.grounds(ties) if regrader else {})
        run = scored.run
        if bench.is_confined:
            self.solution.require_sandbox_to_allow(run)
        unreadable = (
            f"{name}.ipynb could not be read. {why}" for name, why in work.unreadable.items()
        )
        result = Result(
            student=student,
            status=status(run, self.solution),
            scores=scored.scores,
            repairs=(*work.repairs, *unreadable),
            flags=(*flags(run, self.solution), *collection_flags(submission)),
            holds=(
                *rival_files.notebook_holds(scored, decisions, attempt),
                *rival_files.course_file_holds(scored, decisions, attempt, bench),
                *library_holds(scored, bench.libraries),
            ),
            unreadable=tuple(work.unreadable),
            release=bench.assignment.digest,
            attempt=submission.digest,
            code="\n\n".join(own_code(work, bench.assignment)),
        )
        lacks_module = any(failure.kind == "ModuleNotFoundError" for _, failure in run.failures())
        if regrader and not (lacks_module or self.solution.reference.faults):
            result = replace(result, basis=regrader.wording.basis)
        return Graded(result, staff_notebooks(scored), run.files)

    def _score_rest(
        self,
        work: RepairedSubmission,
        options: Options,
        known: Mapping[Key, CellScore],
        grounds: Mapping[Key, str],
    ) -> Scored:
        """All scores, with their examples and their grounds. Those that are `known` get no run."""
        cells = self.bench.assignment.graded_cells
        if known:
            due = {cell.grade_id for cell in cells if cell.key not in known}
            options = replace(options, only=due)
            known = {key: score for key, score in known.items() if score.grade_id not in due}
        scored = self.examples.add_to(self.score(work, options, known), self.solution.reference)
        scores = {**known, **{score.key: score for score in scored.scores}}
        found = (replace(scores[cell.key], grounds=grounds.get(cell.key, "")) for cell in cells)
        return replace(scored, scores=tuple(found))

    def score(
        self,
        work: RepairedSubmission,
        options: Options = USUAL,
        known: Mapping[Key, CellScore] = {},
    ) -> Scored:
        """The scores alone, for work that needs no repair."""
        cells = (cell for notebook in work.notebooks.values() for cell in notebook.cells)
        if any(cell.cell_type == "code" and "while" in cell.source for cell in cells):
            options = replace(options, paces=self.solution.paces)
        run = run_work(work, self.bench, options)
        follows = options.follow_through and self.bench.follows_through
        return score_run(run, self.solution.reference, self.bench, follows, known)

    def map(self, function: Callable[[Item], Outcome], items: Iterable[Item]) -> Iterator[Outcome]:
        """Like the built-in, with as many calls at once as the bench can run."""
        return in_parallel(function, items, self.bench.jobs, in_order=True)


@contextmanager
def open_pipeline(
    course: Course,
    assignment: Assignment,
    jobs: int | None = None,
    sandbox: Sandboxing = "required",
    scheduler: str | None = None,
) -> Iterator[Pipeline]:
    # The bench closes first, which ends a run of the solution that nobody is waiting for.
    with (
        ThreadPoolExecutor(1) as background,
        open_bench(course, assignment, jobs, sandbox, scheduler) as bench,
        closing(
            Examples(bench, lambda: open_bench(course, assignment.public, jobs, sandbox, scheduler))
        ) as examples,
    ):
        solution = background.submit(_solution, bench)
        regrader = Regrader(bench.shortcuts) if bench.shortcuts and assignment.has_checks else None
        yield Pipeline(bench, solution, examples, regrader)


def _solution(bench: Bench) -> Solution:
    solution = run_solution(bench)
    require_libraries(solution.scored, bench)
    return solution
