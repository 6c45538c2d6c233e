"""Where code comes from: a check's text, the functions inside it, a library or the student."""

import ast
import linecache
import os
import sys
from collections.abc import Iterator
from functools import lru_cache
from pathlib import Path
from types import CodeType


def cell_text(code: CodeType) -> str:
    """The whole cell that defined `code`."""
    return "".join(linecache.getlines(code.co_filename))


@lru_cache(maxsize=64)
def syntax(text: str) -> tuple[ast.AST, ...]:
    return tuple(ast.walk(ast.parse(text)))


def source(code: CodeType) -> str:
    """A function's text from its first decorator on, or "" if Python has not kept it."""
    text = cell_text(code)
    for node in syntax(text):
        if isinstance(node, ast.FunctionDef):
            first = node.decorator_list[0].lineno if node.decorator_list else node.lineno
            if first == code.co_firstlineno:
                return "\n".join(text.split("\n")[first - 1 : node.end_lineno])
    return ""


def nested(code: CodeType) -> Iterator[CodeType]:
    """`code` and all the code defined inside it."""
    yield code
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from nested(constant)


def is_local(module: str) -> bool:
    """Whether a module is the notebook itself or a file beside it, and so not a library."""
    top = module.partition(".")[0]
    if top == "__main__":
        return True
    spec = getattr(sys.modules.get(top), "__spec__", None)
    if spec is None or top == "grader":
        return False
    places = list(spec.submodule_search_locations or [spec.origin] * spec.has_location)
    return any(_folder(place) == os.getcwd() for place in places)  # noqa: PTH109


@lru_cache(maxsize=512)
def _folder(path: str) -> str:
    return str(Path(path).parent.resolve())


def exporters(function: object) -> list[str]:
    """The loaded modules that offer a function or class under its own name."""
    name = getattr(function, "__name__", None)
    if not isinstance(name, str):
        return []
    if isinstance(home := getattr(function, "__module__", None), str):
        steps = home.split(".")
        candidates = [".".join(steps[: n + 1]) for n in range(len(steps))] + [home.lstrip("_")]
    else:
        # SciPy's ufuncs do not say where they are from.
        candidates = list(sys.modules)
    spaces = ((each, getattr(sys.modules.get(each), "__dict__", {})) for each in candidates)
    return [each for each, space in spaces if space.get(name) is function]
