"""What a student is told about a failure in their run.

Student code can put anything into a transcript, so a reason only ever selects from fixed wording.
"""

import ast
import builtins
from dataclasses import replace

from grader.checks.failure_messages import Reason, Why, error_reason
from grader.engine.job import Limits
from grader.engine.transcript import Failure
from grader.grading.plan import Plan
from grader.notebook.names import code_facts, parse, syntax_error_line
from grader.terminal import printable

LONGEST_LINE = 200
LONGEST_MESSAGE = 600


def reason_for(failure: Failure, limits: Limits) -> Reason:
    if failure.cause == "error":
        return error_reason(failure.kind)
    limit = {
        "timeout": limits.seconds,
        "memory": limits.memory_mb,
        "disk": limits.disk_mb,
        "processes": limits.processes,
    }.get(failure.cause)
    return Reason(Why(failure.cause), () if limit is None else (limit,))


def in_full(failure: Failure, plan: Plan, limits: Limits) -> tuple[Reason, str]:
    """The reason with the student's line, and the error's message. For a run without secrets."""
    reason = explain(failure, plan, limits, is_public=True)[0]
    # The check's own line matters only where none of the student's was running.
    message = failure.text.partition("\nin: ")[0] if reason.line else failure.text
    lines = message[:LONGEST_MESSAGE].splitlines() if failure.cause == "error" else []
    return reason, "\n".join(map(printable, lines))


def explain(
    failure: Failure, plan: Plan, limits: Limits, is_public: bool = False
) -> tuple[Reason, str]:
    """The reason for the student and the detail for staff. One of them has the student's line."""
    reason = reason_for(failure, limits)
    located = plan.cells.get(failure.cell)
    source = located.cell.source if located and not located.cell.is_locked else ""
    # A run can name any line, and so spell out a hidden input. Every run holds all the tests from
    # its start, so this goes for visible ones too. A syntax error is found without the run.
    is_syntax = failure.kind in ("SyntaxError", "IndentationError", "TabError")
    parsed = syntax_error_line(source) if is_syntax else None
    number, lines = parsed or failure.line, source.split("\n")
    if not source or not 1 <= number <= len(lines) or reason.kind is Why.STUB:
        return reason, failure.text
    misspelt = _misspelling(source, plan) if failure.kind == "NameError" else None
    if misspelt and f"'{misspelt[1]}'" in failure.text:
        number = parsed = misspelt[0]
        reason = replace(reason, name=misspelt[1])
    line = lines[number - 1].strip()[:LONGEST_LINE]
    if (
        parsed
        or is_public
        or (
            not any(cell.has_hidden for cell in plan.assignment.graded_cells)
            and not plan.assignment.pools.seed
        )
    ):
        return replace(reason, line=(number, line)), failure.text
    return reason, f"{failure.text}\nat the student's line {number}: {line}".lstrip()


def _misspelling(source: str, plan: Plan) -> tuple[int, str] | None:
    """The line and the name of the first use of an undefined name. It is found without the run."""
    whole = code_facts(each.cell.source for each in plan.cells.values())
    unknown = code_facts([source]).read - whole.names - whole.aliases - {*vars(builtins), "display"}
    nodes = ast.walk(parse(source) or ast.Pass())
    return min(
        ((n.lineno, n.id) for n in nodes if isinstance(n, ast.Name) and n.id in unknown),
        default=None,
    )
