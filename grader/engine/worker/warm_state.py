"""All that the warm process prepares for its forks: shell, libraries and the compiled tests."""

import importlib
import sys
from contextlib import suppress
from importlib.util import find_spec
from pathlib import Path, PurePath

from grader.engine.hardening.guard import Guard
from grader.engine.hardening.rewrite import Hardener, instructors_names
from grader.engine.job import Setup
from grader.engine.sandbox import shims
from grader.engine.sandbox.confinement import Sandbox
from grader.engine.worker.channel import Channel
from grader.engine.worker.compiler import Program, compile_cell
from grader.engine.worker.shell import start_shell
from grader.engine.worker.warm_up import rehearse
from grader.notebook.names import code_facts

# Importing these has effects that a notebook expects to see or that a fork cannot share.
NEVER_PRELOADED = {"__future__", "__main__", "antigravity", "this", "jax", "tensorflow", "keras"}
CHECK_MODULES = ["grader.checks.recorder", "grader.checks.compare.dispatch"]


class WarmState:
    def __init__(self, setup: Setup, originals: Path, sandbox: Sandbox | None) -> None:
        self.setup, self.originals, self.sandbox = setup, originals, sandbox
        self.largest_file = max(((originals / n).stat().st_size for n in setup.files), default=0)
        self.channel = Channel()
        self.shell = start_shell(self.channel)
        self.course = course = code_facts(setup.given + setup.tests)
        answers, tests = setup.answers, code_facts(setup.tests)
        self.may_write = course.may_write or answers.may_write
        self.own_modules = {PurePath(name).parts[0].removesuffix(".py") for name in setup.files}
        imports = sorted(course.imports | answers.imports)
        self._preload(imports + CHECK_MODULES * setup.has_checks)
        if sandbox:
            shims.load_batches_in_process()
        rehearse(self.shell.display_formatter.format)  # type: ignore[union-attr]
        self.shell.transform_cell("%time 1")
        self.guard = Guard(
            self.shell, tests.mentioned, course.patched | course.quoted | answers.patched
        )
        self.imported = sorted({module for name in imports for module in _lineage(name)})
        for name in self.imported:
            if name not in self.own_modules:
                self.guard.watch(name)
        hardener = Hardener(instructors_names(course, answers))
        self.given = self._compile(setup.given, None)
        self.tests = self._compile(setup.tests, hardener)

    @property
    def missing(self) -> list[str]:
        """Libraries that the instructor's cells import and that are not installed."""
        wanted = self.course.required - self.own_modules - sys.modules.keys()
        return sorted(name for name in wanted if not find_spec(name))

    def _preload(self, imports: list[str]) -> None:
        for name in imports:
            if name.partition(".")[0] not in self.own_modules | NEVER_PRELOADED:
                with suppress(Exception):  # The cell that has the import will report it.
                    importlib.import_module(name)

    def _compile(self, sources: tuple[str, ...], hardener: Hardener | None) -> dict[str, Program]:
        programs = {}
        for source in sources:
            with suppress(SyntaxError):  # Running the cell will report it.
                programs[source] = compile_cell(self.shell, source, hardener)
                self.guard.trusted_files.add(programs[source].filename)
        return programs


def _lineage(name: str) -> list[str]:
    parts = name.split(".")
    return [".".join(parts[: end + 1]) for end in range(len(parts))]
