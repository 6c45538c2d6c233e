"""Run a check in a notebook's own kernel, and print its verdict below the cell."""

import os
import sys
import traceback
from dataclasses import replace
from functools import lru_cache
from pathlib import Path

from grader.checks import rules, visible_references
from grader.checks.cases.counterexample import smallest_example
from grader.checks.cases.pools import EXAMPLES, Pools
from grader.checks.compare.dispatch import compare
from grader.checks.failure_messages import Reason, Why, error_name, error_reason
from grader.checks.introspection import origins
from grader.checks.namespace import current_shell
from grader.checks.observation import Observation
from grader.checks.open_tasks import open_tasks
from grader.checks.pytest_checks import current_case, is_under_pytest
from grader.checks.runner import Check, CheckRun, run_check
from grader.checks.structure.constructs import Source, folder_reader
from grader.checks.values import model
from grader.checks.values.preview import excerpt, shorten
from grader.checks.verdict import Example, Verdict, decide

_SHOWN_VALUES = 5
_failing: dict[str, set[str]] = {}
"""The student's names that each check tests, for the checks that failed when they last ran."""


def show(check: Check) -> None:
    if os.environ.get("NBGRADER_EXECUTION") == "autograde":
        raise RuntimeError(
            "This check needs grader's judge, which stock nbgrader does not have.\n"
            "Run `grader grade` instead of `nbgrader autograde`."
        )
    if is_under_pytest(check.body):
        _report_to_pytest(replace(check, name=check.name + current_case()))
    elif verdict := _judged(check, _folder()):
        _print(_with_earlier_failures(check, verdict))


def _with_earlier_failures(check: Check, verdict: Verdict) -> Verdict:
    _failing.pop(check.identity, None)
    if verdict.passed:
        return verdict
    broken = [name for name in check.uses if any(name in names for names in _failing.values())]
    _failing[check.identity] = {*check.body.__code__.co_names} - {*check.uses}
    if not broken or (verdict.reason and verdict.reason.kind is Why.STUB):
        return verdict
    first = f"It builds on `{'` and `'.join(broken)}`, whose own checks fail. Mend that first."
    return replace(verdict, detail=f"{verdict.detail}\n{first}".strip())


def _report_to_pytest(check: Check) -> None:
    import pytest

    above = Path(check.body.__code__.co_filename).parents
    folder = next((each for each in above if (each / visible_references.FILE).is_file()), Path())
    if (verdict := _judged(check, folder)) and not verdict.passed:
        pytest.fail(verdict.text(), pytrace=False)


def _judged(check: Check, folder: Path) -> Verdict | None:
    """None if there is nothing to compare with yet, and the check is sound."""
    try:
        file = _file(folder)
        references = None if file is None else _load(file)
    except visible_references.Unusable as error:
        return Verdict(check.name).failed(Reason(Why.TEXT, (str(error),)))
    if file is None or references is None:
        return _preview(check, folder)
    if (expected := references.get(check.identity)) is None:
        return Verdict(check.name).failed(Reason(Why.EDITED_CHECK))
    pools = visible_references.pools(file) if check.cases else EXAMPLES
    return _verdict(check, _run(check, rules=False, pools=pools), expected, folder)


def _history() -> list[str]:
    """The cells that this kernel has run."""
    return list(getattr(current_shell(), "user_ns", {}).get("_ih", ()))


def _folder() -> Path:
    # A kernel starts in the notebook's folder, but the student may have left it since.
    return Path(getattr(current_shell(), "starting_dir", "."))


def _is_release() -> bool:
    """Whether this is a student's notebook: no cell run so far has a solution or hidden tests."""
    cells = _history()
    return not any("BEGIN SOLUTION" in cell or "BEGIN HIDDEN TESTS" in cell for cell in cells)


def _run(check: Check, *, rules: bool, pools: Pools = EXAMPLES) -> CheckRun:
    run = run_check(check, rules=rules, seed=visible_references.SEED, pools=pools)
    if isinstance(run.error, KeyboardInterrupt):
        raise run.error
    return run


def _preview(check: Check, folder: Path) -> Verdict | None:
    """Show the instructor what releasing would record, or else return what is wrong."""
    run = _run(check, rules=True)
    if not (verdict := _verdict(check, run, run.observations, folder)).passed:
        return verdict
    if is_under_pytest(check.body) and run.observations:
        sys.modules["pytest"].skip(f"no verdict: {visible_references.FILE} is not here")
    lines = [f"○ {check.name} (no verdict: {visible_references.FILE} is not here)"]
    lines += [
        f"for {text}".replace("\n", "\n  ") for case in run.cases[:1] for _, text in case.calls
    ]
    recorded = [each for each in run.observations if not _is_of_arguments(each)]
    for observation in recorded[: 1 if run.cases else _SHOWN_VALUES]:
        label, rule = rules.loads(observation.rule)
        value = excerpt(model.loads(observation.value))
        if isinstance(rule, rules.Written):
            value = f"how {'.'.join(rule.path)} is written"
        lines.append(f"would record {label}: {value}" if label else f"would record {value}")
    if more := recorded[1 if run.cases else _SHOWN_VALUES :]:
        lines.append(f"and {len(more)} more")
    print("\n  ".join(lines), flush=True)
    return None


def _is_of_arguments(observation: Observation) -> bool:
    return isinstance(rules.loads(observation.rule)[1], rules.Unchanged)


def _verdict(
    check: Check, run: CheckRun, expected: tuple[Observation, ...], folder: Path
) -> Verdict:
    verdict = Verdict(check.name, hint=check.hint)
    if isinstance(run.error, rules.BrokenCheck):
        verdict = Verdict(check.name).failed(Reason(Why.TEXT, (str(run.error),)))
    elif run.error and (task := open_tasks.awaited(run.error)):
        return Verdict(check.name).failed(Reason(Why.STUB), f"It waits for {task}.")
    elif isinstance(run.error, NotImplementedError):
        verdict = Verdict(check.name).failed(Reason(Why.STUB))
    elif run.error is not None:
        verdict = verdict.failed(error_reason(error_name(run.error)), _detail(run.error, check))
    source = Source(_history(), folder_reader(folder))
    pairs = zip(run.observations, expected, strict=False)
    mismatches = [compare(source.observe(got.value, each), each) for got, each in pairs]
    if run.cases and not (run.forbidden or isinstance(run.error, NotImplementedError)):
        stopped = Example("", verdict.reason, verdict.detail) if verdict.reason else None
        example = smallest_example(run.cases, run.cases, mismatches, stopped)
        verdict = replace(verdict, example=example)
    return decide(
        verdict,
        forbidden=run.forbidden,
        mismatches=mismatches,
        observed=len(run.observations),
        expected=len(expected),
    )


def _detail(error: BaseException, check: Check) -> str:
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
    return "\n".join(lines)


def _print(verdict: Verdict) -> None:
    sys.stdout.flush()  # What the answer printed belongs above the verdict.
    # JupyterLab shows stderr in red, and nbgrader's Validate counts it as a failure.
    print(verdict.text(), file=sys.stdout if verdict.passed else sys.stderr, flush=True)


def _file(home: Path) -> bytes | None:
    for folder in (home, "."):
        if (path := Path(folder, visible_references.FILE)).is_file():
            return path.read_bytes()
    if os.environ.get("NBGRADER_EXECUTION") == "validate" and _is_release():
        raise visible_references.Unusable(
            f"{visible_references.FILE} is missing. Put it beside the notebook to get a verdict."
        )
    return None


_load = lru_cache(maxsize=1)(visible_references.load)
