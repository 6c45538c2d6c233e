import pytest
from courses import cell, essay, make_course

from grader.assignment.snapshot import released
from grader.course.config import Course
from grader.record.marking.rubric import from_scheme, model_answer, read_scheme
from grader.release.build import release


@pytest.mark.parametrize(
    ("line", "items"),
    [
        ("- 2 points: names the cause", [(2, "names the cause")]),
        ("1. **1,5 pts** for a plot", [(1.5, "a plot")]),
        ("# * Axes are labelled (1 point)", [(1, "Axes are labelled")]),
        ("- No units: -0.5 marks", [(-0.5, "No units")]),
        ("-1 off by one", [(-1, "off by one")]),
        ("[3] Uses 10 folds", [(3, "Uses 10 folds")]),
        ("| Clear prose | 2 |", [(2, "Clear prose")]),
        ("- 1 point: a line that\n  goes on", [(1, "a line that goes on")]),
        ("- 3 points: a name (1), with figures (2).", [(1, "a name"), (2, "… with figures")]),
        ("- 2 points: why (1 point without a reason).", [(2, "why (1 point without a reason).")]),
        ("Total: 5 points", []),
        ("3 plots are expected", []),
    ],
)
def test_a_scheme_is_read_as_people_write_it(line, items):
    assert list(read_scheme(line)) == items


def test_nbgraders_mark_scheme_and_ours_start_a_rubric(tmp_path):
    task = "Plot it.\n=== BEGIN MARK SCHEME ===\n-1: no title\n-2: no axes\n=== END MARK SCHEME ==="
    prose = "### BEGIN SOLUTION\nSo.\n\n## Rubric\nBe generous.\n### END SOLUTION"
    cells = [
        cell(task, "markdown", grade_id="plot", task=True, locked=True, points=3),
        essay("why", 2, prose),
    ]
    course = Course.load(make_course(tmp_path, cells))
    release(course, "hw")
    assignment = released(course, "hw")
    plot, why = assignment.graded_cells
    rubric = from_scheme(assignment, plot)
    assert [(item.points, item.text) for item in rubric.items] == [
        (-1, "no title"),
        (-2, "no axes"),
    ]
    assert rubric.score(plot, None, ["s2"], 0) == 1
    assert from_scheme(assignment, why).items == ()
    assert "Be generous." in model_answer(assignment, why)
