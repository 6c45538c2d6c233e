"""Decide a check and write its verdict as text, for a notebook's kernel and the judge alike."""

import hashlib
from collections.abc import Sequence
from dataclasses import dataclass, replace
from enum import StrEnum
from textwrap import indent

from grader.checks.failure_messages import Reason, Why


class VerdictKind(StrEnum):
    PASSED = "passed"
    WRONG_VALUE = "wrong value"
    FORBIDDEN = "forbidden"
    ERROR = "error"
    """Any failure without a value to compare: an exception, a limit, an assert test."""


@dataclass(frozen=True)
class Mismatch:
    """How one observed value differs from the reference."""

    reason: Reason
    detail: str
    """Both values, for staff and for visible checks."""
    fingerprint: str
    """Equal for equal wrong values."""


@dataclass(frozen=True)
class Example:
    """An input that an answer fails. It comes from a run without secrets, so it is safe to show."""

    code: str
    """Calls that the student can paste. Empty for a visible check, whose code they have."""
    reason: Reason
    """How the result is wrong, or the error and the student's own line."""
    detail: str
    """What they got and what was expected, or the error's message."""

    def text(self) -> str:
        return "\n".join(filter(None, [self.code, self.detail, str(self.reason)]))


@dataclass(frozen=True)
class Verdict:
    """The outcome of one check, or of a whole assert test.

    `weight` and `hint` are copied from the check. Nothing else here depends on them, so they can
    be replaced without another run, and `share` then gives the new points.
    """

    name: str
    kind: VerdictKind = VerdictKind.PASSED
    weight: float = 1
    hidden: bool = False
    reason: Reason | None = None
    """Why it failed. Safe to show to the student."""
    detail: str = ""
    """Values and messages of the run. For staff only: they may carry hidden inputs."""
    hint: str = ""
    fingerprint: str = ""
    """Equal for submissions that fail this check in the same way, and empty for a pass."""
    followed: tuple[str, ...] = ()
    """The names whose reference version made the check pass."""
    retried: tuple[str, ...] = ()
    """The names with whose reference version the check still failed."""
    example: Example | None = None

    @property
    def passed(self) -> bool:
        return self.kind is VerdictKind.PASSED

    def failed(self, reason: Reason, detail: str = "", fingerprint: str = "") -> "Verdict":
        """This verdict as an error. By default, errors with one kind of reason count as alike."""
        fingerprint = fingerprint or reason.kind.value
        return replace(
            self, kind=VerdictKind.ERROR, reason=reason, detail=detail, fingerprint=fingerprint
        )

    def text(self, *, detail: bool = True, hint: bool = True) -> str:
        """A line with a tick or a cross, and the explanation indented below it."""
        if self.passed:
            credit = f" (with the reference's {', '.join(self.followed)})" * bool(self.followed)
            return f"✓ {self.name}{credit}"
        example = self.example if self.example and (self.example.code or not detail) else None
        shown = example.text().removesuffix(f"\n{self.reason}") if example else ""
        lines = [
            str(self.reason),
            indent(self.detail, "  ") if detail and (self.hidden or not example) else "",
            f"For example:\n{indent(shown, '  ')}" if shown else "",
            f"Hint: {self.hint}" if hint and self.hint else "",
        ]
        return "\n".join([f"✗ {self.name}", *(indent(line, "  ") for line in lines if line)])


def decide(
    verdict: Verdict,
    *,
    forbidden: str,
    mismatches: Sequence[Mismatch | None],
    observed: int,
    expected: int,
) -> Verdict:
    """The final verdict on a check.

    `verdict` is a pass if the check ran to its end, and otherwise says what stopped it.
    `mismatches` has an item for each value that was compared with the reference.
    """
    if forbidden:
        failed = verdict.failed(Reason(Why.FORBIDDEN, (forbidden,)), fingerprint=forbidden)
        return replace(failed, kind=VerdictKind.FORBIDDEN)
    wrong = [(position, each) for position, each in enumerate(mismatches) if each]
    # A wrong value often causes the exception that follows it, so it is the better explanation.
    if wrong and (verdict.reason is None or verdict.reason.kind in _EXCEPTIONS):
        # Which values are right is part of the fingerprint, and so is how far the check got.
        parts = [(position, each.fingerprint) for position, each in wrong], observed
        fingerprint = hashlib.sha256(repr(parts).encode()).hexdigest()[:16]
        first = wrong[0][1]
        failed = verdict.failed(agreed_reason(first, mismatches), first.detail, fingerprint)
        return replace(failed, kind=VerdictKind.WRONG_VALUE)
    if verdict.passed and observed != expected:
        return verdict.failed(Reason(Why.COUNT))
    return verdict


def agreed_reason(one: Mismatch, mismatches: Sequence[Mismatch | None]) -> Reason:
    """One wrong value can look flipped or rounded by chance. That is said only if all look so."""
    alike = (each.reason for each in mismatches if each and each.reason.label == one.reason.label)
    if one.reason.kind in _PATTERNS and any(each.kind in _OTHERWISE for each in alike):
        return replace(one.reason, kind=Why.WRONG_VALUE)
    return one.reason


_PATTERNS = (
    *(Why.SIGN, Why.PERCENTAGE, Why.FRACTION, Why.ROUNDED, Why.NEARLY),
    *(Why.REORDERED, Why.TRANSPOSED),
)
_OTHERWISE = (Why.WRONG_VALUE, Why.WRONG_VALUES)
_EXCEPTIONS = (Why.NAMED_ERROR, Why.OTHER_ERROR, Why.STUB, Why.ASSERTION, Why.NOT_RAISED)


def share(points: float, verdicts: Sequence[Verdict]) -> float:
    """The part of a cell's points that its passed checks earn, by weight."""
    if all(verdict.passed for verdict in verdicts):
        return points
    total = sum(verdict.weight for verdict in verdicts)
    passed = sum(verdict.weight for verdict in verdicts if verdict.passed)
    return round(points * passed / total, 6) if total else 0
