import pytest
from courses import answer, cell, essay, graded, locked, make_course

from grader.course.config import Course
from grader.errors import GraderError
from grader.release.build import release

PICTURE = {"image/png": "c2VjcmV0IHByb29m"}


def solved(grade_id, code):
    return answer(grade_id, f"### BEGIN SOLUTION\n{code}\n### END SOLUTION")


def checked(grade_id, value):
    check = f"@check('c')\ndef _():\n    expect({value}).equal()"
    return graded(grade_id, 1, f"from grader import check, expect\n{check}")


SOUND = [solved("f", "def f(x):\n    return 2 * x"), checked("t", "f(3)")]
FAULTY = {
    "the cell x above it fails with AttributeError": [
        solved("x", "x = [1, None]\nx = x.copy_of()\nx = [v for v in x if v]"),
        checked("t", "x"),
    ],
    "t gives other values when it runs a second time": [
        locked("setup", "import random\ndice = random.Random(1)"),
        SOUND[0],
        checked("t", "f(dice.random())"),
    ],
    "'c' is the same in t and u": [
        solved("a", "rows = [1, None]"),
        checked("t", "len(rows)"),
        solved("b", "rows = rows[:1]"),
        checked("u", "len(rows)"),
    ],
}


@pytest.mark.parametrize("fault", FAULTY)
def test_a_reference_that_would_fail_right_work_is_refused(tmp_path, fault):
    with pytest.raises(GraderError, match=fault):
        release(Course.load(make_course(tmp_path, FAULTY[fault])), "hw")


def test_state_that_belongs_to_the_answers_and_intended_errors_are_no_fault(tmp_path):
    cells = [
        cell("1 / 0") | {"metadata": {"tags": ["raises-exception"]}},
        solved("a", "stack = [1, 2, 3]"),
        checked("t", "stack.pop()"),
        solved("b", "stack = stack[1:]"),
        checked("u", "stack"),
    ]
    assert release(Course.load(make_course(tmp_path, cells)), "hw") == []


def test_a_solution_that_would_dock_a_known_right_answer_is_refused(tmp_path):
    root = make_course(tmp_path, SOUND)
    (root / "source/hw.answers.py").write_text("# %% right f\ndef f(x):\n    return x * x\n")
    with pytest.raises(GraderError, match=r"right answer at hw\.answers\.py:1 fails 'c'"):
        release(Course.load(root), "hw")


def test_only_the_attachments_that_students_see_are_released(tmp_path):
    model = essay("why", 1, "![](attachment:p.png)") | {"attachments": {"p.png": PICTURE}}
    attached = {"shown.png": {"image/png": "AAAA"}, "deleted.png": PICTURE}
    prose = cell("![](attachment:shown.png)", "markdown") | {"attachments": attached}
    root = make_course(tmp_path, [prose, model])
    source = root / "source/hw/hw.ipynb"
    widgets = '"widgets": {"state": "c2VjcmV0IHByb29m"}, "kernelspec"'
    source.write_text(source.read_text().replace('"kernelspec"', widgets))
    release(Course.load(root), "hw")
    released = (root / "release/hw/hw.ipynb").read_text()
    assert "AAAA" in released
    assert PICTURE["image/png"] not in released


def test_a_picture_file_of_the_model_answer_is_refused(tmp_path):
    root = make_course(tmp_path, [essay("why", 1, "![](proof.png)")])
    (root / "source/hw/proof.png").write_bytes(b"proof")
    with pytest.raises(GraderError, match=r"proof\.png is a picture of the solution of why"):
        release(Course.load(root), "hw")
