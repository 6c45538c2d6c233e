"""Every shortcut gives the verdicts of a plain run from the top."""

import json
import os
from dataclasses import replace

import pytest
from courses import make_course
from grading.shortcuts import generated

from grader.course.config import Course
from grader.grading.pipeline import open_pipeline
from grader.release.build import from_source
from grader.repair.submission import Submission

SEEDS = range(int(os.environ.get("GRADER_TEST_NOTEBOOKS", 4)))
STUDENTS = 5


def built(root, cells, config=""):
    course = Course.load(make_course(root, cells, config))
    return open_pipeline(course, from_source(course, "hw"), jobs=1)


def submissions(pipeline, seed):
    for student in range(STUDENTS):
        work = pipeline.bench.assignment.answered(generated.answers(f"{seed} {student}"))
        yield Submission({"hw.ipynb": json.dumps(work.notebooks["hw"].as_json()).encode()})


def verdicts(result):
    return [
        (score.grade_id, score.earned, [replace(each, detail="") for each in score.verdicts])
        for score in result.scores
    ]


@pytest.mark.parametrize("seed", SEEDS)
def test_a_generated_notebook_scores_as_in_a_plain_run(seed, tmp_path):
    before = generated.source(seed)
    after = generated.changed(before, seed)
    with built(tmp_path / "before", before) as pipeline:
        handed_in = list(submissions(pipeline, seed))
        earlier = [pipeline.grade(each, "ann").result for each in handed_in]
    with built(tmp_path / "plain", after, "c.Grader.shortcuts = False") as pipeline:
        plain = [verdicts(pipeline.grade(each, "ann").result) for each in handed_in]
    with built(tmp_path / "after", after) as pipeline:
        for submission, old, expected in zip(handed_in, earlier, plain, strict=True):
            assert verdicts(pipeline.grade(submission, "ann").result) == expected
            assert verdicts(pipeline.grade(submission, "ann", earlier=old).result) == expected
