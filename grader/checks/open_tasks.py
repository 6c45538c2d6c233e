"""Let Run All get through an unfinished notebook, in the student's own kernel.

A cell that fails only because a task is not answered yet says which task it waits for, and counts
as having run. While a notebook is graded or validated, errors are left as they are.
"""

import json
import os
import re
import sys
import traceback
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from grader.checks.introspection import origins
from grader.checks.namespace import current_shell
from grader.notebook.names import code_facts

HEADING = re.compile(r"^#{1,6}[ \t]+(.+?)[ \t#]*$", re.MULTILINE)


@dataclass(frozen=True)
class SavedCell:
    source: str
    is_answer: bool
    heading: str
    section: str
    """All the text under that heading."""


class OpenTasks:
    def __init__(self) -> None:
        self._shell: Any = None
        self._cell = ""
        self._is_waiting = False
        self._waiting: dict[str, str] = {}
        """The task that each unmade name waits for."""
        self._stubs: list[SavedCell] = []
        """The answer cells that stopped at once, of which nobody knows what they will define."""

    def attach(self) -> None:
        shell = current_shell()
        is_students = hasattr(shell, "kernel") and "NBGRADER_EXECUTION" not in os.environ
        if is_students and shell is not self._shell and not shell.custom_exceptions:
            self._shell = shell
            shell.set_custom_exc((Exception,), lambda _, *error, **how: self._show(error, how))
            shell.events.register("pre_run_cell", self._begin)
            shell.events.register("post_run_cell", self._end)

    def awaited(self, error: BaseException) -> str:
        """The unanswered task that caused the error, if one did."""
        if type(error) is NotImplementedError and not error.args:
            *_, (frame, _) = traceback.walk_tb(error.__traceback__)
            if origins.is_local(str(frame.f_globals.get("__name__"))):
                return self._task_of(frame.f_code.co_name)
        if type(error) is NameError and error.name:
            word = rf"\b{re.escape(error.name)}\b"
            asked = (
                _task(each, error.name) for each in self._stubs if re.search(word, each.section)
            )
            return self._waiting.get(error.name) or next(asked, "")
        return ""

    def _task_of(self, function: str) -> str:
        if function == "<module>":
            cell = self._saved(re.escape(self._cell.strip()), skip=len(self._same_stubs()))
            self._stubs += [cell] if cell else []
            return _task(cell, "") or "this task"
        return _task(self._saved(rf"def {re.escape(function)}\("), function)

    def _same_stubs(self) -> list[SavedCell]:
        return [each for each in self._stubs if each.source.strip() == self._cell.strip()]

    def _saved(self, pattern: str, skip: int = 0) -> SavedCell | None:
        """A kernel does not know its notebook, so look in those of its folder."""
        cells = _saved_cells(Path(getattr(current_shell(), "starting_dir", ".")))
        found = [cell for cell in cells if cell.is_answer and re.search(pattern, cell.source)]
        return found[skip % len(found)] if found else None

    def _begin(self, info: Any) -> None:
        self._cell, self._is_waiting = info.raw_cell, False

    def _show(self, error: tuple[Any, ...], how: dict[str, Any]) -> None:
        facts, task = code_facts([self._cell]), self.awaited(error[1])
        if not task and self._is_supplied():
            task = next((self._waiting[n] for n in sorted(facts.read) if n in self._waiting), "")
        if not task:
            self._shell.showtraceback(error, **how)
            return
        self._is_waiting = True
        self._waiting |= dict.fromkeys(facts.written, task)
        print(f"… This cell waits for {task}, which is not answered yet.", file=sys.stderr)

    def _is_supplied(self) -> bool:
        cells = _saved_cells(Path(self._shell.starting_dir))
        return any(c.source.strip() == self._cell.strip() and not c.is_answer for c in cells)

    def _end(self, result: Any) -> None:
        if self._is_waiting:
            result.error_in_exec = None  # Jupyter then goes on to the next cell.
        elif self._waiting and result is not None and result.success:
            for name in code_facts([self._cell]).written:
                self._waiting.pop(name, None)


def _task(cell: SavedCell | None, name: str) -> str:
    heading = f"“{cell.heading}”" if cell and cell.heading else ""
    return f"`{name}` in {heading}" if name and heading else heading or (name and f"`{name}`")


def _saved_cells(folder: Path) -> Iterator[SavedCell]:
    """The cells of the assignment: its answers, and the read-only or ordinary code cells."""
    for path in sorted(folder.glob("*.ipynb"))[:10]:
        with suppress(OSError, ValueError, LookupError, TypeError, AttributeError):
            sections: list[tuple[str, list[tuple[str, bool]]]] = [("", [])]
            for cell in json.loads(path.read_bytes())["cells"]:
                text = "".join(cell["source"])
                is_answer = bool(cell["metadata"].get("nbgrader", {}).get("solution"))
                if cell["cell_type"] == "markdown" and (headings := HEADING.findall(text)):
                    sections.append((headings[-1], []))
                sections[-1][1].append((text, is_answer))
            for heading, cells in sections:
                whole = "\n".join(text for text, _ in cells)
                yield from (SavedCell(*cell, heading, whole) for cell in cells)


open_tasks = OpenTasks()
