"""Edits that give a function one of the faults that students' functions often have."""

import ast
import re
from collections.abc import Collection, Iterator

from grader.notebook.syntax import Code, SourceEdit

# Right answers differ in what they do with these.
FREE_PARAMETERS = re.compile(
    r"self|cls|ax|seed|rng|random_state|verbose|max_?iter\w*|tol\w*|eps\w*"
)
ARRAY_ATTRIBUTES = {"shape", "mean", "std", "sum", "min", "max", "T"}
IN_PLACE = {ast.Add: "+=", ast.Sub: "-=", ast.Mult: "*=", ast.Div: "/="}


def habit_edits(code: Code, variables: Collection[str]) -> Iterator[SourceEdit]:
    """`variables` are the notebook's global ones, as they are when the answer is tested."""
    for function in ast.walk(code.tree):
        if isinstance(function, ast.FunctionDef):
            named = (*function.args.posonlyargs, *function.args.args, *function.args.kwonlyargs)
            parameters = [each.arg for each in named if not FREE_PARAMETERS.fullmatch(each.arg)]
            yield from _ignored_parameters(code, function, parameters, variables)
            yield from _work_in_place(code, function, parameters)
            for node in ast.walk(function):
                yield from _early_ends(code, node)
                yield from _integer_results(code, node)
                yield from _falsy_zeros(code, node, parameters)


def _ignored_parameters(
    code: Code, function: ast.FunctionDef, parameters: list[str], variables: Collection[str]
) -> Iterator[SourceEdit]:
    given = function.args
    defaults = [
        *zip([*given.posonlyargs, *given.args][::-1], given.defaults[::-1], strict=False),
        *zip(given.kwonlyargs, given.kw_defaults, strict=True),
    ]
    values = [(each.arg, code.of(default)) for each, default in defaults if default]
    values += [(name, f'globals()["{name}"]') for name in parameters if name in variables]
    for name, value in values:
        users = [statement for statement in function.body if name in _names(statement)]
        if users and name in parameters:
            yield from _line_before(code, users[0], f"{name} = {value}")


def _work_in_place(
    code: Code, function: ast.FunctionDef, parameters: list[str]
) -> Iterator[SourceEdit]:
    nodes = list(ast.walk(function))
    assigned = {n.id for n in nodes if isinstance(n, ast.Name) and isinstance(n.ctx, ast.Store)}
    arrays = {
        code.of(n.value)
        for n in nodes
        if isinstance(n, ast.Attribute) and n.attr in ARRAY_ATTRIBUTES
    }
    written = {
        code.of(n.value).partition(".")[0]
        for n in nodes
        if isinstance(n, ast.Subscript) and isinstance(n.ctx, ast.Store)
    }
    for node in nodes:
        match node:
            case ast.Assign(
                [ast.Name(target)], ast.Call(ast.Attribute(ast.Name(name), "copy")) as copied
            ) if name in parameters and target in written:
                yield code.replacing(copied, name)
            case ast.Call(ast.Name("sorted"), [ast.Name(name)], []) if (
                name in {*parameters} - assigned
            ):
                yield code.replacing(node, f"({name}.sort() or {name})")
    last = function.body[-1]
    for node in ast.walk(last) if isinstance(last, ast.Return) else ():
        match node:
            case ast.BinOp(ast.Name(name), operator, right) if type(operator) in IN_PLACE:
                is_callers = name in arrays.intersection(parameters) - assigned
                if is_callers and _names(right) <= {*parameters, *assigned, "np"} - _looped(last):
                    step = f"{name} {IN_PLACE[type(operator)]} {code.of(right)}"
                    rest = code.text[code.start(last) : code.start(node)] + name
                    for edit in _line_before(code, last, step):
                        yield SourceEdit(edit.start, code.end(node), edit.text + rest)
                    return


def _early_ends(code: Code, node: ast.AST) -> Iterator[SourceEdit]:
    if isinstance(node, ast.For | ast.While) and (indent := _indent(code, node.body[-1])):
        end = code.end(node.body[-1])
        if not isinstance(node.body[-1], ast.Return | ast.Break | ast.Raise):
            yield SourceEdit(end, end, f"\n{indent}break")


def _integer_results(code: Code, node: ast.AST) -> Iterator[SourceEdit]:
    match node:
        case ast.Return(ast.BinOp(left, ast.Div(), right)):
            start = code.text.find("/", code.end(left), code.start(right))
            yield SourceEdit(start, start, "/")
        case ast.Assign(_, ast.Call(ast.Attribute(_, "zeros" | "empty"), [shape], [])):
            yield SourceEdit(code.end(shape), code.end(shape), ", dtype=int")


def _falsy_zeros(code: Code, node: ast.AST, parameters: list[str]) -> Iterator[SourceEdit]:
    match node:
        case ast.Compare(ast.Name(name), [ast.Is() | ast.IsNot() as test], [ast.Constant(None)]):
            if name in parameters:
                yield code.replacing(node, f"not {name}" if isinstance(test, ast.Is) else name)


def _line_before(code: Code, statement: ast.stmt, line: str) -> Iterator[SourceEdit]:
    if indent := _indent(code, statement):
        yield SourceEdit(code.start(statement), code.start(statement), f"{line}\n{indent}")


def _indent(code: Code, statement: ast.stmt) -> str:
    """Empty if the statement does not begin its line."""
    start = code.start(statement)
    before = code.text[code.text.rfind("\n", 0, start) + 1 : start]
    return "" if before.strip() else before


def _names(node: ast.AST) -> set[str]:
    return {each.id for each in ast.walk(node) if isinstance(each, ast.Name)}


def _looped(node: ast.AST) -> set[str]:
    loops = (each for each in ast.walk(node) if isinstance(each, ast.comprehension))
    return {name for loop in loops for name in _names(loop.target)}
