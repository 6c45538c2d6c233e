"""Say what the engine is to run: for an assignment, and for one piece of work."""

import json
from collections.abc import Collection, Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path, PurePosixPath
from typing import get_args

from grader.assignment.graded_cells import Key
from grader.assignment.snapshot import Assignment
from grader.checks.visible_references import FILE as VISIBLE_FILE
from grader.course.config import CONFIG_FILE, Course, Step
from grader.course.settings import Grader
from grader.engine.job import CodeCell, Limits, Setup
from grader.errors import GraderError
from grader.notebook.document import Cell
from grader.repair.repaired_submission import RepairedSubmission

CELL_TIMEOUT = 30


def limits(course: Course) -> Limits:
    settings = course.settings(Grader)
    seconds = course.option("timeout", CELL_TIMEOUT, "Execute", "ExecutePreprocessor")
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


def setup(course: Course, assignment: Assignment, landlock: int) -> Setup:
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
        files={name: data for name, data in assignment.files.items() if name != VISIBLE_FILE},
        landlock=landlock,
        private=tuple(str(path.resolve()) for path in (course.root, course.exchange, *folders)),
        readable=tuple(str(course.root / Path(path).expanduser()) for path in settings.readable),
        environment=settings.environment,
    )


@dataclass(frozen=True)
class Located:
    notebook: str
    index: int
    cell: Cell

    @property
    def key(self) -> Key:
        return self.notebook, self.cell.grade_id


class Plan:
    """The cells of a piece of work that run, under the numbers that the transcript gives them."""

    def __init__(self, assignment: Assignment, work: RepairedSubmission) -> None:
        self.assignment = assignment
        self.cells = dict(enumerate(self._runnable(work), 1))
        self.numbers = {each.key: n for n, each in self.cells.items() if each.cell.grade_id}

    def _runnable(self, work: RepairedSubmission) -> Iterator[Located]:
        for name in sorted(work.notebooks):
            for index, cell in enumerate(work.notebooks[name].cells):
                tags = cell.metadata.get("tags")
                is_skipped = isinstance(tags, list) and "skip-execution" in tags
                is_wanted = cell.grade_id or (cell.source.strip() and not is_skipped)
                if cell.cell_type == "code" and is_wanted:
                    yield Located(name, index, cell)

    def notebooks(
        self,
        only: Mapping[Key, frozenset[str] | None] | None = None,
        capture: Mapping[Key, Collection[str]] = {},
        replace: Mapping[Key, Mapping[str, bytes]] = {},
    ) -> tuple[tuple[CodeCell, ...], ...]:
        """With `only`, other tests run none of their checks, and nothing runs after the last."""
        wanted = self.cells if only is None else [self.numbers.get(key, 0) for key in only]
        last, notebooks = max(wanted, default=0), dict[str, list[CodeCell]]()
        for number, each in self.cells.items():
            if number <= last:
                code = CodeCell(
                    source=self.assignment.text(each.notebook, each.cell),
                    is_test=each.cell.is_test,
                    checks=None if only is None else only.get(each.key, frozenset()),
                    capture=tuple(capture.get(each.key, ())),
                    replace=replace.get(each.key, {}),
                )
                notebooks.setdefault(each.notebook, []).append(code)
        return tuple(map(tuple, notebooks.values()))


def own_files(course: Course, assignment: Assignment, work: RepairedSubmission) -> dict[str, bytes]:
    """The student's files that count. As in nbgrader, the course's own take their place."""
    kept = course.option("exclude_overwriting", {}, "Autograde").get(assignment.name, [])
    given = {PurePosixPath(name) for name in assignment.files}
    folders = {parent for path in given for parent in path.parents}

    def counts(path: PurePosixPath) -> bool:
        if path in given:
            return any(PurePosixPath(part).match(p) for part in path.parts for p in kept)
        return path not in folders and given.isdisjoint(path.parents)

    return {
        name: data
        for name, data in work.files.items()
        if name != VISIBLE_FILE and counts(PurePosixPath(name))
    }


def job_files(
    assignment: Assignment,
    work: RepairedSubmission,
    own: Mapping[str, bytes],
    libraries: Collection[str],
) -> tuple[dict[str, bytes], list[str]]:
    """What the notebooks find beside them, and the files left out for posing as a library."""
    modules = {*libraries, *(name.removesuffix(".py") for name in assignment.files)}

    def poses(name: str) -> bool:
        top, _, inner = name.partition("/")
        is_module = inner.startswith("__init__.") or (not inner and top.endswith((".py", ".so")))
        return is_module and top.partition(".")[0] in modules and name not in assignment.files

    files = {name: data for name, data in own.items() if not poses(name)}
    notebooks = work.notebooks.values()
    if any("ipynb" in c.source for n in notebooks for c in n.cells if c.cell_type == "code"):
        for name, notebook in work.notebooks.items():
            files[f"{name}.ipynb"] = json.dumps(notebook.as_json()).encode()
    return files, [name for name in own if name not in files]
