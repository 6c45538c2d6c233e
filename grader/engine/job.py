"""What the engine is asked to do. All of it is self-contained, so it can travel to a worker."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path

from grader.checks.cases.pools import Pools
from grader.checks.observation import Observation
from grader.engine.transcript import Cause, Function, Place
from grader.notebook.file_cells import FilePart
from grader.notebook.names import CodeFacts

FORK, CHECKPOINT = b"f", b"c"
"""What the warm process can be asked for."""


@dataclass(frozen=True)
class Limits:
    seconds: float
    """For one cell or one check."""
    total_seconds: float
    memory_mb: int
    disk_mb: int
    output_mb: int
    processes: int


@dataclass(frozen=True)
class Setup:
    """What all jobs of an assignment share. Every fork inherits it, so it holds no answer."""

    given: tuple[str, ...]
    """The instructor's code cells other than tests."""
    tests: tuple[str, ...]
    answers: CodeFacts
    """The global names and the imports of the solution, without its code or its strings."""
    files: Mapping[str, bytes | Path]
    """The content of each of the course's files, or where it lies."""
    landlock: int
    """The version of Landlock to use, or 0 for no sandbox."""
    private: tuple[str, ...] = ()
    """Paths that must stay out of reach."""
    readable: tuple[str, ...] = ()
    environment: Mapping[str, str] = field(default_factory=dict)
    has_checks: bool = False


@dataclass(frozen=True)
class CodeCell:
    source: str
    is_test: bool = False
    checks: frozenset[str] | None = None
    """The names of the checks to run, or None for all."""
    capture: tuple[str, ...] = ()
    """Variables to pickle before the cell runs."""
    replace: Mapping[str, bytes] = field(default_factory=dict)
    """Captured variables to put in place before the cell runs."""
    is_answer: bool = False
    is_left_out: bool = False
    """It keeps its number, and its variables are still put in place."""
    draws: bool = False
    """Whether its figures are drawn even where the job's are not."""
    is_setup: bool = False
    """Whether it may run before all other cells, once for all jobs that have it."""
    runnable: frozenset[str] = frozenset()
    """The replaced functions whose own version is known to run, and to be allowed."""
    part: FilePart | None = None
    """What it stands for, if it is not run as a notebook's cell is."""
    is_hidden: bool = False


@dataclass(frozen=True)
class Job:
    """Notebooks to run one after the other in one folder. Their cells are numbered throughout."""

    notebooks: tuple[tuple[CodeCell, ...], ...]
    files: Mapping[str, bytes]
    """Written over the course's files."""
    limits: Limits
    seed: int = 0
    pools: Pools = field(default_factory=Pools)
    """Which generated cases the checks draw."""
    is_reference: bool = False
    """Whether to record rules too, and to run the tests just as they are written."""
    draws: bool = True
    """Whether all outputs are wanted, and so all cells and all figures."""
    runs_every_cell: bool = False
    """Whether cells that no test depends on must run even if their outputs are not wanted."""
    paces: Mapping[str, float] = field(default_factory=dict)
    """How many seconds each cell takes on the solution, by its text, if that is known."""
    strikes: Mapping[Function, int] = field(default_factory=dict)
    """Against the functions that have run out of time in an earlier run of the same notebooks."""
    fail_fast: bool = False
    folder: str = ""
    """An existing folder to run in, for a student's own check. By default there is a new one."""

    @property
    def names_tmp(self) -> bool:
        return any("/tmp" in cell.source for cells in self.notebooks for cell in cells)


@dataclass(frozen=True)
class Task:
    """One notebook of a job, for one fork to run."""

    job: Job
    notebook: int
    skip: Mapping[Place, Cause]
    in_lockstep: bool
    """Whether each step waits until the supervisor has measured what the last one left behind."""
    becomes_checkpoint: bool = False


@dataclass(frozen=True)
class Comparisons:
    """Values and their references, by number, where the rule is the instructor's own code."""

    pairs: Mapping[int, tuple[bytes, Observation]]
