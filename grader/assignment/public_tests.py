"""The tests without their secrets: what was released, and the checks that generate their inputs."""

import ast
from collections.abc import Iterator, Mapping
from itertools import takewhile

from grader.notebook.document import Notebook
from grader.notebook.names import DEFINITIONS, parse, statement_facts


def has_cases(source: str) -> bool:
    tree = parse(source) if "cases" in source else None
    return tree is not None and any(map(_has_cases, _checks(tree)))


def public_tests(release: Notebook, tests: Mapping[str, str]) -> dict[str, str]:
    """The text of each locked cell, by grade id.

    Of a hidden part there remain the checks with cases, and the statements that make the names
    which those use. A hidden check with inputs of its own is left out, and so is every assert.
    """
    public: dict[str, str] = {}
    needed: set[str] = set()
    for cell in reversed(release.cells):
        if not cell.is_locked:
            continue
        whole, kept = tests[cell.grade_id], list[str]()
        is_code = cell.cell_type == "code"
        for statement in reversed([*_hidden(whole, cell.source)] if is_code else []):
            facts, checks = statement_facts([statement]), [*_checks(statement)]
            is_wanted = all(map(_has_cases, checks)) if checks else bool(_made(statement) & needed)
            # A class of a pytest file may have other hidden tests beside its checks.
            if is_wanted and not (checks and isinstance(statement, ast.ClassDef)):
                needed |= facts.read
                kept.append(_text(statement, whole))
        public[cell.grade_id] = "\n".join([cell.source, *reversed(kept)])
    return public


def keeps_all(whole: str, public: str) -> bool:
    """Whether the public text has every line of the whole one, comments included."""
    lost = set(whole.splitlines()) - set(public.splitlines())
    return all(line.strip("# ") in ("", "BEGIN HIDDEN TESTS", "END HIDDEN TESTS") for line in lost)


def _hidden(whole: str, released: str) -> Iterator[ast.stmt]:
    if whole != released and (tree := parse(whole)):
        shown = {ast.dump(each) for each in (parse(released) or ast.Module([], [])).body}
        yield from (each for each in tree.body if ast.dump(each) not in shown)


def _checks(tree: ast.AST) -> Iterator[ast.Call]:
    for node in ast.walk(tree):
        for call in node.decorator_list if isinstance(node, ast.FunctionDef) else ():
            if isinstance(call, ast.Call) and ast.unparse(call.func).split(".")[-1] == "check":
                yield call


def _has_cases(check: ast.Call) -> bool:
    return any(option.arg == "cases" for option in check.keywords)


def _made(statement: ast.stmt) -> set[str]:
    facts = statement_facts([statement])
    return facts.written | facts.aliases


def _text(statement: ast.stmt, source: str) -> str:
    """A definition keeps its very text, by which a check is known."""
    if not isinstance(statement, DEFINITIONS):
        return ast.get_source_segment(source, statement) or ast.unparse(statement)
    lines, end = source.split("\n"), statement.end_lineno or statement.lineno
    first = min(node.lineno for node in (statement, *statement.decorator_list))
    comments = takewhile(lambda line: line[:1].isspace() or not line, lines[end:])
    return "\n".join([*lines[first - 1 : end], *comments])
