"""How many have handed in, and what they scored. Every command and page shows these figures."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from statistics import fmean

from grader.assignment.graded_cells import Key
from grader.record.grades import UNSCORED, Grade
from grader.record.result import Status


@dataclass
class ClassFigures:
    """Totals cannot be compared while some answers wait for a mark, so until then the scores are
    the automatic points. Work that is held, unreadable or not graded has no score."""

    handed_in: int = 0
    awaiting_marking: int = 0
    _totals: list[float] = field(default_factory=list)
    _automatic: list[float] = field(default_factory=list)
    _tests: list[Key] = field(default_factory=list)
    _points: float = 0
    _automatic_points: float = 0

    @classmethod
    def of(cls, grades: Iterable[Grade]) -> "ClassFigures":
        figures = cls()
        for grade in grades:
            figures.add(grade)
        return figures

    def add(self, grade: Grade) -> None:
        self.handed_in += grade.status not in (Status.MISSING, Status.EXCUSED)
        self.awaiting_marking += grade.status is Status.AWAITING_MARKING
        self._points = grade.points
        if grade.has_score:
            if not self._totals:
                tests = [cell for cell in grade.assignment.graded_cells if not cell.manual]
                self._tests = [cell.key for cell in tests]
                self._automatic_points = sum(cell.points for cell in tests)
            rows = grade.entry.scores
            self._automatic.append(sum([rows.get(k, UNSCORED).earned or 0 for k in self._tests]))
            self._totals.append(grade.total)

    @property
    def is_automatic(self) -> bool:
        return bool(self.awaiting_marking and self._automatic_points)

    @property
    def scores(self) -> list[float]:
        return self._automatic if self.is_automatic else self._totals

    @property
    def out_of(self) -> float:
        return self._automatic_points if self.is_automatic else self._points

    @property
    def mean(self) -> float | None:
        return round(fmean(self.scores), 2) if self.scores else None

    @property
    def summary(self) -> str:
        """Such as "Mean of 28 automatic scores: 61.25 of 92"."""
        if self.mean is None:
            return ""
        noun = "automatic score" if self.is_automatic else "total"
        count = len(self.scores)
        return f"Mean of {count} {noun}{'s' * (count > 1)}: {self.mean:g} of {self.out_of:g}"
