"""Leave out of a job the cells and the figures that none of its tests can depend on."""

from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import replace
from functools import cached_property

from grader.assignment.snapshot import Assignment
from grader.engine.job import CodeCell, Job
from grader.grading.shortcuts import setup_cells
from grader.grading.shortcuts.dependence import Dependence, Reach, needed
from grader.grading.shortcuts.footprint import WORLD, Footprint, Kind, footprint
from grader.notebook.names import code_facts

NEXT_NOTEBOOK = Reach(frozenset(), frozenset(), frozenset(), True, False)
"""It can read the files that this one has left."""


class Shortcuts:
    def __init__(self, assignment: Assignment) -> None:
        self.assignment = assignment
        self.setup = setup_cells.SetupCells(assignment)

    @cached_property
    def loaded(self) -> frozenset[str]:
        """What the warm process has imported."""
        assignment = self.assignment
        sources = (
            text for name in assignment.release for text in assignment.instructors_code(name)
        )
        return frozenset(code_facts(sources).imports | assignment.answers.imports)

    @cached_property
    def solution(self) -> list[Footprint | None]:
        cells = (cell for notebook in self.assignment.solution.values() for cell in notebook.cells)
        return [footprint(c.source) for c in cells if c.cell_type == "code" and not c.is_locked]

    @cached_property
    def modules(self) -> set[str]:
        return _modules(self.assignment.files)

    def shortened(self, job: Job) -> Job:
        notebooks = list(job.notebooks)
        for number, cells in enumerate(() if job.draws else job.notebooks):
            targets = {index for index, cell in enumerate(cells) if _is_target(cell)}
            targets |= {*range(len(cells))} if job.runs_every_cell else set()
            targets |= {len(cells)} if number < len(notebooks) - 1 else set()
            notebooks[number] = tuple(self._sliced(cells, job.files, targets))
        if notebooks and not job.folder:
            notebooks[0] = self.setup.marked(notebooks[0], job.files)
        return replace(job, notebooks=tuple(notebooks))

    def _sliced(
        self, cells: Sequence[CodeCell], files: Iterable[str], targets: Collection[int]
    ) -> Iterator[CodeCell]:
        end = max(targets, default=-1) + 1
        reaches = self._reaches(cells[:end], files)
        if reaches is None:
            run = dict.fromkeys(range(end), True)
        else:
            run = needed([*reaches, NEXT_NOTEBOOK], _with_company(cells, reaches, targets))
        for index, cell in enumerate(cells):
            if index not in run:
                yield replace(cell, is_left_out=True)
            elif cell.is_test and reaches is not None:
                # A figure that cannot be drawn fails an assert test. A check closes its own.
                kinds = {step.kind for step in footprint(cell.source, True) or ()}
                yield replace(cell, draws=Kind.CODE in kinds or Kind.CHECK not in kinds)
            else:
                yield replace(cell, draws=run[index])

    def seen(
        self, cells: Sequence[CodeCell], files: Iterable[str], tests: Sequence[int]
    ) -> list[set[int]]:
        """For each of the tests, the cells that leave something that it can look at."""
        reaches = self._reaches(cells[: max(tests, default=-1) + 1], files)
        if reaches is None:
            return [set(range(test)) for test in tests]
        slices = (needed(reaches, _with_company(cells, reaches, [test])) for test in tests)
        return [{index for index, is_seen in each.items() if is_seen} for each in slices]

    def _reaches(self, cells: Sequence[CodeCell], files: Iterable[str]) -> list[Reach] | None:
        """None if some cell may reach anything."""
        if any(cell.part for cell in cells):
            return None
        others = self.solution if any(cell.replace for cell in cells) else []
        own = [footprint(cell.source, cell.is_test) for cell in cells]
        known = [each for each in (*own, *others) if each is not None]
        if len(known) < len(own) + len(others):
            return None
        imported = {name.partition(".")[0] for each in known for s in each for name in s.imports}
        if not imported.isdisjoint(self.modules | _modules(files)):
            return None
        dependence = Dependence(known[: len(own)], known[len(own) :], self.loaded)
        if dependence.reads_results:
            return None
        checked = (cell.checks != frozenset() for cell in cells)
        return [dependence.reach(index, with_checks=each) for index, each in enumerate(checked)]


def _modules(files: Iterable[str]) -> set[str]:
    return {name.partition("/")[0].partition(".")[0] for name in files if ".py" in name}


def _is_target(cell: CodeCell) -> bool:
    return bool(cell.capture) or (cell.is_test and cell.checks != frozenset())


def _with_company(
    cells: Sequence[CodeCell], reaches: Sequence[Reach], targets: Collection[int]
) -> set[int]:
    """The targets, and the cells that must run with them for reasons other than their code."""
    found, answers, is_tested, has_written = set(targets), list[int](), False, False
    for index, cell in enumerate(cells[: max(targets, default=-1) + 1]):
        if cell.is_answer:
            answers, is_tested = [index] if is_tested else [*answers, index], False
        is_tested |= cell.is_test
        if index in targets and cell.is_test:
            found.update(answers)  # The errors in these explain the test's.
        if cell.is_test and has_written:
            found.add(index)  # Each test puts the course's files back.
        has_written |= not cell.is_test and WORLD in reaches[index].state
    return found
