"""What grading found out about one submission."""

from dataclasses import dataclass
from enum import StrEnum


class Status(StrEnum):
    GRADED = "graded"
    REPAIRED = "repaired"
    TIMED_OUT = "timed out"
    CRASHED = "crashed"
    UNREADABLE = "unreadable"
    MISSING = "missing"
    AWAITING_MARKING = "awaiting marking"
    NOT_GRADED = "not graded"


@dataclass(frozen=True)
class Verdict:
    """The outcome of one check, or of a whole plain test cell."""

    name: str
    passed: bool
    weight: float = 1
    hidden: bool = False
    reason: str = ""
    """Why it failed. Safe for the student: it holds nothing that the run produced."""
    detail: str = ""
    """Values and messages of the run. For staff only: they may carry hidden inputs."""
    hint: str = ""
    behaviour: str = ""
    """Equal for submissions that fail this check in the same way, and empty for a pass.

    It starts with "error:" or "forbidden:" unless a wrong value was compared.
    """
    followed: tuple[str, ...] = ()
    """The names whose reference version made the check pass."""
    retried: tuple[str, ...] = ()
    """The names with whose reference version the check still failed, in the way given here."""


@dataclass(frozen=True)
class Score:
    """One cell that carries points."""

    notebook: str
    grade_id: str
    title: str
    """From the heading above the cell. Cells with one title make up a question."""
    points: float
    earned: float | None
    """None while it takes a person to say."""
    manual: bool
    answer_ids: tuple[str, ...]
    """The answer cells that are scored here: those right above a test, or the cell itself."""
    answer: str
    """The student's text in those cells."""
    blank: bool
    verdicts: tuple[Verdict, ...] = ()

    @property
    def behaviour(self) -> tuple[str, ...]:
        return tuple(verdict.behaviour for verdict in self.verdicts)


@dataclass(frozen=True)
class Result:
    student: str
    status: Status
    scores: tuple[Score, ...]
    repairs: tuple[str, ...] = ()
    """What was mended or could not be read, for staff and student."""
    flags: tuple[str, ...] = ()
    """What a person should look at, for staff only."""
    code: str = ""
    """The code cells that the student wrote or changed."""
    inputs: str = ""
    """A digest of the assignment and the submission."""
    environment: str = ""
    """A digest of the library versions and the settings."""

    @property
    def earned(self) -> float:
        return sum(score.earned or 0 for score in self.scores)

    @property
    def automatic_points(self) -> float:
        return sum(score.points for score in self.scores if not score.manual)
