"""Which cells of a submission run, and which files they find beside them."""

import json
from collections.abc import Collection, Iterator, Mapping
from dataclasses import dataclass
from pathlib import PurePosixPath

from grader.assignment.graded_cells import Key
from grader.assignment.snapshot import Assignment
from grader.checks.visible_references import FILE as VISIBLE_FILE
from grader.engine.job import CodeCell
from grader.notebook.document import Cell
from grader.notebook.file_cells import FilePart, part_of, program_name, without_file_cells
from grader.repair.repaired_submission import RepairedSubmission


@dataclass(frozen=True)
class Located:
    notebook: str
    index: int
    cell: Cell

    @property
    def key(self) -> Key:
        return self.notebook, self.cell.grade_id

    @property
    def label(self) -> str:
        """The grade id, or else the cell's first line."""
        first = self.cell.source.strip().partition("\n")[0][:60]
        return self.cell.grade_id or f"`{first}`"

    def has_tag(self, tag: str) -> bool:
        tags = self.cell.metadata.get("tags")
        return isinstance(tags, list) and tag in tags


class Plan:
    """The cells that will run, numbered as the transcript will number them."""

    def __init__(self, assignment: Assignment, work: RepairedSubmission) -> None:
        self.assignment, self.work = assignment, work
        self.cells = dict(enumerate(self._runnable(work), 1))
        self.numbers = {each.key: n for n, each in self.cells.items() if each.cell.grade_id}
        self.stubs = {
            (name, cell.grade_id): cell
            for name, notebook in assignment.release.items()
            for cell in notebook.cells
            if cell.is_answer
        }

    def _runnable(self, work: RepairedSubmission) -> Iterator[Located]:
        for name in sorted(work.notebooks):
            for index, cell in sorted(enumerate(work.notebooks[name].cells), key=_modules_first):
                located = Located(name, index, cell)
                is_idle = not cell.source.strip() or located.has_tag("skip-execution")
                if cell.cell_type == "code" and (cell.grade_id or not is_idle):
                    yield located

    def notebooks(
        self,
        only: Mapping[Key, frozenset[str] | None] | None = None,
        capture: Mapping[Key, Collection[str]] = {},
        replace: Mapping[Key, Mapping[str, bytes]] = {},
        runnable: frozenset[str] = frozenset(),
    ) -> tuple[tuple[CodeCell, ...], ...]:
        """The cells for a job. `only` names the test cells, and the checks in each, that matter.

        Other tests then run none of their checks, and the job ends with the last one named.
        """
        wanted = self.cells if only is None else [self.numbers.get(key, 0) for key in only]
        last, notebooks = max(wanted, default=0), dict[str, list[CodeCell]]()
        for number, each in self.cells.items():
            if number <= last:
                source = self.assignment.text(each.notebook, each.cell)
                code = CodeCell(
                    source=source,
                    part=part_of(each.cell) or self._program(each),
                    is_hidden=source != each.cell.source,
                    is_test=each.cell.is_test,
                    is_answer=each.cell.is_answer,
                    checks=None if only is None else only.get(each.key, frozenset()),
                    capture=tuple(capture.get(each.key, ())),
                    replace=replace.get(each.key, {}),
                    runnable=runnable,
                )
                notebooks.setdefault(each.notebook, []).append(code)
        return tuple(map(tuple, notebooks.values()))

    def _program(self, located: Located) -> FilePart | None:
        """The released cell says so, since a student may have deleted that line."""
        stub = self.stubs.get(located.key) if located.cell.is_answer else None
        name = program_name(stub.source or located.cell.source) if stub else ""
        return FilePart("program", names=(name,)) if name else None


def _modules_first(numbered: tuple[int, Cell]) -> tuple[bool, tuple[int, int]]:
    """The pieces of a file lie beside their tests, but are loaded together and in its order."""
    part = part_of(numbered[1])
    return (False, part.order) if part and part.is_piece else (True, (0, 0))


def own_files(
    assignment: Assignment, work: RepairedSubmission, editable: Collection[str]
) -> dict[str, bytes]:
    """The student's files that count. As in nbgrader, the course's own take their place."""
    given = assignment.files

    def counts(name: str) -> bool:
        path = PurePosixPath(name)
        if name in given:
            return any(PurePosixPath(part).match(p) for part in path.parts for p in editable)
        return name not in given.folders and not any(str(up) in given for up in path.parents)

    return {
        name: data for name, data in work.files.items() if name != VISIBLE_FILE and counts(name)
    }


def edited_files(
    assignment: Assignment, work: RepairedSubmission, editable: Collection[str]
) -> list[str]:
    """The course files that the student changed in more than line ends, and that are put back."""
    edited = {
        name
        for name, data in work.files.items()
        # Line ends can no more than double a file.
        if (size := assignment.files.sizes.get(name)) is not None
        and not assignment.files.has(name, data)
        and (size > 2 * len(data) + 2 or assignment.files[name].splitlines() != data.splitlines())
    }
    return (
        sorted(edited - {VISIBLE_FILE} - own_files(assignment, work, editable).keys())
        if edited
        else []
    )


def job_files(
    assignment: Assignment,
    work: RepairedSubmission,
    own: Mapping[str, bytes],
    libraries: Collection[str],
) -> tuple[dict[str, bytes], list[str]]:
    """What the notebooks find beside them, and the files left out for posing as a library."""

    def poses(name: str) -> bool:
        top, _, inner = name.partition("/")
        is_module = inner.startswith("__init__.") or (not inner and top.endswith((".py", ".so")))
        module, given = top.partition(".")[0], assignment.files
        is_taken = module in libraries or module in given or f"{module}.py" in given
        return is_module and is_taken and name not in given

    files = {name: data for name, data in own.items() if not poses(name)}
    notebooks = work.notebooks.values()
    if any("ipynb" in c.source for n in notebooks for c in n.cells if c.cell_type == "code"):
        for name, notebook in work.notebooks.items():
            files[f"{name}.ipynb"] = json.dumps(without_file_cells(notebook).as_json()).encode()
    return files, [name for name in own if name not in files]
