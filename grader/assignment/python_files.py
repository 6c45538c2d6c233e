"""Make answer cells of an assignment's modules and scripts, and test cells of its pytest files."""

import ast
import builtins
import re
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import PurePosixPath
from typing import NamedTuple

from grader.assignment.pytest_file import is_conftest, is_test_file, read_tests
from grader.notebook.document import Cell, Notebook
from grader.notebook.file_cells import (
    WHOLE,
    FilePart,
    noted,
    part_of,
    standing_for,
    with_file_cells,
)
from grader.notebook.names import code_facts, parse
from grader.notebook.python_file import cut, definitions, module_name


class Versions(NamedTuple):
    """A file as students get it, and with its solution or its hidden tests."""

    public: str
    whole: str


@dataclass(frozen=True)
class PythonFiles:
    answers: Mapping[str, Versions]
    suites: Mapping[str, Versions]
    """The pytest files that carry points, and the `conftest.py` files that serve them."""
    asked: Mapping[str, Sequence[str]] = field(default_factory=dict)
    """Where the solution is not at hand: the definitions that each answer file asks for."""


@dataclass(frozen=True)
class Extended:
    """A notebook with the cells of the files."""

    name: str
    release: Notebook
    whole: dict[str, str]
    """The solution or the hidden tests in each new cell, by grade id."""

    def added_to(self, version: Notebook, *, with_answers: bool) -> Notebook:
        """Another version of the notebook, with the new cells and their hidden tests."""

        def filled(cell: Cell) -> Cell:
            is_filled = cell.grade_id in self.whole and (with_answers or not cell.is_answer)
            return replace(cell, source=self.whole[cell.grade_id]) if is_filled else cell

        cells = with_file_cells(version, self.release).cells
        return replace(version, cells=tuple(map(filled, cells)))


def extend(
    release: Mapping[str, Notebook], texts: Mapping[str, Mapping[str, str]], files: PythonFiles
) -> Extended:
    """Add the files to the notebook that is about them. `texts` has each cell's whole text."""
    stems = [PurePosixPath(path).stem for path in files.answers]

    def mentions(name: str) -> int:
        return sum(stem in text for text in texts[name].values() for stem in stems)

    name = max(sorted(release), key=mentions)
    layout = _Layout(release[name], texts[name], files)
    return Extended(name, replace(release[name], cells=tuple(layout.cells())), layout.whole)


class _Layout:
    def __init__(self, notebook: Notebook, texts: Mapping[str, str], files: PythonFiles) -> None:
        self.notebook, self.texts, self.files = notebook, texts, files
        self.taken = set(notebook.by_grade_id())
        self.whole: dict[str, str] = {}
        self.unplaced = list(self._pieces())
        self.answers = {cell.grade_id: _part(cell) for cell in self.unplaced if cell.is_answer}

    def cells(self) -> Iterator[Cell]:
        """Each answer goes above the first test of it, so that feedback shows them together."""
        for cell in self.notebook.cells:
            if cell.is_test and (tested := self._tested_by(self.texts[cell.grade_id])):
                yield from self._place(tested)
                cell = noted(cell, answers=tested)
            yield cell
        yield from self._suites()
        last: object = None
        for tested, cell in sorted(self._tests(), key=lambda test: self._rank(test[0])):
            if (subject := tested or _part(cell).path) != last:
                yield self._heading(tested, _part(cell).path)
            yield from self._place(tested)
            yield noted(cell, answers=tested)
            last = subject
        if rest := [cell.grade_id for cell in self.unplaced if cell.is_answer]:
            yield self._heading(rest, "")
            yield from self._place(rest)

    def _rank(self, tested: Sequence[str]) -> list[int]:
        """Tests go in the order of the answers, so that each follows those that it builds on."""
        places = [number for number, each in enumerate(self.answers) if each in tested]
        return places[::-1] or [len(self.answers)]

    def _heading(self, tested: Sequence[str], otherwise: str) -> Cell:
        parts = [self.answers[grade_id] for grade_id in tested]
        titles = [part.path if part.is_whole else part.names[0] for part in parts]
        heading = Cell("markdown", f"## {', '.join(titles) or otherwise}")
        return standing_for(FilePart("heading"), heading)

    def _place(self, tested: Sequence[str]) -> list[Cell]:
        """The answers that have no place yet, below the rest of their files."""
        paths = {self.answers[grade_id].path for grade_id in tested}
        rest = [c for c in self.unplaced if not c.is_answer and _part(c).path in paths]
        cells = [*rest, *(cell for cell in self.unplaced if cell.grade_id in tested)]
        self.unplaced = [cell for cell in self.unplaced if cell not in cells]
        return cells

    def _tested_by(self, test: str) -> list[str]:
        """The answers that a test names, but for those that it says it only `uses`."""
        facts, nodes = code_facts([test]), list(ast.walk(parse(test) or ast.Pass()))
        lists = (
            node.value for node in nodes if isinstance(node, ast.keyword) and node.arg == "uses"
        )
        used = {
            getattr(node, "value", None)
            for each in lists
            for node in ast.walk(each)
            if isinstance(node, ast.Constant)
        }
        quoted = {node.value for node in nodes if isinstance(node, ast.Constant)}
        modules = {PurePosixPath(part.path).stem for part in self.answers.values()}
        # `scores.count(1)` is not the answer named `count`, but `stats.count(1)` is.
        members = {
            node.attr
            for node in nodes
            if isinstance(node, ast.Attribute) and ast.unparse(node.value).split(".")[-1] in modules
        }
        for named in (facts.read | members, facts.mentioned - _METHODS):
            tested = [
                grade_id
                for grade_id, part in self.answers.items()
                if (named - used) & {*part.names} or (part.path in quoted and _is_program(part))
            ]
            if tested:
                return tested
        return [grade_id for grade_id, part in self.answers.items() if part.path in quoted]

    def _pieces(self) -> Iterator[Cell]:
        answers = self.files.answers
        given = [cell.source for cell in self.notebook.cells if cell.cell_type == "code"]
        given += [*self.texts.values(), *(suite.whole for suite in self.files.suites.values())]
        imported = _import_order(given, {path: each.whole for path, each in answers.items()})
        facts = code_facts(given)
        tested = (facts.mentioned | facts.quoted) - vars(builtins).keys()
        for turn, path in enumerate(dict.fromkeys([*imported, *sorted(answers)])):
            whole = FilePart("module" if path in imported else "script", path)
            for place, names, (public, solved) in _exercises(
                answers[path], self.files.asked.get(path)
            ):
                part = replace(whole, names=names, order=(turn, place))
                if part.is_whole:  # Any other name is the solution's own business.
                    asked = code_facts([public]).defined | (tested if path in imported else set())
                    part = replace(part, names=tuple(name for name in names if name in asked))
                if not names and not part.is_whole:
                    yield standing_for(part, Cell("code", public))
                else:
                    label = path if part.is_whole else names[0]
                    yield self._cell(part, label, Versions(public, solved), solution=True)

    def _suites(self) -> Iterator[Cell]:
        for path in sorted(self.files.suites, key=lambda p: (not is_conftest(p), p.count("/"), p)):
            yield self._cell(FilePart("suite", path), path, self.files.suites[path], locked=True)

    def _tests(self) -> Iterator[tuple[list[str], Cell]]:
        suites = self.files.suites
        # Visible files come first, as visible checks do in a cell.
        for path in sorted(filter(is_test_file, suites), key=lambda p: (not suites[p].public, p)):
            folders = PurePosixPath(path).parents
            above = [
                suites[p] for p in suites if is_conftest(p) and PurePosixPath(p).parent in folders
            ]
            visible = read_tests(path, suites[path].public, [each.public for each in above])
            shown = {test.names: test.text for test in visible}
            for test in read_tests(path, suites[path].whole, [each.whole for each in above]):
                texts = Versions(shown.get(test.names, ""), test.text)
                part, roles = FilePart("test", path, test.names), {"grade": True, "locked": True}
                cell = self._cell(part, "-".join(test.names), texts, points=test.points, **roles)
                yield self._tested_by(test.text), cell

    def _cell(self, part: FilePart, label: str, texts: Versions, **tags: object) -> Cell:
        """Its grade id is the label, after the file's path if that is needed to tell it apart."""
        labels = (label, f"{part.path.removesuffix('.py')}-{label}")
        grade_id = next((x for x in map(_as_id, labels) if x not in self.taken), _as_id(labels[1]))
        while grade_id in self.taken:
            grade_id += "_"
        self.taken.add(grade_id)
        self.whole[grade_id] = texts.whole
        roles = dict.fromkeys(("grade", "solution", "locked", "task"), False)
        nbgrader = {"schema_version": 3, "grade_id": grade_id, **roles, **tags}
        return standing_for(part, Cell("code", texts.public, metadata={"nbgrader": nbgrader}))


_METHODS = {name for kind in (str, list, dict, set) for name in dir(kind)}


def _is_program(part: FilePart) -> bool:
    return part.is_whole or part.names == ("main",)


def _part(cell: Cell) -> FilePart:
    return part_of(cell) or FilePart("heading")


def _as_id(label: str) -> str:
    """nbgrader allows no other characters."""
    return re.sub(r"[^A-Za-z0-9_-]", "-", label)


def _exercises(
    file: Versions, asked: Collection[str] | None
) -> Iterator[tuple[int, tuple[str, ...], Versions]]:
    """Each piece's place, names and text. The place is `WHOLE` if the file cannot be cut.

    That is so if a solution lies outside the functions and classes that students are given.
    """
    if asked is None:
        names = definitions(file.public)
        public, solved = (dict(cut(text, names)) for text in file)
        asked = {name for name in names if public.get(name) != solved.get(name)}
    pairs = list(zip(cut(file.public, asked), cut(file.whole, asked), strict=False))
    joined = "\n".join(whole.text for _, whole in pairs)
    is_aligned = all(a == b or (a.name and a.name == b.name) for a, b in pairs)
    if asked and is_aligned and joined == file.whole:
        for place, (stub, whole) in enumerate(pairs):
            yield place, (stub.name,) * bool(stub.name), Versions(stub.text, whole.text)
    else:
        yield WHOLE, tuple(sorted(code_facts([file.whole]).names)), file


def _import_order(sources: Iterable[str], modules: Mapping[str, str]) -> list[str]:
    """The paths of the modules that the code imports, each after those that it imports itself."""
    paths = {module_name(path): path for path in modules}
    order: list[str] = []

    def visit(texts: Iterable[str]) -> None:
        for name in sorted(code_facts(texts).imports):
            for module in (name, name.rpartition(".")[0]):
                if path := paths.pop(module, None):
                    visit([modules[path]])
                    order.append(path)

    visit(sources)
    return order
