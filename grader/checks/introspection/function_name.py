"""The name by which a check reaches a function, so that the judge can find it in the source."""

import sys
from collections import ChainMap
from collections.abc import Callable, Mapping
from types import ModuleType

from grader.checks.introspection import origins
from grader.checks.introspection.bytecode import mentions, resolve
from grader.checks.rules import BrokenCheck


def locate(
    function: object, body: Callable[..., object], variables: Mapping[str, object]
) -> tuple[str, tuple[str, ...]]:
    """The module and the dotted name. `variables` are the check's own."""
    target, scope = _unbound(function), ChainMap(dict(variables), body.__globals__)
    paths = [each.path for code in origins.nested(body.__code__) for each in mentions(code)]
    for first, *rest in paths if callable(target) or isinstance(function, property) else ():
        if _unbound(resolve([first, *rest], scope)) is not target:
            continue
        root = scope[first]
        is_checks_own = first in variables or first in origins.cell_bindings(body.__code__)
        if isinstance(root, ModuleType):
            module, path = root.__name__, rest
        elif not is_checks_own:
            module, path = "__main__", [first, *rest]
        else:
            owner = type(root) if rest and not isinstance(root, type) else root
            module = str(getattr(owner, "__module__", ""))
            space = getattr(sys.modules.get(module), "__dict__", {})
            space = body.__globals__ if module == "__main__" else space
            names = [name for name in (first, *space) if space.get(name) is owner]
            if not names:
                continue
            path = [names[0], *rest]
        if origins.is_local(module):
            return module, tuple(path)
    raise BrokenCheck(
        "This rule needs a function, a method or a class of the answer, by its name.\n"
        'Write expect(total).written_with("recursion"), without calling it.'
    )


def _unbound(function: object) -> object:
    return getattr(function, "__func__", function)
