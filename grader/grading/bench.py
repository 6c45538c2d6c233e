"""A warm engine for one assignment, with the settings that its runs share."""

from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import Literal, get_args

from grader.assignment.snapshot import Assignment
from grader.checks.visible_references import FILE as VISIBLE_FILE
from grader.course.config import CONFIG_FILE, Course, Step
from grader.course.nbgrader_settings import EXECUTE
from grader.course.settings import Grader
from grader.engine.host.engine import Engine
from grader.engine.host.parallel import cores
from grader.engine.job import Job, Limits, Setup
from grader.engine.sandbox import confinement, landlock
from grader.engine.transcript import Transcript
from grader.errors import GraderError
from grader.grading.judge import Comparer
from grader.grading.shortcuts.shortened_job import Shortcuts
from grader.notebook.names import code_facts

Sandboxing = Literal["required", "if available", "off"]
CELL_TIMEOUT = 30


@dataclass(frozen=True)
class Bench:
    assignment: Assignment
    engine: Engine
    execute: Callable[[Job], Transcript]
    """Runs a job in the engine, or on a cluster."""
    shortcuts: Shortcuts | None
    """None where every job is to be a plain run from the top."""
    jobs: int
    """How many jobs can run at once."""
    comparer: Comparer
    limits: Limits
    is_confined: bool
    follows_through: bool
    editable: tuple[str, ...]
    """Patterns for the course files of which the student's version counts."""

    @cached_property
    def libraries(self) -> set[str]:
        """The installed libraries that the instructor's cells import."""
        assignment = self.assignment
        sources = (
            text for name in assignment.release for text in assignment.instructors_code(name)
        )
        imported = {name.partition(".")[0] for name in code_facts(sources).imports}
        return imported - set(self.engine.libraries()[1])


@contextmanager
def open_bench(
    course: Course,
    assignment: Assignment,
    jobs: int | None = None,
    sandbox: Sandboxing = "required",
    scheduler: str | None = None,
    *,
    hides_course: bool = True,
) -> Iterator[Bench]:
    """Start the engine. Only a student's check of their own notebook need not hide the course."""
    assignment.files.require_whole()
    limits, setup = limits_of(course), _setup(course, assignment, _landlock(sandbox))
    with ExitStack() as stack:
        threads = jobs or cores()
        engine = Engine(setup if hides_course else replace(setup, private=()), threads)
        stack.callback(engine.close)
        execute: Callable[[Job], Transcript] = engine.run
        if scheduler:
            from grader.engine.host.cluster import Cluster

            cluster = stack.enter_context(Cluster(scheduler, setup, engine.libraries()[0]))
            execute, threads = cluster.run, jobs or cluster.threads
        editable = course.option("exclude_overwriting", {}, "Autograde").get(assignment.name, ())
        # Under another backend, a figure would stay open for later cells to draw on.
        takes_shortcuts = (
            course.settings(Grader).shortcuts and "MPLBACKEND" not in setup.environment
        )
        shortcuts = Shortcuts(assignment) if takes_shortcuts else None
        yield Bench(
            assignment=assignment,
            engine=engine,
            execute=lambda job: execute(shortcuts.shortened(job) if shortcuts else _plain(job)),
            shortcuts=shortcuts,
            jobs=threads,
            comparer=Comparer(engine, limits),
            limits=limits,
            is_confined=bool(setup.landlock),
            follows_through=course.settings(Grader).follow_through,
            editable=tuple(editable),
        )


def _plain(job: Job) -> Job:
    return replace(job, draws=True)


def limits_of(course: Course) -> Limits:
    settings = course.settings(Grader)
    seconds = course.option("timeout", CELL_TIMEOUT, *EXECUTE)
    if seconds is not None and not isinstance(seconds, int | float):
        raise GraderError(f"{CONFIG_FILE} sets the timeout to {seconds!r}.\nGive it in seconds.")
    seconds = max(seconds or 0, 0)  # To nbgrader, None and -1 mean no limit.
    return Limits(
        seconds=seconds or settings.total_seconds,
        total_seconds=max(settings.total_seconds, 10 * seconds),
        memory_mb=settings.memory_mb,
        disk_mb=settings.disk_mb,
        output_mb=settings.output_mb,
        processes=settings.processes,
    )


def _setup(course: Course, assignment: Assignment, landlock_version: int) -> Setup:
    settings = course.settings(Grader)
    cells = [
        (cell, text)
        for name, notebook in assignment.release.items()
        for cell in notebook.cells
        if cell.cell_type == "code" and not cell.is_answer
        for text in dict.fromkeys([assignment.text(name, cell), cell.source])
    ]
    folders = [course.folder(step, assignment.name) for step in get_args(Step)]
    return Setup(
        given=tuple(text for cell, text in cells if not cell.is_test),
        tests=tuple(text for cell, text in cells if cell.is_test),
        answers=assignment.answers.effects(),
        files={name: at for name, at in assignment.files.sources().items() if name != VISIBLE_FILE},
        landlock=landlock_version,
        private=tuple(str(path.resolve()) for path in (course.root, course.exchange, *folders)),
        readable=tuple(str(course.root / Path(path).expanduser()) for path in settings.readable),
        environment=settings.environment,
        has_checks=assignment.has_checks,
    )


def _landlock(sandboxing: Sandboxing) -> int:
    reason = confinement.unavailable()
    if reason and sandboxing == "required":
        raise GraderError(
            f"submissions cannot be confined here: {reason}.\n"
            "Or pass --no-sandbox, which gives them all of your own rights."
        )
    return 0 if reason or sandboxing == "off" else landlock.version()
