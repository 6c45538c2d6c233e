"""Follow-through credit: one slip costs points once."""

from collections import defaultdict
from collections.abc import Collection
from dataclasses import replace

from grader.assignment.graded_cells import GradedCell, Key
from grader.checks.failure_messages import Reason, Why
from grader.checks.verdict import Verdict, VerdictKind
from grader.engine.transcript import Checked
from grader.grading.bench import Bench
from grader.grading.notebook_run import Run
from grader.grading.reference import Reference

Verdicts = dict[Key, list[Verdict]]
Need = frozenset[tuple[Key, str]]
"""Names to take from the solution, each with the test cell at which it is put in place."""
Checks = dict[GradedCell, list[Checked]]


def follow_through(
    verdicts: Verdicts, blank: Collection[Key], run: Run, reference: Reference, bench: Bench
) -> Verdicts:
    """Run each failed check again, with the solution's version of the failed answers it uses."""
    retried: dict[tuple[Key, str], tuple[Verdict, tuple[str, ...]]] = {}
    for need, checks in _retries(verdicts, blank, run, reference).items():
        variables: defaultdict[Key, dict[str, bytes]] = defaultdict(dict)
        for key, name in need:
            variables[key][name] = reference.variables[key][name]
        only = {cell.key: frozenset(c.name for c in each) for cell, each in checks.items()}
        runnable = frozenset(name for key, name in need if all(map(_ran, verdicts.get(key, ()))))
        notebooks = run.plan.notebooks(only, replace=dict(variables), runnable=runnable)
        job = replace(run.job, notebooks=notebooks, draws=False, fail_fast=False)
        judge = replace(run, transcript=bench.execute(job)).judge
        names = tuple(sorted(name for _, name in need))
        for key, again in judge.checks(checks, bench.comparer).items():
            retried |= {(key, verdict.name): (verdict, names) for verdict in again}
    return {
        key: [_merged(v, *retried[key, v.name]) if (key, v.name) in retried else v for v in first]
        for key, first in verdicts.items()
    }


def _ran(verdict: Verdict) -> bool:
    """Whether the answer came to an end within the limits, and used nothing forbidden."""
    raised = verdict.reason is not None and verdict.reason.kind is Why.NAMED_ERROR
    return raised or verdict.kind in (VerdictKind.PASSED, VerdictKind.WRONG_VALUE)


def _retries(
    verdicts: Verdicts, blank: Collection[Key], run: Run, reference: Reference
) -> dict[Need, Checks]:
    """Checks that need the same names share a run. No other check sees those names replaced."""
    retries: defaultdict[Need, Checks] = defaultdict(dict)
    makers: dict[tuple[str, str], list[GradedCell]] = {}
    for cell in run.plan.assignment.graded_cells:
        key, own_names = cell.key, reference.names.get(cell.key, set())
        for name in own_names:
            earlier = makers.get((cell.notebook, name), [])
            same_answer = [each for each in earlier if each.answer_ids == cell.answer_ids]
            makers[cell.notebook, name] = [*same_answer, cell]
        if key in blank or key not in verdicts:
            continue
        for check, verdict in zip(reference.checks[key], verdicts[key], strict=True):
            need = frozenset(
                (owners[0].key, name)
                for name in set(check.uses) - own_names
                if (owners := makers.get((cell.notebook, name)))
                and name in reference.variables.get(owners[0].key, ())
                and not all(each.passed for o in owners for each in verdicts.get(o.key, ()))
            )
            if need and not verdict.passed:
                retries[need].setdefault(cell, []).append(check)
    return retries


def _merged(first: Verdict, second: Verdict, names: tuple[str, ...]) -> Verdict:
    """The verdict after a retry.

    The second run had reference values in reach, and could spell them out by how it fails. So the
    student learns only whether it passed, or failed just as the first one did.
    """
    if second.passed:
        return replace(second, followed=names)
    still_fails = Reason(Why.STILL_FAILS, (" and ".join(f"`{name}`" for name in names),))
    reason = first.reason if second.reason == first.reason else still_fails
    return replace(second, reason=reason, detail=first.detail, retried=names)
