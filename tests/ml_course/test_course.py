"""The shipped course, in a copy: release/ is what source/ gives, and its checks hold."""

import json
import runpy
import shutil

import numpy as np
import pandas as pd
import pytest
from courses import REPOSITORY, auto_scores, fix_seed, grade_answers

from grader.assignment.snapshot import released
from grader.audit.findings import Trial
from grader.audit.run import audit
from grader.checks import visible_references
from grader.checks.compare.dispatch import compare
from grader.course.config import Course
from grader.demo.simulated_class import simulate
from grader.grading.batch import grade_class
from grader.grading.pipeline import open_pipeline
from grader.release.build import release

pytestmark = pytest.mark.slow

ASSIGNMENTS = ["knn", "metrics", "logistic-regression", "kmeans-fleet", "kprototypes-stocks"]


@pytest.fixture
def course(tmp_path, request):
    shutil.copytree(REPOSITORY / "source", tmp_path / "source")
    shutil.copy(REPOSITORY / "nbgrader_config.py", tmp_path)
    if request.function is not test_audit_passes:  # An audit has a fixed seed of its own.
        fix_seed(tmp_path)
    return Course.load(tmp_path)


def files(folder):
    return {path.name: path.read_bytes() for path in folder.iterdir() if path.is_file()}


@pytest.mark.parametrize("name", ASSIGNMENTS)
def test_committed_release_matches_its_source(course, name):
    release(course, name)
    fresh, committed = files(course.folder("release", name)), files(REPOSITORY / "release" / name)
    advice = f"Run `grader release {name}` and commit release/{name}."

    notebook = f"{name}.ipynb"
    assert json.loads(fresh.pop(notebook)) == json.loads(committed.pop(notebook)), advice
    now, then = (
        visible_references.load(fresh.pop(visible_references.FILE)),
        visible_references.load(committed.pop(visible_references.FILE)),
    )
    assert fresh == committed, advice
    assert now.keys() == then.keys(), advice
    for identity in now:
        for observed, recorded in zip(now[identity], then[identity], strict=True):
            assert observed == recorded or not compare(observed.value, recorded), advice


@pytest.mark.parametrize("name", ASSIGNMENTS)
def test_audit_passes(course, name):
    result = audit(course, name)

    assert result.findings == []
    assert result.caught_share >= 0.95
    assert result.total.run[Trial.RIGHT] >= 10
    assert result.total.run[Trial.WRONG] >= 15


def test_a_simulated_class_gets_differing_scores(course):
    release(course, "metrics")
    students = simulate(course, "metrics", 3, seed=1)
    grade_class(course, "metrics", sandbox="if available")
    scores = auto_scores(course.root, "metrics")
    assert sorted(scores) == students
    assert len({tuple(sorted(own.items())) for own in scores.values()}) > 1


def test_stand_in_data_comes_from_the_generator(course):
    shipped = {path: path.read_bytes() for path in course.root.glob("source/*/*.tsv")}
    for path in shipped:
        path.unlink()

    runpy.run_path(course.root / "source" / "generate_data.py", run_name="__main__")

    assert len(shipped) == 2
    assert {path: path.read_bytes() for path in shipped} == shipped


def test_stocks_with_other_columns_need_only_a_new_release(course):
    name, rng = "kprototypes-stocks", np.random.default_rng(0)
    table = pd.DataFrame(
        {
            "Symbol": [f"X{number}" for number in range(90)],
            "Profit": [np.nan, *rng.normal(size=89)],
            "Staff": rng.integers(10, 90_000, size=90),
            "Country": rng.choice(["CH", "DE", "FR"], size=90),
        }
    )
    table.to_csv(course.folder("source", name) / "data_stocks.tsv", sep="\t", index=False)
    another_seed = (
        "def fit_prototypes(X, idx, k, gamma, starts=5):\n"
        "    model = KPrototypes(k, gamma=gamma, init='Huang', n_init=starts, random_state=9)\n"
        "    return model.fit(X, categorical=idx)"
    )

    release(course, name)
    assignment = released(course, name)
    with open_pipeline(course, assignment, sandbox="if available") as pipeline:
        scores = grade_answers(pipeline, {"fit": another_seed}).result.scores

    automatic = [score for score in scores if not score.manual]
    assert [score.earned for score in automatic] == [score.points for score in automatic]
    assert "Country" in (course.folder("release", name) / visible_references.FILE).read_text()
