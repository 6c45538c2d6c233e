"""Named mistakes and follow-through on the shipped knn assignment."""

from random import Random

import pytest
from courses import REPOSITORY

from grader.course.config import Course
from grader.demo.restyle import restyle
from grader.demo.simulated_class import Choices
from grader.diagnosis.exercises import exercises
from grader.diagnosis.known_answers import read_answers
from grader.diagnosis.mistakes import Mistakes, try_wrong_answer
from grader.grading.notebook_run import Options
from grader.grading.pipeline import open_pipeline
from grader.release.build import from_source

pytestmark = pytest.mark.slow

SQUARED = """
def euclidean_distances(P, q):
    return [sum((a - b) * (a - b) for a, b in zip(row, q)) for row in P]
"""
MANHATTAN = """
def euclidean_distances(P, q):
    return np.linalg.norm(P - q, ord=1, axis=-1)
"""


@pytest.fixture(scope="module")
def knn():
    course = Course.load(REPOSITORY)
    assignment = from_source(course, "knn")
    known = read_answers(course, assignment)
    wrong = [answer for answer in known if answer.kind == "wrong"]
    with open_pipeline(course, assignment, sandbox="if available") as pipeline:
        tried = pipeline.map(lambda one: try_wrong_answer(pipeline, one), wrong)
        yield pipeline, known, Mistakes.of(zip(wrong, tried, strict=True))


def grade(pipeline, answers):
    tests = [cell.grade_id for cell in pipeline.bench.assignment.graded_cells]
    return pipeline.score(pipeline.bench.assignment.answered(answers), Options(only=tests)).scores


def test_mistakes_of_a_restyled_class_are_named_and_right_answers_are_not(knn):
    pipeline, known, mistakes = knn
    sentences = {answer.code: answer.sentence for answer in known if answer.kind == "wrong"}
    choices = {one.grade_id: Choices(one, known, 0) for one in exercises(pipeline.bench.assignment)}

    def student(seed):
        random = Random(seed)
        drawn = {name: among.draw(-0.7, random) for name, among in choices.items()}
        scores = grade(pipeline, {name: restyle(code, random) for name, code in drawn.items()})
        named = mistakes.diagnose(scores)
        return [
            (sentences.get(drawn[score.answer_ids[0]]), named.get(("knn", score.grade_id)))
            for score in scores
            if not score.manual
        ]

    pairs = [pair for answers in pipeline.map(student, range(10)) for pair in answers]
    assert all(said in (None, truth) for truth, said in pairs)
    told = [said == truth for truth, said in pairs if truth]
    assert len(told) > 30
    assert sum(told) >= 0.9 * len(told)


@pytest.mark.parametrize(("code", "word"), [(SQUARED, "squared"), (MANHATTAN, "Manhattan")])
def test_one_wrong_distance_function_is_named_and_costs_only_its_own_points(knn, code, word):
    pipeline, _, mistakes = knn
    scores = grade(pipeline, {"distances": code})
    lost = [score.grade_id for score in scores if not score.manual and score.earned < score.points]
    assert lost == ["distances-tests"]
    ((cell, sentence),) = mistakes.diagnose(scores).items()
    assert cell == ("knn", "distances-tests")
    assert word in sentence
