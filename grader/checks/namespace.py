"""Keep a test cell's imports from overwriting the student's variables of the same name.

A student may have a function named `check` or a count named `np`. The check sees the imported
one, and the student's code sees its own, both during the check and after the cell.
"""

import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from types import FunctionType
from typing import Any

from grader.checks.introspection import origins


class ShadowedNames:
    """Remembers the variables from before a test cell, to restore those that it imports over."""

    def __init__(self) -> None:
        self._shell: Any = None
        self._before: dict[str, object] = {}
        self._shadowed: dict[str, object] = {}

    def attach(self) -> None:
        """Follow the cells of the running IPython shell, if there is one."""
        shell = current_shell()
        if shell is not None and shell is not self._shell:
            self._shell = shell
            # The cell that first imports grader is already running, but has not bound `check` yet.
            self._before = dict(shell.user_ns)
            shell.events.register("pre_run_cell", self._remember)
            shell.events.register("post_run_cell", self._restore)

    def _remember(self, info: Any) -> None:
        # Holding on to the variables in other cells would keep `del` from freeing them.
        self._before = dict(self._shell.user_ns) if "@check" in info.raw_cell else {}

    def _restore(self, result: object) -> None:
        self._shell.user_ns.update(self._shadowed)
        self._before, self._shadowed = {}, {}

    @contextmanager
    def restored(self, body: Callable[[], object]) -> Iterator[Callable[[], object]]:
        """Restore the student's values in this block. Yield a body that still sees the imports."""
        namespace = body.__globals__
        self._shadowed = {
            name: value
            for name, value in self._before.items()
            if namespace.get(name, value) is not value
            and not name.startswith("_")
            and origins.cell_bindings(body.__code__).get(name)
        }
        if not self._shadowed:
            yield body
            return
        cells = dict(namespace)
        namespace.update(self._shadowed)
        try:
            yield FunctionType(body.__code__, cells, None, body.__defaults__, body.__closure__)
        finally:
            namespace.update({name: cells[name] for name in self._shadowed})


def current_shell() -> Any:
    return sys.modules["IPython"].get_ipython() if "IPython" in sys.modules else None


shadowed_names = ShadowedNames()
