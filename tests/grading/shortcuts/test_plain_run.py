"""Every shortcut gives the verdicts of a plain run from the top."""

import json
import os
from collections import Counter
from dataclasses import replace

import pytest
from courses import make_course, write_notebook
from grading.shortcuts import generated

from grader.assignment.snapshot import assemble, read_course_notebook
from grader.course.config import Course
from grader.engine.job import Job
from grader.engine.transcript import Checked, Finished, Raised
from grader.grading.bench import open_bench
from grader.grading.pipeline import open_pipeline
from grader.grading.plan import Plan
from grader.grading.shortcuts.shortened_job import Shortcuts
from grader.release.build import from_source
from grader.repair.submission import Submission

SEEDS = range(int(os.environ.get("GRADER_TEST_NOTEBOOKS", 3)))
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


def observed(transcript, cells):
    """What the judge would be given by these test cells."""
    kinds = Checked | Raised | Finished
    events = ([e for e in transcript.cells[n + 1] if isinstance(e, kinds)] for n in cells)
    return [
        [
            (e.observations, e.failure)
            if isinstance(e, Checked)
            else getattr(e, "number", "raised")
            for e in each
        ]
        for each in events
    ]


def test_the_tests_of_many_more_notebooks_see_the_same_values(tmp_path):
    """One engine runs them all, each with all of its tests, and with one of them alone."""
    saved = Counter()
    course = Course.load(make_course(tmp_path, generated.source(0)))
    with open_bench(course, from_source(course, "hw"), jobs=1) as bench:
        for seed in range(15 * len(SEEDS)):
            write_notebook(tmp_path / "n.ipynb", generated.source(seed, with_asserts=True))
            notebooks = {"hw": read_course_notebook(tmp_path / "n.ipynb")}
            sources = {key: cell.source for key, cell in notebooks["hw"].by_grade_id().items()}
            assignment = assemble("hw", notebooks, {"hw": sources}, notebooks, {})
            plan, shortcuts = Plan(assignment, assignment.answered({})), Shortcuts(assignment)
            for only in (None, {("hw", f"t{seed % generated.QUESTIONS}"): None}):
                job = Job(plan.notebooks(only), {}, bench.limits, draws=False)
                cells = job.notebooks[0]
                tests = [n for n, cell in enumerate(cells) if cell.is_test and cell.checks is None]
                short = shortcuts.shortened(job)
                saved[bool(only)] += any(
                    cell.is_left_out for cell in short.notebooks[0][: tests[-1]]
                )
                found, expected = (observed(bench.engine.run(each), tests) for each in (short, job))
                assert found == expected, seed
    assert min(saved[True], saved[False]) >= 3 * len(SEEDS)
