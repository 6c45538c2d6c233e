import json
from datetime import datetime

import nbformat
import numpy as np
import pytest
from courses import answer, auto_scores, essay, graded, hand_in, make_course, run

from grader.course import clock
from grader.course.config import Course
from grader.demo.simulated_class import simulate
from grader.errors import GraderError
from grader.gradebook.students import enrolled
from grader.grading.batch import grade_class
from grader.record.actions import schedule
from grader.record.grades import read_result
from grader.record.result import Status
from grader.release.build import release

DUE = datetime(2030, 7, 1)


def cells():
    for n in range(6):
        body = f"    y = abs(x) * {n + 2}\n    return y + 1"
        body = f"    ### BEGIN SOLUTION\n{body}\n    ### END SOLUTION"
        yield answer(f"q{n}", f"def f{n}(x):\n{body}\nf{n}(1)")
        yield graded(f"t{n}", 1, f"assert f{n}(-3) == {3 * (n + 2) + 1}")
    yield essay("why", 1, "### BEGIN SOLUTION\nThe marking scheme.\n### END SOLUTION")


@pytest.fixture(scope="module")
def course(tmp_path_factory):
    course = Course.load(make_course(tmp_path_factory.mktemp("course"), list(cells())))
    release(course, "hw")
    schedule.set_due(course, "hw", DUE)
    return course


def notebooks(course):
    return [path.read_text() for path in sorted(course.root.glob("submitted/*/hw/hw.ipynb"))]


def test_class_without_known_answers_has_strong_and_weak_students(course):
    ids = simulate(course, "hw", 60, seed=1)
    grade_class(course, "hw", sandbox="if available")
    results = [read_result(course, "hw", one) for one in ids]
    assert not any(result.repairs or result.flags for result in results)
    assert {result.status for result in results} <= {Status.GRADED, Status.AWAITING_MARKING}
    earned = np.array([[score.earned for score in result.scores[:6]] for result in results])
    assert np.corrcoef(earned[:, :3].sum(1), earned[:, 3:].sum(1))[0, 1] > 0.25
    lost = [score for result in results for score in result.scores[:6] if not score.earned]
    assert {score.blank for score in lost} == {True, False}

    saved = notebooks(course)
    assert len({json.dumps(json.loads(one)["cells"][:-2]) for one in saved}) == 60
    assert not any("SOLUTION" in one for one in saved)
    assert any('"execute_result"' in one for one in saved)
    for one in saved:
        nbformat.validate(json.loads(one))
    stamps = course.root.glob("submitted/*/hw/timestamp.txt")
    assert 0 < sum(clock.read_timestamp(path.read_bytes()) > DUE for path in stamps) < 15


def test_same_seed_gives_the_same_class_in_place_of_the_last(course):
    simulate(course, "hw", 5, seed=2)
    first = notebooks(course)
    assert "simulated-0003" in run(
        course.root, "grader", "simulate", "hw", "--students=3", "--seed=2"
    )
    assert notebooks(course) == first[:3]


def test_refuses_beside_real_work(course):
    hand_in(course.root, "ada", {})
    before = notebooks(course)
    with pytest.raises(GraderError, match="real work: ada has handed in hw"):
        simulate(course, "hw", 2)
    assert notebooks(course) == before


def test_class_of_none_removes_the_simulated_students_and_nobody_else(course):
    grade_class(course, "hw", sandbox="if available")
    assert len(auto_scores(course.root)) == 4
    run(course.root, "grader", "simulate", "hw", "--students=0")
    assert list(auto_scores(course.root)) == ["ada"]
    assert [person.id for person in enrolled(course)] == ["ada"]
    assert not list(course.root.rglob("simulated-*"))
