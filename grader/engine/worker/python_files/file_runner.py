"""Run the cells that stand for modules, pytest files and programs."""

import importlib
import sys
from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from functools import cached_property, partial
from importlib.util import module_from_spec, spec_from_file_location
from pathlib import PurePosixPath
from types import ModuleType
from typing import TYPE_CHECKING, Any, NoReturn

import cloudpickle

from grader.checks.program import cell_filename
from grader.checks.pytest_checks import makes_checks
from grader.checks.runner import Check
from grader.engine import transcript as events
from grader.engine.hardening.rewrite import Hardener
from grader.engine.job import Task
from grader.engine.worker.cell_runner import CellRunner
from grader.engine.worker.compiler import Program, compile_cell
from grader.engine.worker.warm_state import WarmState
from grader.engine.worker.workdir import CourseFiles
from grader.notebook.file_cells import FilePart
from grader.notebook.python_file import module_name

if TYPE_CHECKING:
    from grader.engine.worker.python_files.pytest_session import PytestSession


class FileRunner(CellRunner):
    """A module is loaded a cell at a time, so that an error in one answer spares the others."""

    def __init__(self, warm: WarmState, task: Task, files: CourseFiles) -> None:
        super().__init__(warm, task, files)
        self.modules: dict[str, ModuleType] = {}
        self.homes: dict[str, dict[str, Any]] = {}
        """The namespace of the module that has each answer."""
        self.imported_whole: set[str] = set()
        self.failures: dict[str, events.Failure] = {}
        """The first of each pytest file, by its path."""
        self.last_failure: events.Failure | None = None
        self.case = ""

    @cached_property
    def pytest(self) -> "PytestSession":
        from grader.engine.worker.python_files.pytest_session import PytestSession

        return PytestSession(self.files.copies)

    def _run_cell(self, number: int) -> None:
        part, self.last_failure = self.cell.part, None
        if part is None:
            super()._run_cell(number)
            return
        if part.is_piece:
            self.students_cells[str(self.files.copies / part.path)] = number * part.is_whole
        if part.kind == "program":
            self._offer_program(number, part.names[0])
        elif part.kind == "module":
            self._load_piece(number, part)
        elif part.kind == "suite":
            self._load_suite(number, part)
        elif part.kind == "test":
            self._run_test(number, part)
        self.channel.flush()
        self.channel.send(events.Finished(number, None))

    def _offer_program(self, number: int, name: str) -> None:
        """The cell waits for input, so only `run_program` runs it. That looks in the history."""
        source = f"{self.shell.transform_cell(self.cell.source)}\n# program: {name}"
        self.shell.user_ns.setdefault("_ih", []).append(source)
        self.students_cells[cell_filename(name)] = number

    def _load_piece(self, number: int, part: FilePart) -> None:
        module = self.modules.get(part.path) or self._begin_module(part.path)
        if part.path not in self.imported_whole:
            self._run_in(module, number, None)
        # Without the name, `from module import ...` would fail for the other answers too.
        for name in part.names:
            vars(module).setdefault(name, _stand_in(self.last_failure is not None))
            self.homes[name] = vars(module)

    def _begin_module(self, path: str) -> ModuleType:
        name = module_name(path)
        package, _, last = name.rpartition(".")
        if package:
            with suppress(Exception):  # The tests that import it will report that.
                importlib.import_module(package)
        module = sys.modules.get(name)
        if module and getattr(module, "__file__", "") == str(self.files.copies / path):
            # Running it again would make second classes, which its importer would not know.
            self.imported_whole.add(path)
        else:
            module = sys.modules[name] = self._new_module(name, path)
            if package in sys.modules:
                setattr(sys.modules[package], last, module)
        self.modules[path] = module
        if any(cell.capture for cells in self.job.notebooks for cell in cells):
            # A pickle of the name alone would lead to the student's version.
            cloudpickle.register_pickle_by_value(module)
        return module

    def _new_module(self, name: str, path: str) -> ModuleType:
        spec = spec_from_file_location(name, self.files.copies / path)
        assert spec, "a path that ends in .py has a loader"
        return module_from_spec(spec)

    def _load_suite(self, number: int, part: FilePart) -> None:
        name, folder = module_name(part.path), (self.files.copies / part.path).parent
        module = self.modules[part.path] = sys.modules[name] = self._new_module(name, part.path)
        if str(folder) not in sys.path:
            sys.path.append(str(folder))
        self._protect_course()
        self._run_in(module, number, Hardener(()))
        if self.last_failure:
            self.failures[part.path] = self.last_failure
        if PurePosixPath(part.path).name == "conftest.py":
            self._attempted(lambda: self.pytest.add_fixtures(module))
        else:
            self._attempted(lambda: self.pytest.collect(part.path, module))

    def _run_in(self, module: ModuleType, number: int, hardener: Hardener | None) -> None:
        try:
            program = compile_cell(self.shell, self.cell.source, hardener)
        except Exception as error:
            self._report(self._describe(error))
            return
        if hardener:
            self.guard.trusted_files.add(program.filename)
        else:
            self.students_cells[program.filename] = number
        self.namespace = vars(module)
        with self.files.as_current_folder():
            self._run_statements(number, _unpinned(program), goes_on=True)
        self.namespace = self.shell.user_ns

    def _run_test(self, number: int, part: FilePart) -> None:
        self.checks_seen, self.guard.is_tripped = 0, False
        if not self.cell.source or self.cell.checks == frozenset():
            return  # It is hidden from this run, or not wanted in it.
        self._protect_course()
        if not (cases := self.pytest.cases(part.path, part.names)):
            missing = events.Failure("error", "LookupError", "pytest does not collect this test")
            self._report(self.failures.get(part.path, missing))
        name = ".".join(part.names)
        for index, case in enumerate(cases, 1):
            # The id of a hidden case would show its inputs.
            parameters = case.name.removeprefix(part.names[-1])
            self.case = f", case {index}" if parameters and self.cell.is_hidden else parameters
            self._begin((number, index, 0), resets_clock=True)
            run = _as_body(partial(self.pytest.run, case))
            if cause := self.task.skip.get(self.place):
                self._report(events.Failure(cause))
            elif makes_checks(getattr(case, "function", None)):
                self._attempted(run)
            else:
                self._attempted(partial(self._run_check, Check(name, 1, "", (), (), run)))
        self.case = ""

    def _run_check(self, check: Check) -> None:
        super()._run_check(replace(check, name=check.name + self.case) if self.case else check)

    def _attempted(self, step: Callable[[], object]) -> None:
        error = None
        try:
            self.interrupter.is_armed = True
            with self.files.as_current_folder():
                step()
            self.interrupter.is_armed = False
        except BaseException as caught:
            self.interrupter.is_armed, error = False, caught
        if error and (failure := self._outcome(error)):
            self._report(failure)
        self._after_statement()

    def _describe(self, error: BaseException, cause: events.Cause = "error") -> events.Failure:
        """A name that a test lacks is better explained by what went wrong in loading its file."""
        part = self.cell.part
        if part and part.kind == "test" and isinstance(error, NameError) and cause == "error":
            return self.failures.get(part.path) or super()._describe(error)
        return super()._describe(error, cause)

    def _report(self, failure: events.Failure) -> None:
        self.last_failure = self.last_failure or failure
        super()._report(failure)

    def _home(self, name: str) -> dict[str, Any]:
        return self.homes.get(name) or super()._home(name)

    def _rebind(self, name: str, value: object) -> None:
        """Follow-through also reaches the places into which an answer was imported."""
        if name not in self.homes:
            super()._rebind(name, value)
            return
        own = self.homes[name].get(name)
        for namespace in (self.shell.user_ns, *map(vars, self.modules.values())):
            if name in namespace and namespace[name] is own:
                namespace[name] = value


def _as_body(step: Callable[[], object]) -> Callable[[], object]:
    def body() -> None:
        step()

    return body


def _unpinned(program: Program) -> Program:
    """What a file binds is no name of the notebook's."""
    return replace(program, statements=tuple(replace(s, binds=()) for s in program.statements))


def _stand_in(has_failed: bool) -> Callable[..., NoReturn]:
    """After a NameError, the judge tells the student what stopped the answer's cell."""

    def missing(*_: Any, **__: Any) -> NoReturn:
        raise (NameError if has_failed else NotImplementedError)("the answer is not defined")

    return missing
