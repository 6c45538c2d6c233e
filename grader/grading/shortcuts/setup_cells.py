"""Find the instructor's leading cells, which can run once for a whole class."""

import re
from collections.abc import Collection, Sequence
from dataclasses import replace
from functools import cached_property
from itertools import takewhile

from grader.assignment.snapshot import Assignment
from grader.engine.job import CodeCell
from grader.grading.shortcuts.footprint import Kind, footprint

LOOKS_AROUND = re.compile(
    r"glob|listdir|scandir|walk|iterdir|exists|is_?(file|dir)|access|stat\b|getsize|\btry\b|suppress"
    r"""|subprocess|system|popen|getcwd|cwd\(|Path\(\)|curdir|["']\./?["']|^\s*(\w+ *= *)?!"""
    r"|^\s*(%(?!matplotlib)|ls\b)|errors *=|sqlite|shelve",
    re.MULTILINE,
)
"""Code that may act on a file which it does not need, if that is there."""
SEES_EVERYTHING = re.compile(r"\b(globals|locals|vars|dir|exec|eval|inspect|__main__|In|Out)\b")
IMPORTABLE = (".py", ".pyc", ".so", "rc")


class SetupCells:
    def __init__(self, assignment: Assignment) -> None:
        self.assignment = assignment

    @cached_property
    def sources(self) -> list[str]:
        """Of the first notebook's code cells, those above its first answer or test."""
        name = min(self.assignment.release)
        cells = (c for c in self.assignment.release[name].cells if c.cell_type == "code")
        leading = takewhile(lambda cell: not (cell.is_answer or cell.is_test), cells)
        texts = (self.assignment.text(name, cell) for cell in leading)
        return [text for text in texts if text.strip()]

    @cached_property
    def code(self) -> str:
        """All that the set-up may run."""
        files = self.assignment.files
        modules = (files[name].decode(errors="replace") for name in files if name.endswith(".py"))
        return "\n".join([*self.sources, *modules])

    @cached_property
    def looks_around(self) -> bool:
        return bool(LOOKS_AROUND.search(self.code))

    def marked(self, cells: Sequence[CodeCell], files: Collection[str]) -> tuple[CodeCell, ...]:
        """The cells of a job's first notebook, with `is_setup` on those that can be shared."""
        marked = list(cells)
        if files and (self.looks_around or any(name.endswith(IMPORTABLE) for name in files)):
            return tuple(marked)
        for index, cell in enumerate(cells):
            if cell.is_test or cell.part or cell.capture or cell.replace:
                break
            # A name that is filled in at the top differs for everybody, and no set-up reads it.
            names = _constants(cell.source)
            if names is not None and names.isdisjoint(self.words) and not self.sees_everything:
                continue
            if cell.source not in self.sources:
                break
            marked[index] = replace(cell, is_setup=True, is_left_out=False, draws=True)
        return tuple(marked)

    @cached_property
    def sees_everything(self) -> bool:
        return bool(SEES_EVERYTHING.search(self.code))

    @cached_property
    def words(self) -> set[str]:
        """Those of the set-up, but for its cells that only set constants."""
        code = self.code
        for source in self.sources:
            code = code if _constants(source) is None else code.replace(source, "", 1)
        return set(re.findall(r"\w+", code))


def _constants(source: str) -> set[str] | None:
    """The names that a cell sets, if it only sets them to constants."""
    steps = footprint(source)
    if steps is None or re.search(r"^\s*(def|import|from)\b|;", source, re.MULTILINE):
        return None
    is_constant = all(step.kind is Kind.INERT for step in steps)
    return {name for step in steps for name in step.binds} if is_constant else None
