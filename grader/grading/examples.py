"""Find a counterexample for each failed check, in a run that holds no secret.

The warm process that scores has every hidden test in its memory, and so has each of its forks.
Examples therefore run in a warm process of their own, which is given only the public tests. Their
job has no seed of a scoring case, and nothing of the solution stands in for the student's code.
"""

import threading
from collections.abc import Callable
from contextlib import AbstractContextManager, ExitStack
from dataclasses import replace

from grader.assignment.graded_cells import Key
from grader.checks.failure_messages import Why
from grader.checks.verdict import Example, Verdict, VerdictKind
from grader.engine.host.supervisor import MachineFault
from grader.engine.transcript import Checked
from grader.grading.bench import Bench
from grader.grading.notebook_run import Options, Run, run_work
from grader.grading.plan import Plan
from grader.grading.reference import Reference, read_reference
from grader.grading.score import Scored
from grader.record.result import CellScore

SHARE_OF_TIMEOUT = 0.1
"""An answer that has used up a whole timeout gets this much of one to show where it hangs."""


class Examples:
    """Starts its warm process when the first submission needs it. Use it from any thread."""

    def __init__(
        self, bench: Bench, open_public: Callable[[], AbstractContextManager[Bench]]
    ) -> None:
        self._scoring, self._open_public = bench, open_public
        self._stack, self._lock = ExitStack(), threading.Lock()
        self._public: Bench | None = None
        self._ready: tuple[Bench, Reference] | None = None

    def warm_up(self) -> None:
        """Start the process now, on a core that would wait while the other one starts."""
        if self._scoring.assignment.has_checks and self._scoring.jobs > 1:
            with self._lock:
                self._bench()

    def _bench(self) -> Bench:
        if self._public is None:
            whole = self._scoring.assignment
            if whole.has_secret_tests:
                self._public = self._stack.enter_context(self._open_public())
            else:
                self._public = replace(self._scoring, assignment=whole.public)
        return self._public

    def close(self) -> None:
        self._stack.close()

    def add_to(self, scored: Scored, reference: Reference) -> Scored:
        """The same scores, with examples on the verdicts. `reference` is that of scoring."""
        wanted = {
            score.key: names
            for score in scored.scores
            if (names := _worth_trying(score, reference.checks.get(score.key, [])))
        }
        if not wanted or scored.run.transcript.abandoned:
            return scored
        try:
            found = self._find(scored.run, wanted)
        except MachineFault:  # The scores are sound, and must not be lost for want of an example.
            return scored
        scores = (_with_examples(each, found.get(each.key, {})) for each in scored.scores)
        return replace(scored, scores=tuple(scores))

    def _prepared(self) -> tuple[Bench, Reference]:
        with self._lock:
            if self._ready is None:
                whole = self._scoring.assignment
                bench, trusted = self._bench(), replace(self._scoring, assignment=whole.public)
                # The solution needs no keeping from secrets, so it runs while that process starts.
                tests = [cell.grade_id for cell in whole.graded_cells if not cell.manual]
                run = run_work(whole.answered({}), trusted, Options(only=tests, is_reference=True))
                self._ready = bench, read_reference(run)
            return self._ready

    def _find(self, first: Run, wanted: dict[Key, frozenset[str]]) -> dict[Key, dict[str, Example]]:
        bench, reference = self._prepared()
        plan, limits = Plan(bench.assignment, first.plan.work), first.job.limits
        if slow := _timed_out(first):
            shorter = max(limits.seconds * SHARE_OF_TIMEOUT, min(limits.seconds, 1))
            limits = replace(limits, seconds=shorter)
        job = replace(
            first.job,
            notebooks=plan.notebooks(wanted),
            pools=bench.assignment.pools,
            limits=limits,
            draws=False,
        )
        run = replace(first, plan=plan, job=job, transcript=bench.execute(job), is_public=True)
        # A cell that was cut short only here has left the notebook in another state.
        if any(not plan.cells[number].cell.is_test for number in _timed_out(run) - slow):
            return {}
        expected = {
            cell: [check for check in reference.checks[cell.key] if check.name in wanted[cell.key]]
            for cell in bench.assignment.graded_cells
            if cell.key in wanted and cell.key in reference.checks.keys() - reference.faults.keys()
        }
        return {
            key: {verdict.name: verdict.example for verdict in verdicts if verdict.example}
            for key, verdicts in run.judge.checks(expected, self._scoring.comparer).items()
        }


def _timed_out(run: Run) -> set[int]:
    slow = {(each.notebook, each.index) for each, why in run.failures() if why.cause == "timeout"}
    return {n for n, each in run.plan.cells.items() if (each.notebook, each.index) in slow}


def _is_explainable(verdict: Verdict) -> bool:
    is_plain = verdict.reason is not None and verdict.reason.kind in (Why.STUB, Why.TAMPERED)
    return verdict.kind in (VerdictKind.WRONG_VALUE, VerdictKind.ERROR) and not is_plain


def _worth_trying(score: CellScore, checks: list[Checked]) -> frozenset[str]:
    """The failed checks that can run without a secret, or else the cell's checks with cases."""
    generated = {check.name for check in checks if check.cases}
    failed = [each for each in score.verdicts if checks and _is_explainable(each)]
    names = {each.name for each in failed if not each.hidden or each.name in generated}
    if score.blank or not failed:
        return frozenset()
    return frozenset(names if names & generated else names | generated)


def _with_examples(score: CellScore, found: dict[str, Example]) -> CellScore:
    """A failed check without an example of its own takes one that a passed check has found."""
    passed = {verdict.name for verdict in score.verdicts if verdict.passed and not verdict.followed}
    spare = [example for name, example in found.items() if name in passed]
    verdicts = []
    for verdict in score.verdicts:
        example = None
        if _is_explainable(verdict):
            example = found.get(verdict.name) or (spare.pop(0) if spare else None)
        # Under the shorter limit, code that is merely slow would seem to hang.
        is_slow = example is not None and example.reason.kind is Why.TIMEOUT
        hung = verdict.reason is not None and verdict.reason.kind is Why.TIMEOUT
        verdicts.append(replace(verdict, example=None if is_slow and not hung else example))
    return replace(score, verdicts=tuple(verdicts))
