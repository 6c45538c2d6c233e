"""How each question and each check worked in this class."""

import math
from array import array
from collections import Counter, defaultdict
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from grader.record.grades import Grade

FEWEST_STUDENTS = 8
"""Below this, neither a correlation nor "the strongest third" says anything."""
Question = tuple[str, str]
"""Notebook and title."""


@dataclass(frozen=True)
class Item:
    notebook: str
    title: str
    points: float
    blank: int
    unmarked: int
    mean: float | None
    """The share of its points that the class earned, so an easy question is near 1."""
    discrimination: float | None
    """The correlation of its score with the score on the other questions."""


@dataclass(frozen=True)
class Suspect:
    """A check that most of the strongest students fail."""

    title: str
    check: str
    failed: int
    strong: int


class Column:
    """A number for some of the students, and NaN for the others."""

    def __init__(self) -> None:
        self.values = array("d")

    def set(self, student: int, value: float) -> None:
        self.values.extend([math.nan] * (student - len(self.values)) + [value])

    def of(self, students: int) -> NDArray[np.float64]:
        return np.array([*self.values, *[math.nan] * (students - len(self.values))])


class Items:
    def __init__(self) -> None:
        self.students = 0
        self.points: dict[Question, float] = {}
        self.blank: Counter[Question] = Counter()
        self.earned: defaultdict[Question, Column] = defaultdict(Column)
        self.passed: defaultdict[tuple[Question, str, str], Column] = defaultdict(Column)

    def add(self, grade: Grade) -> None:
        earned: defaultdict[Question, float] = defaultdict(float)
        points: defaultdict[Question, float] = defaultdict(float)
        question_of = {}
        for mark in grade.cells:
            question = question_of[mark.notebook, mark.grade_id] = mark.notebook, mark.title
            earned[question] += math.nan if mark.earned is None else mark.earned
            points[question] += mark.points
        self.points |= points
        for question, score in earned.items():
            self.earned[question].set(self.students, score)
        scores = grade.result.scores if grade.result else ()
        blank, tried = set[Question](), set[Question]()
        for one in scores:
            question = question_of[one.notebook, one.grade_id]
            (blank if one.blank else tried).add(question)
            for verdict in () if one.blank else one.verdicts:
                self.passed[question, one.grade_id, verdict.name].set(self.students, verdict.passed)
        self.blank.update(blank - tried)
        self.students += 1

    def items(self) -> list[Item]:
        items = []
        for question, points in self.points.items():
            earned = self.earned[question].of(self.students)
            # Blank answers have their 0 at once, so those marked so far are no fair sample.
            unmarked = int(np.isnan(earned).sum())
            mean = float(earned.mean() / points) if points and not unmarked else None
            correlation = None if unmarked else _correlation(earned, self._rest(question))
            items.append(Item(*question, points, self.blank[question], unmarked, mean, correlation))
        return items

    def suspects(self) -> list[Suspect]:
        found = []
        for (question, _, check), column in self.passed.items():
            passed, rest = column.of(self.students), self._rest(question)
            tried = ~np.isnan(passed)
            if tried.sum() >= FEWEST_STUDENTS:
                strong = passed[tried & (rest >= np.quantile(rest[tried], 2 / 3))]
                if strong.mean() < 0.5:
                    found.append(Suspect(question[1], check, int((strong == 0).sum()), len(strong)))
        return found

    def _rest(self, question: Question) -> NDArray[np.float64]:
        """Each student's score on the other questions that are marked for the whole class."""
        others = (one.of(self.students) for key, one in self.earned.items() if key != question)
        return sum((one for one in others if not np.isnan(one).any()), np.zeros(self.students))


def _correlation(first: NDArray[np.float64], second: NDArray[np.float64]) -> float | None:
    if len(first) < FEWEST_STUDENTS or np.ptp(first) < 1e-9 or np.ptp(second) < 1e-9:
        return None
    return float(np.corrcoef(first, second)[0, 1])
