"""What an audit found."""

from collections import Counter
from dataclasses import dataclass, field
from enum import StrEnum

from grader.audit.mutants import Mutant
from grader.audit.variations.search import WeakSpot
from grader.diagnosis.exercises import Exercise


class Trial(StrEnum):
    SOLUTION = "solution"
    BLANK = "blank"
    RIGHT = "right"
    WRONG = "wrong"
    DEGENERATE = "degenerate"
    MUTANT = "mutants"


@dataclass(frozen=True)
class Finding:
    question: str
    problem: str
    details: tuple[str, ...] = ()
    survivor: Mutant | None = None
    excuse: str = ""
    """For a survivor, the block that excuses it as equivalent."""
    work: tuple[Exercise, str] | None = None
    """The wrong answer that earns full marks, if that is what was found."""
    spot: WeakSpot | None = None
    """An input that tells it from the solution."""


@dataclass
class Tally:
    """One question's trials."""

    run: Counter[Trial] = field(default_factory=Counter)
    as_expected: Counter[Trial] = field(default_factory=Counter)
    equivalent: int = 0

    def count(self, trial: Trial, as_expected: bool) -> None:
        self.run[trial] += 1
        self.as_expected[trial] += as_expected


@dataclass
class Audit:
    assignment: str
    questions: dict[str, Tally] = field(default_factory=dict)
    findings: list[Finding] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    """Worth knowing, but no fault of the tests."""
    weak_spots: list[WeakSpot] = field(default_factory=list)
    """In the work that was handed in. They are for a person to weigh, and fail no audit."""

    @property
    def passed(self) -> bool:
        return not self.findings

    @property
    def total(self) -> Tally:
        tallies = self.questions.values()
        return Tally(
            sum((tally.run for tally in tallies), Counter()),
            sum((tally.as_expected for tally in tallies), Counter()),
            sum(tally.equivalent for tally in tallies),
        )

    @property
    def caught_share(self) -> float:
        """The share of mutants that the tests caught, before any is excused as equivalent."""
        total = self.total
        return total.as_expected[Trial.MUTANT] / (total.run[Trial.MUTANT] or 1)
