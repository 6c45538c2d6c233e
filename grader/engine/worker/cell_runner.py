"""Run one notebook's cells in the fork and report what happens."""

import ast
import asyncio
import inspect
import numbers
import os
import pickle
import random
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager, nullcontext, suppress
from time import process_time
from types import CodeType
from typing import Any

import cloudpickle
from IPython.core.error import StdinNotImplementedError
from IPython.core.interactiveshell import ExecutionInfo, ExecutionResult

from grader.checks.observation import Case, Observation
from grader.checks.runner import Check, run_check, take_over
from grader.engine import transcript as events
from grader.engine.job import CodeCell, Task
from grader.engine.transcript import Failure, Place
from grader.engine.worker.channel import sendable
from grader.engine.worker.compiler import Program, compile_cell
from grader.engine.worker.failure_reports import FailureReports
from grader.engine.worker.failures import describe
from grader.engine.worker.stand_ins import noting_containers, stand_in
from grader.engine.worker.timeouts import Interrupter
from grader.engine.worker.warm_state import WarmState
from grader.engine.worker.workdir import CourseFiles

# What fails only here, and not on the student's own machine. The rest of such a cell still runs.
CIRCUMSTANCES = (StdinNotImplementedError, ModuleNotFoundError, OSError)


class CellRunner:
    def __init__(self, warm: WarmState, task: Task, files: CourseFiles) -> None:
        self.warm, self.task, self.files, self.job = warm, task, files, task.job
        self.shell, self.guard, self.channel = warm.shell, warm.guard, warm.channel
        self.students_cells: dict[str, int] = {}
        self.interrupter = Interrupter(self.job.limits.seconds, self.channel, self.students_cells)
        self.cell = CodeCell("")
        self.namespace: dict[str, Any] = self.shell.user_ns
        self.place: Place = (0, 0, 0)
        self.checks_seen = 0
        self.flags: set[str] = set()
        self.replaced_functions: dict[str, Any] = {}
        self.samples: dict[str, list[object]] = {}
        self.loop: asyncio.AbstractEventLoop | None = None
        self.has_failed = False
        self.stderr = sys.stderr
        self.guard.flag = self._flag
        self.shell.on_error = lambda error: self._report(self._describe(error))
        if warm.setup.has_checks:
            take_over(self._run_check)

    def run(self) -> None:
        if self.task.notebook and not self.warm.may_write:
            self.files.notice_earlier_changes()
        random.seed(self.job.seed)
        if numpy_random := sys.modules.get("numpy.random"):
            numpy_random.seed(self.job.seed)
        if torch_random := getattr(sys.modules.get("torch"), "default_generator", None):
            torch_random.manual_seed(self.job.seed)
        self._run_cells(lambda cell: True)

    def resume(self, task: Task) -> None:
        """In the fork of a checkpoint, go on with a job whose set-up has been run."""
        self.task, self.job = task, task.job
        self._run_cells(lambda cell: not cell.is_setup)

    def _run_cells(self, is_due: Callable[[CodeCell], bool]) -> None:
        first = 1 + sum(map(len, self.job.notebooks[: self.task.notebook]))
        for number, cell in enumerate(self.job.notebooks[self.task.notebook], first):
            if not is_due(cell) or (cell.is_left_out and not cell.replace):
                continue
            self.cell, self.shell.draws = cell, cell.draws or self.job.draws
            self.interrupter.begin_cell(self.job, cell)
            self.channel.begin_cell(number)
            self._begin((number, 0, 0), resets_clock=True)
            if cause := self.task.skip.get(self.place):
                self._report(Failure(cause))
            else:
                self._replace_variables()
                if not cell.is_left_out:
                    with self._capturing(number):
                        self._run_cell(number)
            if self.has_failed and self.job.fail_fast:
                return
        self.guard.inspect_shell()

    def _run_cell(self, number: int) -> None:
        shell, source, started = self.shell, self.cell.source, process_time()
        self.checks_seen, self.guard.is_tripped = 0, False
        shell.history_manager.store_inputs(shell.execution_count, source)  # type: ignore[union-attr]
        shell.execution_count += 1
        info = ExecutionInfo(source, True, False, True, None)
        shell.events.trigger("pre_execute")
        shell.events.trigger("pre_run_cell", info)
        if self.cell.is_test:
            self._protect_course()
        try:
            program = self._program(number)
        except Exception as error:
            self._report(self._describe(error))
            return
        # A test that names one of the course's files means that file, wherever the student went.
        reads = self.cell.is_test and any(name in source for name in self.files.seen)
        goes_home = reads and not (self.warm.course.moves or self.warm.setup.answers.moves)
        reports = FailureReports(program.filename, self.students_cells, self.files.seen)
        self.channel.on_write = reports.on_write if self.cell.is_test else None
        with self.files.as_current_folder() if goes_home else nullcontext():
            value = self._run_statements(number, program)
        self.channel.on_write = None
        score = None
        # pytest's exit code is a number, but no score.
        if self.cell.is_test and program.shown and not reports.on_result(value):
            score = self._score(value, program.shown)
        self._begin((number, len(program.statements) + 1, 0), resets_clock=True)
        if self.place not in self.task.skip:  # Figures are drawn here, which can fail too.
            shell.events.trigger("post_execute")
            shell.events.trigger("post_run_cell", ExecutionResult(info))
        self.channel.flush()
        found = tuple(map(sendable, reports.found))
        self.channel.send(events.Finished(number, score, found, process_time() - started))

    def _program(self, number: int) -> Program:
        source, warm = self.cell.source, self.warm
        prepared = (warm.tests if self.cell.is_test else warm.given).get(source)
        if prepared and not (self.cell.is_test and self.job.is_reference):
            return prepared
        program = compile_cell(self.shell, source)
        if not self.cell.is_test:
            self.students_cells[program.filename] = number
        return program

    def _run_statements(self, number: int, program: Program, goes_on: bool = False) -> object:
        """Returns the value of the last statement, or None if the cell did not get that far."""
        is_trusted = program.filename not in self.students_cells
        awaits, value = program.awaits, None
        for index, statement in enumerate(program.statements, 1):
            self._begin((number, index, 0), resets_clock=self.interrupter.has_fired)
            if cause := self.task.skip.get(self.place):
                failure: Failure | None = Failure(cause)
                goes_on = True
            else:
                value, error = self._attempt(statement.code, awaits)
                failure = self._outcome(error)
                is_circumstance = statement.is_magic or isinstance(error, CIRCUMSTANCES)
                goes_on |= self.interrupter.has_fired or (error is not None and is_circumstance)
            if is_trusted and not failure:
                self.guard.pin(statement.binds)
            self._after_statement()
            if failure:
                self._report(failure)
                if self.cell.is_test or not goes_on:
                    return None
        return value

    def _attempt(self, code: CodeType, awaits: bool) -> tuple[Any, BaseException | None]:
        async def in_loop() -> Any:
            value = eval(code, self.namespace)
            return await value if code.co_flags & inspect.CO_COROUTINE else value

        try:
            self.interrupter.is_armed = True
            if awaits:
                self.loop = self.loop or asyncio.new_event_loop()
                value = self.loop.run_until_complete(in_loop())
            else:
                value = eval(code, self.namespace)
            self.shell.displayhook(value)
            self.interrupter.is_armed = False
        except BaseException as error:
            self.interrupter.is_armed = False
            return None, error
        return value, None

    def _after_statement(self) -> None:
        if os.getpid() != self.channel.pid:  # Student code has forked, and this is the copy.
            os._exit(0)
        self.guard.kept.clear()
        self.shell.user_ns.update(self.replaced_functions)
        for name in self.warm.own_modules.intersection(self.warm.imported):
            if f"{name}.py" in self.files.seen:
                self.guard.watch(name)

    def _run_check(self, check: Check) -> None:
        if not self.cell.is_test or self.place[2]:
            return
        outer, self.checks_seen = self.place, self.checks_seen + 1
        is_wanted = self.cell.checks is None or check.name in self.cell.checks
        if not is_wanted or (self.has_failed and self.job.fail_fast):
            return
        self._begin((outer[0], outer[1], self.checks_seen), resets_clock=True)
        observations: tuple[Observation, ...] = ()
        cases: tuple[Case, ...] = ()
        forbidden = ""
        if cause := self.task.skip.get(self.place):
            failure: Failure | None = Failure(cause)
        else:
            self.files.restore()
            with self.files.as_current_folder():
                done = run_check(
                    check, rules=self.job.is_reference, seed=self.job.seed, pools=self.job.pools
                )
            self.interrupter.is_armed = False
            observations, cases = done.observations, done.cases
            forbidden, failure = done.forbidden, self._outcome(done.error)
        self.has_failed |= failure is not None
        # Working out the identity parses the cell, and only visible references are found by it.
        identity = check.identity if self.job.is_reference or self.job.folder else ""
        declared = (check.name, identity, check.weight, check.hint, check.uses, check.forbid)
        self.channel.send(
            events.Checked(outer[0], *declared, observations, forbidden, failure, cases)
        )
        self._begin(outer, resets_clock=True)
        self.interrupter.is_armed = True

    def _begin(self, place: Place, *, resets_clock: bool) -> None:
        self.place = place
        if resets_clock:
            self.interrupter.reset()
            for samples in self.samples.values():  # Or a stand-in would tie each step to the last.
                samples.clear()
        self.channel.send(events.Began(place, resets_clock))
        if self.task.in_lockstep:
            self.channel.wait()

    def _protect_course(self) -> None:
        # Students redirect it to be rid of warnings, which would hide what a test reports.
        sys.stderr = self.stderr
        self.guard.restore()
        # Where the instructor's code writes no file, no test can be waiting for a changed one.
        if not self.warm.may_write:
            for name in self.files.restore():
                self._flag(f"The notebook changed the course's file {name}, which was put back.")

    def _outcome(self, error: BaseException | None) -> Failure | None:
        was_tampered = self.cell.is_test and (self.guard.restore() or self.guard.is_tripped)
        self.guard.is_tripped = False
        if self.interrupter.has_fired:
            return self._describe(error or KeyboardInterrupt(), "timeout")
        if was_tampered:
            return Failure("tampered")
        return None if error is None else self._describe(error)

    def _describe(self, error: BaseException, cause: events.Cause = "error") -> Failure:
        return describe(error, cause, self.students_cells, self.guard)

    def _report(self, failure: Failure) -> None:
        self.has_failed |= self.cell.is_test and self.cell.checks is None
        self.channel.flush()
        self.channel.send(events.Raised(self.place[0], failure))

    def _flag(self, text: str) -> None:
        if text not in self.flags:
            self.flags.add(text)
            self.channel.send(events.Flagged(sendable(text)))

    def _score(self, value: Any, expression: ast.expr) -> float | None:
        kind: Any = type(value)
        if kind is bool or not issubclass(type(value), numbers.Real):
            return None
        # A test that merely ends by showing a student's value is read as nbgrader reads it.
        root = expression.func if isinstance(expression, ast.Call) else expression
        shows_answer = isinstance(root, ast.Name) and root.id in self.warm.setup.answers.names
        if shows_answer and not (kind in (int, float) and value >= 0):
            return None
        return float(max(min(value, 1e300), -1e300))

    @contextmanager
    def _capturing(self, number: int) -> Iterator[None]:
        """Send the variables as they are now, with how the cell then calls them."""
        pickled = {}
        for name in self.cell.capture:
            with suppress(Exception):  # What cannot be pickled is not followed through.
                pickled[name] = cloudpickle.dumps(self._home(name)[name])
        with noting_containers({name: self._home(name)[name] for name in pickled}) as noted:
            yield
        for name, value in pickled.items():
            self.channel.send(events.Captured(number, name, pickle.dumps((value, noted[name]))))

    def _replace_variables(self) -> None:
        for name, captured in self.cell.replace.items():
            value, containers = pickle.loads(captured)
            own, may_run = self._home(name).get(name), name in self.cell.runnable
            samples = self.samples.setdefault(name, [])
            self._rebind(name, stand_in(pickle.loads(value), containers, own, may_run, samples))

    def _home(self, name: str) -> dict[str, Any]:
        """The namespace in which an answer defines the name."""
        return self.namespace

    def _rebind(self, name: str, value: object) -> None:
        self.shell.user_ns[name] = value
        if callable(value):
            self.replaced_functions[name] = value
