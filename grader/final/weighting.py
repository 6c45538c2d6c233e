"""From one student's scores to their final grade. Pure arithmetic, in exact fractions."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from fractions import Fraction
from math import floor

from grader.course.term_rules import Category, Rules


@dataclass(frozen=True)
class Part:
    """One student's result in one assignment or imported item."""

    points: float
    score: float | None = None
    """None if it is excused, or not final."""
    note: str = ""
    is_excused: bool = False

    @property
    def is_open(self) -> bool:
        return self.score is None and not self.is_excused


@dataclass(frozen=True)
class Outcome:
    categories: dict[str, float | None]
    """Percentages. None for one that has nothing that counts, or something not final."""
    dropped: frozenset[str]
    weights: dict[str, float]
    """What each category counts for with this student, in percent."""
    percent: float | None = None
    """None while anything is not final."""
    grade: str = ""
    failed: tuple[str, ...] | None = None
    """The pass marks that were missed. None if there is none, or no final grade."""


def weigh(rules: Rules, parts: Mapping[str, Part]) -> Outcome:
    shares, dropped = dict[str, Fraction](), set[str]()
    for name, category in rules.categories.items():
        own = {item: parts[item] for item in category.items}
        counted = {item: part for item, part in own.items() if not part.is_excused and part.points}
        if counted and not any(part.is_open for part in own.values()):
            shares[name], lowest = _category(category, counted)
            dropped.update(lowest)
    percents = {
        name: _percent(shares[name]) if name in shares else None for name in rules.categories
    }
    weights = {name: _exact(rules.categories[name].weight) for name in shares}
    # The weight of a category that is wholly excused goes to the others.
    whole = sum(weights.values(), Fraction())
    if not whole or any(part.is_open for part in parts.values()):
        return Outcome(percents, frozenset(dropped), {})
    percent = _percent(sum(shares[name] * weights[name] for name in shares) / whole)
    marks = [(name, percents[name], one.pass_mark) for name, one in rules.categories.items()]
    marks = [one for one in (("the total", percent, rules.pass_mark), *marks) if one[2] is not None]
    failed = tuple(
        f"{name} is below {mark:g}%"
        for name, own, mark in marks
        if own is not None and own < (mark or 0)
    )
    reached = [grade for grade, least in rules.scale.items() if least <= percent]
    # Missing a category's pass mark fails the course, however good the total is.
    is_barred = any(
        own is not None and own < (mark or 0)
        for _, own, mark in marks[rules.pass_mark is not None :]
    )
    grade = (min if is_barred else max)(reached, key=rules.scale.__getitem__, default="")
    used = {name: _percent(weight / whole) for name, weight in weights.items()}
    return Outcome(percents, frozenset(dropped), used, percent, grade, failed if marks else None)


def _category(category: Category, parts: Mapping[str, Part]) -> tuple[Fraction, Sequence[str]]:
    """The share earned, and the items whose dropping makes it highest. One is always kept."""
    size = {
        item: _exact(part.points) if category.by_points else Fraction(1)
        for item, part in parts.items()
    }
    earned = {
        item: size[item] * _exact(part.score or 0) / _exact(part.points)
        for item, part in parts.items()
    }
    drops, share = min(category.drop_lowest, len(parts) - 1), Fraction(-1)
    # Where items differ in size, the lowest percentage is not always the best to drop. Those
    # that fall furthest short of the best share so far are, and the share then only rises.
    while True:
        ranked = sorted(parts, key=lambda item: earned[item] - share * size[item])
        kept = ranked[drops:]
        better = Fraction(sum(earned[item] for item in kept), sum(size[item] for item in kept))
        if better == share or not drops:
            return better, ranked[:drops]
        share = better


def _exact(number: float) -> Fraction:
    """As it was written, so that 0.1 + 0.2 of 0.6 is exactly half."""
    return Fraction(round(number * 10**9), 10**9)


def _percent(share: Fraction) -> float:
    """To two places, with a half rounded up. Marks and the scale apply to what is shown."""
    return floor(share * 10_000 + Fraction(1, 2)) / 100
