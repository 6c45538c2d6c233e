"""Turn a transcript into verdicts. What is compared, and how, comes from the reference alone."""

import hashlib
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from math import isnan
from typing import TYPE_CHECKING

import msgspec

from grader.assignment.graded_cells import GradedCell, Key
from grader.checks import messages
from grader.checks.runner import Observation
from grader.engine.host.engine import Engine
from grader.engine.job import Limits
from grader.engine.transcript import Checked, Compared, Failure, Finished, Raised, Transcript
from grader.grading.failure_messages import error_type, explain
from grader.grading.plan import Plan
from grader.record.result import Verdict

if TYPE_CHECKING:
    from grader.checks.compare.dispatch import Mismatch

Pair = tuple[bytes, Observation]
REMEMBERED = 20_000


class Comparer:
    """Compares each distinct value once. Most of a class gives the same few."""

    def __init__(self, engine: Engine, limits: Limits) -> None:
        self.engine, self.limits = engine, limits
        self.known: dict[tuple[bytes, Observation], Mismatch | None] = {}

    def __call__(self, pairs: Sequence[Pair]) -> "dict[Pair, Mismatch | None]":
        from grader.checks.compare.dispatch import Mismatch, compare, runs_code

        if len(self.known) > REMEMBERED:
            self.known = {}
        known = self.known
        keys = {pair: (hashlib.sha256(pair[0]).digest(), pair[1]) for pair in pairs}
        new = [pair for pair, key in keys.items() if key not in known]
        confined = [pair for pair in new if runs_code(pair[1])]
        transcript = self.engine.compare(confined, self.limits)
        for number, pair in enumerate(confined):
            said = [e.mismatch for e in transcript.cells[number] if isinstance(e, Compared)]
            unjudged = "The value is not of a form that can be judged.", "The rule hung.", "error:"
            fields = said[0] if said else unjudged
            known[keys[pair]] = Mismatch(*fields) if fields else None
        known.update({keys[pair]: compare(*pair) for pair in new if keys[pair] not in known})
        return {pair: known[key] for pair, key in keys.items()}


class Judge:
    """For one transcript."""

    def __init__(self, plan: Plan, transcript: Transcript, limits: Limits) -> None:
        self.plan, self.transcript, self.limits = plan, transcript, limits

    def checks(
        self,
        expected: Mapping[GradedCell, Sequence[Checked]],
        comparer: Comparer,
    ) -> dict[Key, list[Verdict]]:
        matched = [
            (question, reference, self._arrival(question, reference))
            for question, references in expected.items()
            for reference in references
        ]
        pairs = [pair for _, reference, got in matched for pair in _pairs(got, reference)]
        mismatches = comparer(pairs) if pairs else {}
        verdicts: dict[Key, list[Verdict]] = {question.key: [] for question in expected}
        for question, reference, got in matched:
            found = (mismatches[pair] for pair in _pairs(got, reference))
            wrong = {ordinal: mismatch for ordinal, mismatch in enumerate(found) if mismatch}
            verdicts[question.key].append(self._verdict(question, reference, got, wrong))
        return verdicts

    def _arrival(self, question: GradedCell, reference: Checked) -> Checked | None:
        events = self.transcript.cells[self.plan.numbers[question.key]]
        found = [e for e in events if isinstance(e, Checked) and e.name == reference.name]
        if len(found) > 1:
            return msgspec.structs.replace(found[0], failure=Failure("tampered"))
        return found[0] if found else None

    def _verdict(
        self,
        question: GradedCell,
        reference: Checked,
        got: Checked | None,
        wrong: "dict[int, Mismatch]",
    ) -> Verdict:
        hidden = question.hides(reference.name)
        failed = Verdict(reference.name, False, reference.weight, hidden, hint=reference.hint)
        if got is None:
            return self._failed(failed, question, self._failure(question) or Failure("tampered"))
        if got.forbidden:
            entry = got.forbidden if got.forbidden in reference.forbid else "a library"
            reason = messages.explain_forbidden(entry)
            return replace(failed, reason=reason, fingerprint=f"forbidden:{entry}")
        if got.failure and not (wrong and got.failure.cause == "error"):
            return self._failed(failed, question, got.failure)
        if wrong:
            # Which of the values are right is part of the behaviour, and so is a later error.
            marks = [(n, each.fingerprint) for n, each in wrong.items()], len(got.observations)
            fingerprint = hashlib.sha256(repr(marks).encode()).hexdigest()[:16]
            first = wrong[min(wrong)]
            return replace(
                failed, reason=first.reason, detail=first.detail, fingerprint=fingerprint
            )
        if len(got.observations) != len(reference.observations):
            return replace(failed, reason=messages.DIFFERENT_COUNT, fingerprint="error:count")
        return replace(failed, passed=True, hint="")

    def plain(self, question: GradedCell) -> tuple[float, Verdict]:
        """The points and the verdict of a test cell without checks."""
        verdict = Verdict("Hidden tests" if question.has_hidden else "Tests", False)
        verdict = replace(verdict, hidden=question.has_hidden)
        if failure := self._failure(question):
            return 0, self._failed(verdict, question, failure)
        events = self.transcript.cells[self.plan.numbers[question.key]]
        number = next(event.number for event in events if isinstance(event, Finished))
        if number is None or number >= question.points:
            return question.points, replace(verdict, passed=True)
        earned = 0 if isnan(number) else max(number, 0)
        reason = (
            "Your result meets only part of the test." if earned else "No part of the test passed."
        )
        fingerprint = f"error:earned {earned:g}"
        return earned, replace(
            verdict, reason=reason, detail=f"score: {number}", fingerprint=fingerprint
        )

    def _failure(self, question: GradedCell) -> Failure | None:
        """Silence is no pass: a cell must be known to have finished, once."""
        events = self.transcript.cells[self.plan.numbers[question.key]]
        if raised := next((event for event in events if isinstance(event, Raised)), None):
            return raised.failure
        finishes = sum(isinstance(event, Finished) for event in events)
        if finishes == 1:
            return None
        return Failure("tampered" if finishes else self.transcript.abandoned or "crash")

    def _failed(self, verdict: Verdict, question: GradedCell, failure: Failure) -> Verdict:
        reason, detail = explain(failure, self.plan, self.limits), failure.text
        if failure.kind == "NameError" and (cause := next(self._answer_failures(question), None)):
            failure, detail = cause, f"{detail}\nThe answer cell: {cause.text}"
            reason = explain(cause, self.plan, self.limits)
            if cause.kind != "NotImplementedError":
                reason = f"Your answer cell did not run to its end. {reason}"
        fingerprint = f"error:{error_type(failure)}"
        return replace(verdict, reason=reason, detail=detail, fingerprint=fingerprint)

    def _answer_failures(self, question: GradedCell) -> Iterator[Failure]:
        for grade_id in question.answer_ids:
            events = self.transcript.cells[self.plan.numbers[question.notebook, grade_id]]
            yield from (event.failure for event in events if isinstance(event, Raised))


def _pairs(got: Checked | None, reference: Checked) -> list[Pair]:
    values = [value for value, _ in got.observations] if got else []
    references = [Observation(*each) for each in reference.observations]
    return list(zip(values, references, strict=False))


def share(points: float, verdicts: Sequence[Verdict]) -> float:
    """A cell's points are shared among its checks by weight."""
    if all(verdict.passed for verdict in verdicts):
        return points
    total = sum(verdict.weight for verdict in verdicts)
    passed = sum(verdict.weight for verdict in verdicts if verdict.passed)
    return round(points * passed / total, 6) if total else 0
