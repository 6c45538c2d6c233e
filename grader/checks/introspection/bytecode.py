"""What a piece of code names, and what those names stand for, found without running anything."""

import dis
import inspect
from collections.abc import Mapping
from functools import lru_cache
from types import CodeType, ModuleType
from typing import NamedTuple

_GLOBAL = ("LOAD_GLOBAL", "LOAD_NAME")
_ATTRIBUTE = ("LOAD_ATTR", "LOAD_METHOD")


class Mention(NamedTuple):
    """A name with what follows it, such as `np.linalg.norm` or `models["knn"].predict`."""

    line: int
    offset: int
    is_global: bool
    path: list[str]


@lru_cache(maxsize=1024)
def mentions(code: CodeType) -> list[Mention]:
    found: list[Mention] = []
    path: list[str] = []
    for step in dis.get_instructions(code):
        name, operand = step.opname, step.argval
        if name in _GLOBAL or "LOAD_FAST" in name or name == "LOAD_DEREF":
            line = (step.positions and step.positions.lineno) or 0
            # From Python 3.13 on, one instruction can store or load two variables.
            variables = operand if isinstance(operand, tuple) else (operand,)
            for variable in variables[name.startswith("STORE") :]:
                path = [variable]
                found.append(Mention(line, step.offset, name in _GLOBAL, path))
        elif name in _ATTRIBUTE or (name == "LOAD_CONST" and isinstance(operand, str)):
            path.append(operand)
        elif name not in ("BINARY_SUBSCR", "EXTENDED_ARG"):
            path = []
    return found


def resolve(path: list[str], scope: Mapping[str, object]) -> object:
    """Follow a mention as far as it leads. No property and no `__getattr__` is run."""
    value = scope.get(path[0])
    for name in path[1:]:
        if isinstance(value, ModuleType):
            found = vars(value).get(name)
        elif isinstance(value, dict) and name in dict.keys(value):
            found = dict.get(value, name)
        else:
            found = inspect.getattr_static(value, name, None)
        if found is None:
            break
        value = found
    return value
