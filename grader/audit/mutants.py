"""Small slips made on purpose in a solution: a test suite worth having notices each of them."""

import ast
import re
from collections.abc import Collection, Iterator
from dataclasses import dataclass

from grader.audit.habits import habit_edits
from grader.notebook.syntax import Code, Placed, SourceEdit, words

OPERATORS: dict[type[ast.AST], tuple[str, ...]] = {
    ast.Add: ("+", "-"),
    ast.Sub: ("-", "+"),
    ast.Mult: ("*", "/"),
    ast.Div: ("/", "*"),
    ast.FloorDiv: ("//", "/"),
    ast.Mod: ("%", "//"),
    ast.Pow: ("**", "*"),
    ast.MatMult: ("@", "*"),
    ast.BitAnd: ("&", "|"),
    ast.BitOr: ("|", "&"),
    ast.And: ("and", "or"),
    ast.Or: ("or", "and"),
    ast.Lt: ("<", "<=", ">"),
    ast.LtE: ("<=", "<", ">="),
    ast.Gt: (">", ">=", "<"),
    ast.GtE: (">=", ">", "<="),
    ast.Eq: ("==", "!="),
    ast.NotEq: ("!=", "=="),
    ast.Is: ("is", "is not"),
    ast.IsNot: ("is not", "is"),
    ast.In: ("in", "not in"),
    ast.NotIn: ("not in", "in"),
}
PAIRS = ("min max", "argmin argmax", "idxmin idxmax", "minimum maximum", "sum mean", "any all")
OPPOSITES = {a: b for pair in PAIRS for a, b in (pair.split(), pair.split()[::-1])}
SYMMETRIC = re.compile(
    r"(min|max)(imum)?|add|multiply|logaddexp|hypot|gcd|(is|all)close|array_equal|union1d"
    r"|intersect1d|logical_(and|or)|accuracy_score|mean_(squared|absolute)_error"
)
# Changing any of these makes another right answer, not a wrong one.
FREE_CALLS = re.compile(
    r"print|display|seed|default_rng|RandomState|Random|warn|figure|subplots|legend|grid|show"
    r"|tight_layout|colorbar|annotate|text|ax[hv]line|(set_)?([xy](label|ticks|lim)|title)|suptitle"
)
FREE_KEYWORDS = re.compile(
    r"random_state|seed|n_jobs|verbose|disp|max_?iter|tol|dtype|copy|figsize|s|c|cmap|label|zorder"
    r"|(edge|face)?colors?|marker(size)?|line(width|style)s?|l[ws]|fontsize"
)
DRAWING = re.compile(r"plot|scatter|barh?|hist|fill_between|imshow|contourf?|step")
FORGETTABLE = re.compile(r"sqrt|abs|fabs|square|exp|log|log2|log1p|cumsum|argsort")
TWINS = {"train": "test", "test": "train"}
TOLERANCE = 1e-5


@dataclass(frozen=True)
class Mutant:
    code: str
    line: int
    """The first line that differs from the solution."""
    before: tuple[str, ...]
    after: tuple[str, ...]


def mutants(solution: str, given: str = "", variables: Collection[str] = ()) -> list[Mutant]:
    """Every mutant of the lines in `solution` that students are not `given`.

    `variables` are the global ones that the cells above it define.
    """
    code = Code(solution)
    given_lines = set(given.split("\n"))
    seen = {ast.dump(code.tree), ast.dump(Code("").tree)}
    found = []
    for edit in sorted([*_edits(code, code.tree), *habit_edits(code, variables)]):
        first, last = solution.count("\n", 0, edit.start), solution.count("\n", 0, edit.end)
        if code.lines[first] in given_lines:
            continue
        mutated = Code(code.edited([edit]))
        if (shape := ast.dump(mutated.tree)) not in seen:
            seen.add(shape)
            after = mutated.lines[first : last + 1 + len(mutated.lines) - len(code.lines)]
            before = code.lines[first : last + 1]
            found.append(Mutant(mutated.text, first + 1, tuple(before), tuple(after)))
    return found


def _edits(code: Code, node: ast.AST) -> Iterator[SourceEdit]:
    match node:
        case ast.Raise() | ast.Assert() | ast.JoinedStr() | ast.arg():
            return
        case ast.Call() if FREE_CALLS.fullmatch(_called(node)):
            return
        case ast.Call():
            yield from _call_edits(code, node)
            return
        case ast.BinOp():
            yield from _operator_edits(code, node.left, node.op, node.right)
        case ast.AugAssign():
            yield from _operator_edits(code, node.target, node.op, node.value)
        case ast.BoolOp():
            for left, right in zip(node.values, node.values[1:], strict=False):
                yield from _operator_edits(code, left, node.op, right)
        case ast.Compare():
            lefts = [node.left, *node.comparators]
            for left, operator, right in zip(lefts, node.ops, node.comparators, strict=False):
                yield from _operator_edits(code, left, operator, right)
        case ast.UnaryOp(op=ast.Not()):
            yield code.replacing(node, code.of(node).removeprefix("not").lstrip())
        case ast.UnaryOp(op=ast.USub() | ast.Invert()):
            yield code.replacing(node, code.of(node)[1:])
        case ast.Return(value=ast.Tuple(elts=[first, second, *_])):
            yield _swapping(code, first, second)
        case ast.Slice(lower=None, upper=ast.Name(id=name) as upper):
            yield code.replacing(upper, f"{name} + 1")
        case ast.Name(ctx=ast.Load(), id=name):
            twin = "_".join(TWINS.get(part, part) for part in name.split("_"))
            if twin != name and twin in words(code.text):
                yield code.replacing(node, twin)
        case ast.Constant(value=bool(value)):
            yield code.replacing(node, repr(not value))
        case ast.Constant(value=int(value)):
            yield code.replacing(node, repr(value + 1))
        case ast.Constant(value=float(value)) if not 0 < value <= TOLERANCE:
            yield code.replacing(node, repr(2 * value or 1.0))
    for child in ast.iter_child_nodes(node):
        yield from _edits(code, child)


def _operator_edits(
    code: Code, left: Placed, operator: ast.AST, right: Placed
) -> Iterator[SourceEdit]:
    old, *others = OPERATORS.get(type(operator), ("",))
    start = code.text.find(old, code.end(left), code.start(right))
    if start >= 0:
        yield from (SourceEdit(start, start + len(old), new) for new in others)


def _call_edits(code: Code, call: ast.Call) -> Iterator[SourceEdit]:
    name = _called(call)
    yield from _edits(code, call.func)
    if name in OPPOSITES:
        yield SourceEdit(code.end(call.func) - len(name), code.end(call.func), OPPOSITES[name])
    if len(call.args) > 1 and not SYMMETRIC.fullmatch(name) and not _is_free(name, call.args[1]):
        yield _swapping(code, *call.args[:2])
    if len(call.args) == 1 and FORGETTABLE.fullmatch(name):
        yield code.replacing(call, f"({code.of(call.args[0])})")
    previous: Placed | None = None
    arguments: list[Placed] = [*call.args, *call.keywords]
    for argument in arguments:
        if not _is_free(name, argument):
            yield from _argument_edits(code, argument)
            is_last = previous is not None and call.args[-1:] == [argument]
            if is_last or isinstance(argument, ast.keyword):
                yield _dropping(code, argument, previous)
        previous = argument


def _argument_edits(code: Code, argument: Placed) -> Iterator[SourceEdit]:
    if isinstance(argument, ast.keyword) and argument.arg == "axis":
        yield code.replacing(argument.value, "1" if code.of(argument.value) == "0" else "0")
    else:
        yield from _edits(code, argument)


def _swapping(code: Code, first: Placed, second: Placed) -> SourceEdit:
    between = code.text[code.end(first) : code.start(second)]
    return SourceEdit(
        code.start(first), code.end(second), code.of(second) + between + code.of(first)
    )


def _dropping(code: Code, argument: Placed, previous: Placed | None) -> SourceEdit:
    end = code.end(argument)
    if previous:
        return SourceEdit(code.text.find(",", code.end(previous)), end, "")
    comma = re.match(r"\s*,\s*", code.text[end:])
    return SourceEdit(code.start(argument), end + (comma.end() if comma else 0), "")


def _is_free(function: str, argument: Placed) -> bool:
    draws = bool(DRAWING.fullmatch(function))
    if isinstance(argument, ast.keyword):
        is_style = draws and argument.arg not in ("x", "y", "height", "bins")
        return is_style or bool(FREE_KEYWORDS.fullmatch(argument.arg or ""))
    return draws and isinstance(argument, ast.Constant) and isinstance(argument.value, str)


def _called(call: ast.Call) -> str:
    return str(getattr(call.func, "attr", "") or getattr(call.func, "id", ""))
