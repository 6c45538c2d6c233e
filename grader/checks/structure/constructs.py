"""Find recursion, loops and the like in a function and in all the student's code that it calls."""

import ast
from collections.abc import Iterable, Iterator, Sequence
from graphlib import CycleError, TopologicalSorter
from pathlib import Path

from grader.checks import rules
from grader.checks.observation import Observation
from grader.checks.structure.call_graph import CallGraph, TooTangled
from grader.checks.structure.scopes import Program, Reader, Scope
from grader.checks.values import model
from grader.checks.values.model import Pairs, Value

_FOR = (ast.For, ast.AsyncFor)
_COMPREHENSIONS = (ast.ListComp, ast.SetComp, ast.DictComp, ast.GeneratorExp)
_NODES: dict[str, tuple[type[ast.AST], ...]] = {
    "loop": (*_FOR, ast.While, *_COMPREHENSIONS),
    "for": _FOR,
    "while": (ast.While,),
    "comprehension": _COMPREHENSIONS,
    "if": (ast.If, ast.IfExp, ast.Match),
    "try": (ast.Try, ast.TryStar),
    "with": (ast.With, ast.AsyncWith),
    "yield": (ast.Yield, ast.YieldFrom),
    "lambda": (ast.Lambda,),
    "global": (ast.Global,),
}
_OPAQUE = ("eval", "exec", "globals")


class Source:
    """A submission's code: the cells that ran before a check, and the files beside them."""

    def __init__(self, cells: Sequence[str], read: Reader) -> None:
        self._cells, self._read = cells, read

    def observe(self, got: bytes, reference: Observation) -> bytes:
        """The value to judge. For a rule on how code is written, the run has no say in it."""
        rule = rules.loads(reference.rule)[1]
        if not isinstance(rule, rules.Written):
            return got
        try:
            return model.dumps(_constructs(CallGraph(Program(self._cells, self._read)), rule))
        except (TooTangled, RecursionError):
            return model.dumps(None)


def folder_reader(folder: Path) -> Reader:
    def read(name: str) -> bytes | None:
        try:
            return (folder / name).read_bytes()
        except OSError:
            return None

    return read


def _constructs(graph: CallGraph, rule: rules.Written) -> Value:
    """Each construct of the rule that is there, with where. None if the function is not."""
    entries = graph.entries(rule.module, rule.path)
    if not entries:
        return None
    # Where the source does not tell which method a call reaches, the student has the benefit.
    calls = _reached(graph, entries, with_doubtful=rule.wanted)
    found = {}
    for function in sorted(calls, key=lambda each: each.name):
        for construct in _inside(function):
            if construct in rule.constructs or (construct in _OPAQUE and not rule.wanted):
                found[construct] = function.name
    if "recursion" in rule.constructs:
        try:
            TopologicalSorter(calls).prepare()
        except CycleError as circle:
            found["recursion"] = min(function.name for function in circle.args[1])
    names = sorted(found)
    return Pairs([*names], [found[name] for name in names])


def _reached(
    graph: CallGraph, entries: Iterable[Scope], with_doubtful: bool
) -> dict[Scope, list[Scope]]:
    calls: dict[Scope, list[Scope]] = {}
    waiting = sorted(entries, key=lambda each: each.name)
    while waiting:
        if (function := waiting.pop()) not in calls:
            called = [each for each, sure in graph.calls(function).items() if sure or with_doubtful]
            calls[function] = sorted(called, key=lambda each: each.name)
            waiting += calls[function]
    return calls


def _inside(function: Scope) -> Iterator[str]:
    for node in (function.node, *function.nodes()):
        yield from (name for name, kinds in _NODES.items() if isinstance(node, kinds))
        name = node.id if isinstance(node, ast.Name) else ""
        if name in _OPAQUE and name not in function.bindings | function.module.bindings:
            yield name
