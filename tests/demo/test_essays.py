from difflib import SequenceMatcher
from itertools import combinations
from random import Random

import pytest
from courses import essay, make_course

from grader.course.config import Course
from grader.demo.essays import LABEL, Essays
from grader.release.build import from_source

MODEL = """
### BEGIN SOLUTION
A larger `k` gives a smoother boundary, because more neighbours vote.
The training accuracy falls. With 150 neighbours every flower gets the same label.
### END SOLUTION
"""


@pytest.fixture(scope="module")
def essays(tmp_path_factory):
    root = make_course(tmp_path_factory.mktemp("essays"), [essay("why", 3, MODEL)])
    assignment = from_source(Course.load(root), "hw")
    return Essays(assignment, assignment.graded_cells[0], 0)


def written(essays, ability):
    return [essays.draw(ability, Random(number)) for number in range(60)]


def test_answers_differ_and_are_called_simulated(essays):
    answers = set(written(essays, 0)) - {""}
    assert len(answers) > 35
    assert all(answer.endswith(LABEL) and "SOLUTION" not in answer for answer in answers)
    assert any("accuracy rises" in answer for answer in answers)
    assert any(SequenceMatcher(None, *pair).ratio() > 0.95 for pair in combinations(answers, 2))


def test_strong_students_make_more_of_the_points(essays):
    def points(ability):
        return sum("training accuracy falls" in answer for answer in written(essays, ability))

    assert points(2) > 1.5 * points(-2) > 0
