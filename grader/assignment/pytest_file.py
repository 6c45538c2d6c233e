"""The tests of a pytest file and their points, read without running it."""

import ast
import math
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import PurePosixPath

from grader.errors import GraderError
from grader.notebook.names import DEFINITIONS, parse, statement_facts
from grader.notebook.python_file import first_line

DEFAULT_POINTS = 1.0
POINTS = re.compile(r"\bmark\.points\b")
_CHECK = re.compile(r"^\s*@(\w+\.)?check\(", re.MULTILINE)
_FUNCTIONS = (ast.FunctionDef, ast.AsyncFunctionDef)
_SET_UP = re.compile(r"(setup|teardown)_(module|function)|(setUp|tearDown)Module")


@dataclass(frozen=True)
class PytestTest:
    names: tuple[str, ...]
    """Its classes, and its own name."""
    points: float
    text: str
    """Its code, below the fixtures, helpers and constants that it builds on."""


@dataclass(frozen=True)
class _Support:
    names: set[str]
    needs: set[str]
    text: str
    is_automatic: bool


def is_test_file(path: str) -> bool:
    return any(map(PurePosixPath(path).match, ("test_*.py", "*_test.py")))


def is_conftest(path: str) -> bool:
    return PurePosixPath(path).name == "conftest.py"


def read_tests(path: str, text: str, conftests: Sequence[str] = ()) -> list[PytestTest]:
    if (tree := parse(text)) is None:
        raise GraderError(f"{path} is not valid Python.\nRun `pytest {path}` to see why.")
    supports = [each for source in (*conftests, text) for each in _supports(source)]
    classes = {node.name: node for node in tree.body if isinstance(node, ast.ClassDef)}
    lines, tests = text.split("\n"), dict[tuple[str, ...], PytestTest]()
    for chain in _chains(tree.body, classes):
        *outer, test = chain
        shown = [each for node in outer for each in _frame(node, lines)]
        shown.append(_text(test, lines))
        nodes = [*(part for node in outer for part in _members(node)), test]
        marks = [mark for node in reversed(chain) for mark in _marks(node)] + _marks(tree)
        needs = _needs([*nodes, *marks, *(b for node in outer for b in getattr(node, "bases", ()))])
        code = "\n\n".join([*_reached(needs, supports), "\n".join(shown)])
        names = tuple(node.name for node in chain)
        tests[names] = PytestTest(names, _points(marks, f"{test.name} in {path}"), code)
    return list(tests.values())


def beside_checks(text: str) -> list[ast.stmt]:
    """The statements of a test that has checks inside it. Only those checks carry its points."""
    body: list[ast.stmt] = getattr(parse(text), "body", [])
    while body and isinstance(body[-1], ast.ClassDef):
        body = body[-1].body
    inner: list[ast.stmt] = getattr(body[-1], "body", []) if body else []
    return inner if any(_CHECK.search(ast.unparse(each)) for each in inner) else []


Definition = ast.FunctionDef | ast.AsyncFunctionDef | ast.ClassDef


def _is_test(node: ast.stmt) -> bool:
    if isinstance(node, ast.ClassDef):
        bases = (ast.unparse(base) for base in node.bases)
        return node.name.startswith("Test") or any(base.endswith("TestCase") for base in bases)
    if not isinstance(node, _FUNCTIONS) or not node.name.startswith("test"):
        return False
    return not any(
        "fixture" in ast.unparse(getattr(d, "func", d)).split(".") for d in node.decorator_list
    )


def _chains(
    body: Sequence[ast.stmt], classes: dict[str, ast.ClassDef]
) -> Iterator[tuple[Definition, ...]]:
    """Each test function, after the classes that hold it."""
    for node in filter(_is_test, body):
        if isinstance(node, _FUNCTIONS):
            yield (node,)
        elif isinstance(node, ast.ClassDef):
            yield from ((node, *chain) for chain in _chains(_inherited(node, classes), classes))


def _inherited(node: ast.ClassDef, classes: dict[str, ast.ClassDef]) -> list[ast.stmt]:
    bases = (classes.get(getattr(base, "id", "")) for base in reversed(node.bases))
    earlier = (base for base in bases if base and base.lineno < node.lineno)
    return [*(member for base in earlier for member in _inherited(base, classes)), *node.body]


def _members(node: Definition) -> list[ast.stmt]:
    return [member for member in node.body if not _is_test(member)]


def _frame(node: Definition, lines: list[str]) -> list[str]:
    """A class without its tests."""
    header = lines[first_line(node) : first_line(node.body[0])]
    kept = [line for line in header if line.strip() and not line.lstrip().startswith("#")]
    return [*kept, *(f"{_text(member, lines)}\n" for member in _members(node))]


def _text(node: ast.stmt, lines: list[str]) -> str:
    return "\n".join(lines[first_line(node) : node.end_lineno])


def _supports(text: str) -> Iterator[_Support]:
    lines = text.split("\n")
    for node in getattr(parse(text), "body", ()):
        if not _is_test(node) and not isinstance(node, ast.Import | ast.ImportFrom):
            source, needs = _text(node, lines), _needs([node])
            names = statement_facts([node]).written
            if isinstance(node, DEFINITIONS):
                names |= {*re.findall(r"fixture\(.*\bname=['\"](\w+)", source)}
            elif not names:  # Such as `CASES.append(...)`.
                names = statement_facts([node]).read
            is_automatic = "autouse=True" in source or any(map(_SET_UP.fullmatch, names))
            yield _Support(names, needs, source, is_automatic)


def _needs(nodes: Sequence[ast.AST]) -> set[str]:
    """The names that code reads, takes as fixtures, or quotes, as `usefixtures` does."""
    facts = statement_facts(n if isinstance(n, ast.stmt) else ast.Expr(n) for n in nodes)  # type: ignore[arg-type]
    arguments = (each for node in nodes for each in ast.walk(node) if isinstance(each, ast.arg))
    return facts.read | facts.quoted | {each.arg for each in arguments}


def _reached(needs: set[str], supports: Sequence[_Support]) -> list[str]:
    found: set[int] = set()
    while more := {
        number
        for number, each in enumerate(supports)
        if number not in found and (each.is_automatic or each.names & needs)
    }:
        found |= more
        needs = needs.union(*(supports[number].needs for number in more))
    return [supports[number].text for number in sorted(found)]


def _marks(node: Definition | ast.Module) -> list[ast.expr]:
    marks: list[ast.expr] = list(getattr(node, "decorator_list", ()))
    for statement in () if isinstance(node, _FUNCTIONS) else node.body:
        match statement:
            case ast.Assign([ast.Name("pytestmark")], value):
                marks += getattr(value, "elts", [value])
    return marks


def _points(marks: Sequence[ast.expr], where: str) -> float:
    """From the closest mark."""
    for mark in marks:
        if POINTS.search(ast.unparse(getattr(mark, "func", mark))):
            match mark:
                case ast.Call(args=[ast.Constant(int(points) | float(points))], keywords=[]) if (
                    math.isfinite(points)
                ):
                    return float(points)
            raise GraderError(
                f"the points of {where} cannot be read from `{ast.unparse(mark)}`.\n"
                "Write a plain number of 0 or more, as in @pytest.mark.points(2)."
            )
        if POINTS.search(ast.unparse(mark)):
            raise GraderError(
                f"{where} gives points to one of its cases.\n"
                "Put @pytest.mark.points above the test. Its cases share them equally."
            )
    return DEFAULT_POINTS
