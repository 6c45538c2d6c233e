"""Where code comes from: a check's text, the functions inside it, a library or the student."""

import ast
import linecache
import sys
from collections.abc import Iterator
from functools import lru_cache
from pathlib import Path
from types import CodeType

from grader.notebook.names import DEFINITIONS, statement_facts


def source(code: CodeType) -> str:
    """A function's text from its first decorator on, or "" if Python has not kept it.

    `inspect.getsource` tokenizes, which takes longer than most checks do.
    """
    lines = linecache.getlines(code.co_filename)
    first = code.co_firstlineno - 1
    if first >= len(lines):
        return ""
    end = max(position[1] or 0 for position in code.co_positions())
    # Versions of Python differ in which of the last lines leave bytecode behind.
    while end < len(lines) and (
        not lines[end].strip() or _indent(lines[end]) > _indent(lines[first])
    ):
        end += 1
    return "".join(lines[first:end]).rstrip()


def _indent(line: str) -> int:
    return len(line) - len(line.lstrip())


def nested(code: CodeType) -> Iterator[CodeType]:
    """`code` and all the code defined inside it."""
    yield code
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from nested(constant)


def cell_bindings(code: CodeType) -> dict[str, bool]:
    """The names that the cell of `code` binds at its top level, and whether by an import."""
    return _bindings("".join(linecache.getlines(code.co_filename)))


@lru_cache(maxsize=64)
def _bindings(cell: str) -> dict[str, bool]:
    found = statement_facts(s for s in ast.parse(cell).body if not isinstance(s, DEFINITIONS))
    return {name: name in found.aliases for name in found.assigned | found.aliases}


def is_local(module: str) -> bool:
    """Whether a module is the notebook itself or a file beside it, and so not a library."""
    top = module.partition(".")[0]
    if top == "__main__":
        return True
    spec = getattr(sys.modules.get(top), "__spec__", None)
    if spec is None or top == "grader":
        return False
    places = spec.submodule_search_locations or [spec.origin] * spec.has_location
    folders = [folder for place in places if (folder := _unless_installed(place))]
    return bool(folders) and Path.cwd() in folders


@lru_cache(maxsize=512)
def _unless_installed(place: str) -> Path | None:
    return None if "site-packages" in place else Path(place).parent.resolve()


def exporters(function: object) -> list[str]:
    """The loaded modules that offer a function or class under its own name."""
    name = getattr(function, "__name__", None)
    if isinstance(home := getattr(function, "__module__", None), str):
        steps = home.split(".")
        candidates = [".".join(steps[: n + 1]) for n in range(len(steps))] + [home.lstrip("_")]
    else:
        # SciPy's ufuncs do not say where they are from.
        candidates = list(sys.modules) if type(function).__name__ == "ufunc" else []
    spaces = ((each, getattr(sys.modules.get(each), "__dict__", {})) for each in candidates)
    return [each for each, space in spaces if space.get(name) is function]
