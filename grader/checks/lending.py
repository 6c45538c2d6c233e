"""In a Jupyter kernel, a test cell only borrows the names that it imports.

A student may have a function named `check` or a count named `np`. Their code keeps seeing its
own, during a check and after the cell, while the check sees the cell's.
"""

import sys
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from types import FunctionType
from typing import Any

from grader.checks import origins
from grader.checks.running import Check


class Lender:
    def __init__(self) -> None:
        self._namespace: dict[str, object] = {}
        self._before: dict[str, object] = {}
        self._borrowed: dict[str, object] = {}

    def attach(self) -> None:
        """Call before `from grader import ...` has bound anything."""
        shell = kernel_shell()
        if shell is not None:
            self._namespace = shell.user_ns
            self._remember()
            shell.events.register("pre_run_cell", self._remember)
            shell.events.register("post_run_cell", self._give_back)

    def _remember(self, info: object = None) -> None:
        self._before = dict(self._namespace)

    def _give_back(self, result: object) -> None:
        self._namespace.update(self._borrowed)
        self._before, self._borrowed = {}, {}

    @contextmanager
    def students_names(self, check: Check) -> Iterator[Check]:
        body, namespace = check.body, self._namespace
        self._borrowed = {
            name: self._before[name]
            for name, is_import in origins.cell_bindings(body.__code__).items()
            if is_import and self._before.get(name, namespace.get(name)) is not namespace.get(name)
        }
        if not self._borrowed:
            yield check
            return
        cells = dict(namespace)
        namespace.update(self._borrowed)
        try:
            own = FunctionType(body.__code__, cells, None, body.__defaults__, body.__closure__)
            yield replace(check, body=own)
        finally:
            namespace.update({name: cells[name] for name in self._borrowed if name in cells})


def kernel_shell() -> Any:
    shell = sys.modules["IPython"].get_ipython() if "IPython" in sys.modules else None
    return shell if hasattr(shell, "kernel") else None


lender = Lender()
