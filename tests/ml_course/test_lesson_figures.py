"""The reference solutions reproduce the figures that students know from the lessons."""

import contextlib
import json
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pytest

SOURCE = Path(__file__).parents[2] / "source"


def solution(assignment):
    """The names that an assignment's setup cell and answer cells define."""
    folder = SOURCE / assignment
    names = {}
    with contextlib.chdir(folder):
        for cell in json.loads((folder / f"{assignment}.ipynb").read_bytes())["cells"]:
            role = cell["metadata"].get("nbgrader")
            if cell["cell_type"] == "code" and role and not role["grade"]:
                exec("".join(cell["source"]), names)
    return SimpleNamespace(**names)


def shown(value, decimals):
    """Equal to whatever rounds to this value."""
    return pytest.approx(value, abs=0.5 * 10**-decimals)


@pytest.fixture(scope="module")
def metrics():
    return solution("metrics")


@pytest.fixture(scope="module")
def logistic():
    return solution("logistic-regression")


@pytest.fixture(scope="module")
def cars(logistic):
    return logistic.prepare(logistic.auto)


def test_five_neighbours_label_every_test_iris_and_scaling_costs_two():
    knn = solution("knn")
    X_train, X_test, y_train, y_test = knn.split_data(knn.X, knn.y)
    scaled_train, scaled_test = knn.standardise(X_train, X_test)

    assert knn.knn_accuracy(X_train, y_train, X_test, y_test) == 1
    assert knn.knn_accuracy(scaled_train, y_train, scaled_test, y_test) == pytest.approx(28 / 30)


def test_spam_filter_scores_differently_for_spam_and_for_ham(metrics):
    mails = metrics.mail_truth, metrics.mail_predicted

    assert metrics.binary_counts(*mails, "spam") == (930, 20, 10, 40)
    assert metrics.class_scores(*mails, "spam")[:2] == shown((0.667, 0.800), 3)
    assert metrics.class_scores(*mails, "ham")[:2] == shown((0.989, 0.979), 3)


def test_lower_threshold_finds_both_infected_patients(metrics):
    patients = np.array([0, 1, 0, 1]), np.array([0.4, 0.9, 0.7, 0.4])

    assert metrics.matrix_at(*patients, 0.5).tolist() == [[1, 1], [1, 1]]
    assert metrics.matrix_at(*patients, 0.3).tolist() == [[0, 2], [0, 2]]


def test_both_fits_give_the_lessons_coefficients(logistic, cars):
    for intercept, *slopes in logistic.fit_logistic(*cars), logistic.fit_logit(*cars).params:
        assert intercept == shown(-6.648155, 6)
        assert slopes == shown([-0.0025365, 0.0027035], 7)


def test_log_likelihood_and_p_value_are_the_lessons(logistic, cars):
    result = logistic.fit_logit(*cars)

    assert logistic.log_likelihood(*cars, result.params) == shown(-166.2587, 4)
    assert [result.llf, result.llnull, result.prsquared] == shown([-166.2587, -259.3328, 0.3589], 4)
    assert result.pvalues[1] == shown(0.772, 3)
    assert logistic.odds_factor(result.params[2], 100) == shown(1.31, 2)


def test_cars_from_the_usa_give_the_lessons_matrix_and_auc(logistic, metrics, cars):
    X, y = cars
    probabilities = logistic.predict_probability(X, logistic.fit_logistic(X, y))
    scores = logistic.evaluate(y, probabilities)
    rates = [scores[key] for key in ["accuracy", "precision", "recall", "specificity", "f1"]]

    assert scores["matrix"].tolist() == [[109, 38], [40, 205]]
    assert rates == shown([0.8010, 0.8436, 0.8367, 0.7415, 0.8402], 4)
    assert scores["auc"] == shown(0.8748, 4)
    assert metrics.auc_of(y, probabilities) == shown(0.8748, 4)


def test_three_origins_give_the_lessons_matrix(logistic, metrics, cars):
    X, _ = cars
    origin = logistic.auto["origin"].to_numpy()
    matrix = metrics.confusion(origin, logistic.fit_multinomial(X, origin).predict(X), [1, 2, 3])

    assert matrix.tolist() == [[216, 4, 25], [29, 6, 33], [24, 2, 53]]
    assert metrics.accuracy_of(matrix) == shown(0.7015, 4)
