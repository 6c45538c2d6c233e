"""Run a repaired submission once."""

from collections.abc import Collection, Iterator, Mapping
from dataclasses import dataclass, field, replace

from grader.assignment.graded_cells import GradedCell, Key
from grader.checks.cases.pools import Pools
from grader.engine.job import Job
from grader.engine.transcript import CellEvent, Checked, Failure, Raised, Transcript
from grader.grading.bench import Bench
from grader.grading.judge import Judge
from grader.grading.plan import Located, Plan, job_files, own_files
from grader.notebook.file_cells import answer_files
from grader.repair.repaired_submission import RepairedSubmission


@dataclass(frozen=True)
class Options:
    """How one run differs from the usual."""

    seed: int = 0
    pools: Pools | None = None
    """The generated cases to draw, if not the assignment's own."""
    only: Collection[str] | None = None
    """The grade ids of the test cells to run and score, if not all."""
    timeout: float | None = None
    fail_fast: bool = False
    draws: bool = False
    """Whether all outputs are wanted, and so all cells and all figures."""
    runs_every_cell: bool = False
    paces: Mapping[str, float] = field(default_factory=dict)
    """How many seconds each cell takes on the solution, by its text."""
    follow_through: bool = True
    """False turns it off even where the course has it on."""
    keeps_edits: bool = False
    """Whether the student's versions of course files count."""
    is_reference: bool = False
    """Whether the checks also record how their values are to be compared."""
    capture: Mapping[Key, Collection[str]] = field(default_factory=dict)
    """The variables to keep, as they are before each test cell."""
    folder: str = ""
    """An existing folder to run in, in place of a new one."""


USUAL = Options()


@dataclass(frozen=True)
class Run:
    plan: Plan
    job: Job
    transcript: Transcript
    graded_cells: tuple[GradedCell, ...]
    """Those that the run is to score."""
    files: dict[str, bytes]
    """The student's files that count."""
    left_out: tuple[str, ...]
    """Those of them that would have replaced a library."""
    is_public: bool = False
    """Whether its process held no secret, so that its verdicts may have examples."""

    @property
    def judge(self) -> Judge:
        return Judge(self.plan, self.transcript, self.job, self.is_public)

    def events(self, key: Key) -> list[CellEvent]:
        return self.transcript.cells[self.plan.numbers[key]] if key in self.plan.numbers else []

    def failures(self) -> Iterator[tuple[Located, Failure]]:
        """Every failure of a cell or a check, from the top of the notebook down."""
        for number, located in self.plan.cells.items():
            for event in self.transcript.cells.get(number, ()):
                if isinstance(event, Raised | Checked) and event.failure:
                    yield located, event.failure


def run_work(work: RepairedSubmission, bench: Bench, options: Options = USUAL) -> Run:
    assignment, only = bench.assignment, options.only
    cells = tuple(cell for cell in assignment.graded_cells if only is None or cell.grade_id in only)
    own = own_files(assignment, work, ["*"] if options.keeps_edits else bench.editable)
    own |= answer_files(work.notebooks.values())
    files, left_out = job_files(assignment, work, own, bench.libraries)
    plan = Plan(assignment, work)
    wanted = None if only is None else dict.fromkeys(cell.key for cell in cells)
    job = Job(
        notebooks=plan.notebooks(wanted, options.capture),
        files={} if options.folder else files,
        limits=replace(bench.limits, seconds=options.timeout or bench.limits.seconds),
        seed=options.seed,
        pools=options.pools or assignment.pools,
        is_reference=options.is_reference,
        draws=options.draws,
        paces=options.paces,
        runs_every_cell=options.runs_every_cell,
        fail_fast=options.fail_fast,
        folder=options.folder,
    )
    transcript = bench.execute(job)
    job = replace(job, strikes=transcript.strikes)  # For follow-through and the examples.
    return Run(plan, job, transcript, cells, own, tuple(left_out))
