"""What a check does in a notebook's own kernel, where no judge is listening."""

import os
import sys
import textwrap
import traceback
from functools import lru_cache
from pathlib import Path

from grader.checks import messages, rules, visible_references
from grader.checks.compare.dispatch import compare
from grader.checks.introspection import origins
from grader.checks.namespace import current_shell
from grader.checks.runner import Check, Observation, Performance, perform
from grader.checks.values import model
from grader.checks.values.preview import excerpt, shorten

_SHOWN_VALUES = 5


def show(check: Check) -> None:
    if os.environ.get("NBGRADER_EXECUTION") == "autograde":
        raise RuntimeError(
            "This check needs grader's judge, which plain nbgrader does not have.\n"
            "Run `grader grade` instead of `nbgrader autograde`."
        )
    try:
        references = _references()
    except visible_references.Unusable as error:
        _fail(check, [str(error)])
        return
    if references is None and os.environ.get("NBGRADER_EXECUTION") == "validate" and _is_release():
        _fail(
            check,
            [f"{visible_references.FILE} is missing. Put it beside the notebook to get a verdict."],
        )
    elif references is None:
        _preview(check)
    elif (expected := references.get(check.identity)) is None:
        advice = "Undo your changes to this cell, or fetch the assignment again."
        _fail(check, ["This check differs from the released one, so it has no verdict.", advice])
    elif faults := _faults(check, _perform(check, rules=False), expected):
        _fail(check, faults)
    else:
        print(f"✓ {check.name}", flush=True)


def _is_release() -> bool:
    """Whether no cell so far has had one of the regions that releasing takes out."""
    cells = getattr(current_shell(), "user_ns", {}).get("_ih", ())
    return not any("BEGIN SOLUTION" in cell or "BEGIN HIDDEN TESTS" in cell for cell in cells)


def _perform(check: Check, *, rules: bool) -> Performance:
    performance = perform(check, rules=rules, seed=visible_references.SEED)
    if isinstance(performance.error, KeyboardInterrupt):
        raise performance.error
    return performance


def _preview(check: Check) -> None:
    """For the instructor: what releasing would record."""
    performance = _perform(check, rules=True)
    if faults := _faults(check, performance, performance.observations):
        _fail(check, faults)
        return
    lines = []
    for observation in performance.observations[:_SHOWN_VALUES]:
        label = rules.loads(observation.rule)[0]
        value = excerpt(model.loads(observation.value))
        lines.append(f"would record {label}: {value}" if label else f"would record {value}")
    if more := performance.observations[_SHOWN_VALUES:]:
        lines.append(f"and {len(more)} more")
    print(
        _block(f"○ {check.name} (no verdict: {visible_references.FILE} is not here)", lines),
        flush=True,
    )


def _faults(check: Check, performance: Performance, expected: tuple[Observation, ...]) -> list[str]:
    hint = [f"Hint: {check.hint}"] if check.hint else []
    if performance.forbidden:
        return [messages.explain_forbidden(performance.forbidden)]
    if isinstance(performance.error, NotImplementedError):
        return [messages.explain_error("NotImplementedError")]
    if isinstance(performance.error, rules.BrokenCheck):
        return [str(performance.error)]
    for observation, reference in zip(performance.observations, expected, strict=False):
        if mismatch := compare(observation.value, reference):
            return [mismatch.reason, textwrap.indent(mismatch.detail, "  "), *hint]
    if performance.error is not None:
        return [*_explain(performance.error, check), *hint]
    if len(performance.observations) != len(expected):
        return [messages.DIFFERENT_COUNT, *hint]
    return []


def _explain(error: BaseException, check: Check) -> list[str]:
    """The error and the notebook's line that led to it, in place of a traceback."""
    text = f"{type(error).__name__}: {str(error).strip()}".rstrip(": ")
    lines = [shorten(line) for line in text.splitlines() if line.strip()][:8]
    own = [
        (frame.f_code, number)
        for frame, number in traceback.walk_tb(error.__traceback__)
        if frame.f_globals is check.body.__globals__
        or origins.is_local(str(frame.f_globals.get("__name__")))
    ]
    for code, number in own[-1:]:
        place = "the check" if code is check.body.__code__ else code.co_name
        line = traceback.FrameSummary(code.co_filename, number, place).line
        lines.append(f"in {place}, line {number}: {line}")
    return [messages.explain_error(messages.error_name(error)), *(f"  {line}" for line in lines)]


def _fail(check: Check, lines: list[str]) -> None:
    sys.stdout.flush()  # What the answer printed belongs above the verdict.
    # JupyterLab shows stderr in red, and nbgrader's Validate counts it as a failure.
    print(_block(f"✗ {check.name}", lines), file=sys.stderr, flush=True)


def _block(heading: str, lines: list[str]) -> str:
    return "\n".join([heading, *(textwrap.indent(line, "  ") for line in lines)])


def _references() -> dict[str, tuple[Observation, ...]] | None:
    # A kernel starts in the notebook's folder, but the student may have left it since.
    for folder in (getattr(current_shell(), "starting_dir", "."), "."):
        if (path := Path(folder, visible_references.FILE)).is_file():
            return _load(path.read_bytes())
    return None


_load = lru_cache(maxsize=1)(visible_references.load)
