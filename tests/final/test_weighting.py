import random
from itertools import combinations

import pytest

from grader.course.term_rules import Category, Rules
from grader.final.weighting import Part, weigh

SCALE = {"A": 90, "C": 50, "F": 0}


def test_dropping_by_points_drops_what_helps_the_student_most():
    dice = random.Random(0)
    for _ in range(300):
        sizes = [dice.choice([1, 5, 10, 100]) for _ in range(dice.randint(2, 6))]
        parts = {f"a{n}": Part(size, dice.randint(0, size + 1)) for n, size in enumerate(sizes)}
        drops = dice.randrange(len(parts))
        rules = Rules(categories={"all": Category(100, tuple(parts), {}, drops, by_points=True)})
        best = max(
            100 * sum(one.score for one in kept) / sum(one.points for one in kept)
            for kept in combinations(parts.values(), len(parts) - drops)
        )
        outcome = weigh(rules, parts)
        assert outcome.percent == pytest.approx(best, abs=0.0051)
        assert len(outcome.dropped) == drops


@pytest.mark.parametrize(
    ("homework", "exam", "percent", "grade", "failed"),
    [
        (Part(0.6, 0.1 + 0.2), Part(10, 5), 50, "C", ()),
        (Part(100, 89.99), Part(100, 90), 90, "A", ()),
        (Part(100, 89.98), Part(100, 90), 89.99, "C", ()),
        (Part(10, 10), Part(10, 3), 65, "F", ("exam is below 40%",)),
        (Part(10, 0), Part(10, 9), 45, "F", ("the total is below 50%",)),
        (Part(10, 9), Part(10, is_excused=True), 90, "A", ()),
        (Part(10, 9), Part(10), None, "", None),
        (Part(10, is_excused=True), Part(10, is_excused=True), None, "", None),
    ],
)
def test_marks_and_scale_apply_to_the_percentage_that_is_shown(
    homework, exam, percent, grade, failed
):
    categories = {"homework": Category(50, ("hw",)), "exam": Category(50, ("exam",), pass_mark=40)}
    outcome = weigh(Rules(0, 50, categories, SCALE), {"hw": homework, "exam": exam})
    assert (outcome.percent, outcome.grade, outcome.failed) == (percent, grade, failed)


def test_excused_work_uses_up_no_drop_and_one_score_is_always_kept():
    rules = Rules(categories={"all": Category(100, ("a", "b", "c"), drop_lowest=2)})
    outcome = weigh(rules, {"a": Part(10, 2), "b": Part(10, 7), "c": Part(10, is_excused=True)})
    assert (outcome.percent, outcome.dropped) == (70, {"a"})
