"""Put a failure into words for the student, taking nothing from the run but a type and a line."""

import builtins

from grader.checks.messages import explain_error
from grader.engine.job import Limits
from grader.engine.transcript import Failure
from grader.grading.plan import Plan

LONGEST_LINE = 200


def error_type(failure: Failure) -> str:
    """A name from a fixed list. The transcript's own text could carry hidden inputs."""
    kind = vars(builtins).get(failure.kind)
    is_error = isinstance(kind, type) and issubclass(kind, BaseException)
    is_error |= failure.kind == "Failed"  # What pytest.raises raises.
    return failure.kind if is_error and failure.cause == "error" else failure.cause


def summary(failure: Failure, limits: Limits) -> str:
    kind = error_type(failure)
    reasons = {
        "timeout": f"The code did not finish within {limits.seconds:g} seconds. "
        "Look for an endless loop.",
        "crash": "The code ended Python itself, as os._exit() or a crash in compiled code does.",
        "memory": f"The code used more than {limits.memory_mb:,} MB of memory.",
        "disk": f"The code wrote more than {limits.disk_mb:,} MB, or too many files.",
        "processes": f"The code started more than {limits.processes} processes and threads.",
        "output": "The code produced too much output.",
        "tampered": "The code interferes with how the test compares values.",
        "AssertionError": "Your result is not what the test expects.",
        "Failed": explain_error(kind),
        "NotImplementedError": explain_error(kind),
        "error": explain_error(kind),
    }
    return reasons.get(kind) or f"{kind}: {explain_error(kind)}"


def explain(failure: Failure, plan: Plan, limits: Limits) -> str:
    located = plan.cells.get(failure.cell)
    lines = located.cell.source.split("\n") if located and not located.cell.is_locked else []
    text = summary(failure, limits)
    if 1 <= failure.line <= len(lines) and failure.kind != "NotImplementedError":
        line = lines[failure.line - 1].strip()[:LONGEST_LINE]
        text += f"\nIt was at line {failure.line} of your cell: `{line}`"
    return text
