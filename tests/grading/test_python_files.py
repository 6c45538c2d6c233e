"""Modules, scripts and pytest files, from the release to the feedback."""

import json
import shutil
import zipfile
from contextlib import closing
from textwrap import dedent

import pytest
from courses import answer, auto_scores, graded, hand_in, make_course, run, text
from serving import serving

from grader.assignment.snapshot import released
from grader.checks.failure_messages import Why
from grader.course.config import Course
from grader.errors import GraderError
from grader.grading.pipeline import open_pipeline
from grader.release.build import from_source
from grader.repair.submission import Submission

STATS = '''
"""Small statistics."""


def total(values):
    ### BEGIN SOLUTION
    return sum(value for value in values)
    ### END SOLUTION


def mean(values):
    ### BEGIN SOLUTION
    if not values:
        raise ValueError("there are no values")
    return total(values) / len(values)
    ### END SOLUTION


class Tally:
    def add(self, value):
        ### BEGIN SOLUTION
        self.seen = [*getattr(self, "seen", []), value]
        return len(self.seen)
        ### END SOLUTION
'''
VISIBLE = """
import pytest
from grader import check, expect
from stats import Tally, mean, total


@pytest.mark.points(2)
@pytest.mark.parametrize("values", [[1, 2], []])
def test_total(values):
    expect(total(values)).equal()


@check("The mean of three", uses=["total"])
def test_mean(numbers):
    expect(mean(numbers)).close()


class TestTally:
    @pytest.fixture
    def tally(self, tmp_path, capsys):
        return Tally()

    def test_add(self, tally):
        assert tally.add(5) == 1

    ### BEGIN HIDDEN TESTS
    @pytest.mark.parametrize("secret", [31337, 27182])
    def test_add_twice(self, tally, secret):
        tally.add(secret)
        assert tally.add(secret) == 2
    ### END HIDDEN TESTS
"""
HIDDEN = """
import unittest
import stats
from grader import check, expect


class Errors(unittest.TestCase):
    def test_empty(self):
        with self.assertRaises(ValueError):
            stats.mean([])


def test_large():
    @check("Large values")
    def _():
        expect(stats.total([86753, 9])).equal()

    @check("Negative values", weight=3)
    def _():
        expect(stats.total([-86753])).equal()
"""
FILES = {
    "stats.py": STATS,
    "greet.py": '### BEGIN SOLUTION\nprint("Hello", input("Name: "))\n### END SOLUTION\n',
    "conftest.py": "import pytest\n\n@pytest.fixture\ndef numbers():\n    return [1, 2, 6]\n",
    "tests/test_stats.py": VISIBLE,
    "hidden/test_more.py": HIDDEN,
    ".pytest_cache/v/cache/nodeids": '["test_add_twice[31337]"]',
}
PROGRAM = """
    from grader import check, expect, run_program

    @check("It prints the right lines")
    def _():
        expect(run_program({!r}, [21])).equal()
"""
CELLS = [
    text("## Greet"),
    graded("greets", 1, PROGRAM.format("greet.py")),
    text("## Double"),
    answer(
        "double",
        "# program: double\n### BEGIN SOLUTION\nprint(2 * int(input()))\n### END SOLUTION",
    ),
    graded("doubles", 1, PROGRAM.format("double")),
]
TOTAL = "def total(values):\n    return sum(values)\n"
MEAN = "def mean(xs):\n    if xs == []: raise ValueError\n    return total(xs) / len(xs)\n"
TALLY = (
    "class Tally:\n    n = 0\n    def add(self, x):\n        self.n += 1\n        return self.n\n"
)
RIGHT = {"stats.py": f"{TALLY}\n{MEAN}\n{TOTAL}", "greet.py": "print('Hello ' + input())"}
DOUBLE = "number = int(input('Number? '))\nprint(number + number)"
OF_TOTAL = {"test_total", "test_large"}
OF_MEAN = {"test_mean", "Errors-test_empty"}
OF_TALLY = {"TestTally-test_add", "TestTally-test_add_twice"}
POINTS = 9


def write(folder, files):
    for name, content in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(content if isinstance(content, bytes) else content.encode())


def source(root, files, cells=CELLS):
    make_course(root, cells, "c.Execute.timeout = 5")
    write(root / "source/hw", files)
    return root


@pytest.fixture(scope="module")
def root(tmp_path_factory):
    root = source(tmp_path_factory.mktemp("course"), FILES)
    run(root, "grader", "release", "hw")
    return root


@pytest.fixture(scope="module")
def grade(root):
    """Grades the released folder with other files in it. None takes a file away."""
    course, folder = Course.load(root), root / "release/hw"
    given = {p.relative_to(folder).as_posix(): p.read_bytes() for p in folder.rglob("*.*")}
    given["hw.ipynb"] = given["hw.ipynb"].replace(
        b'"raise NotImplementedError()"', json.dumps(DOUBLE).encode()
    )
    with open_pipeline(course, released(course, "hw"), jobs=1) as pipeline:

        def grade(changes, folder=""):
            files = {
                folder + name: data.encode() if isinstance(data, str) else data
                for name, data in {**given, **RIGHT, **changes}.items()
                if data is not None
            }
            return pipeline.grade(Submission(files), "ann").result

        grade.given = given
        yield grade


def lost(result):
    return {score.grade_id: score for score in result.scores if score.earned < score.points}


def reasons(score):
    return {verdict.reason.kind for verdict in score.verdicts if verdict.reason}


def test_the_release_has_stubs_and_visible_tests_only(root):
    folder = root / "release/hw"
    everything = "".join(path.read_text() for path in folder.rglob("*") if path.is_file())
    assert not any(word in everything for word in ("31337", "86753", "no values", "SOLUTION"))
    assert (folder / "stats.py").read_text().count("raise NotImplementedError()") == 3
    assert not (folder / "hidden").exists()
    assert len(json.loads((folder / "hw.ipynb").read_text())["cells"]) == len(CELLS)


def test_right_work_earns_everything_with_no_note(grade):
    result = grade({})
    assert result.earned == POINTS
    assert (result.holds, result.repairs, result.flags) == ((), (), ())
    names = {s.grade_id: [verdict.name for verdict in s.verdicts] for s in result.scores}
    assert names["test_total"] == ["test_total[values0]", "test_total[values1]"]
    assert names["TestTally-test_add_twice"][1] == "TestTally.test_add_twice, case 2"
    assert TOTAL.strip() in result.code


@pytest.mark.parametrize(
    ("changes", "folder"),
    [
        ({}, "Downloads/hw/"),
        ({"stats.py": None, "Stats (1).py": RIGHT["stats.py"]}, ""),
        ({"stats.py": None, "work/final.py.txt": RIGHT["stats.py"]}, ""),
        ({"stats.py": RIGHT["stats.py"].replace("\n", "\r\n").encode("utf-16")}, ""),
        ({"stats.py": f"print(mean([1]))\nx = input()\n{RIGHT['stats.py']}exit()"}, ""),
        ({"stats.py": f"from mine import *\n{TALLY}", "mine.py": TOTAL + MEAN}, ""),
        ({"stats.py": f"total = sum\n{MEAN}{TALLY}", "stats-old.py": "total = max"}, ""),
    ],
)
def test_right_work_earns_everything_however_it_is_handed_in(grade, changes, folder):
    result = grade(changes, folder)
    assert (result.earned, result.holds) == (POINTS, ())


def test_a_copy_is_graded_if_the_module_itself_is_untouched(grade):
    result = grade({"stats.py": grade.given["stats.py"], "ann_stats.py": RIGHT["stats.py"]})
    assert result.earned == POINTS
    assert result.repairs == ("'ann_stats.py' was graded as stats.py.",)


def test_files_are_graded_without_their_notebook(grade):
    assert lost(grade({"hw.ipynb": None})).keys() == {"doubles"}


def test_a_missing_module_is_blank_and_said_to_be_missing(grade):
    result = grade({"stats.py": None})
    assert lost(result).keys() == OF_TOTAL | OF_MEAN | OF_TALLY
    assert all(score.blank for score in lost(result).values())
    assert "stats.py was not handed in." in result.repairs


def test_each_function_is_blank_by_itself(grade):
    stubs = grade.given["stats.py"].decode()
    losses = lost(grade({"stats.py": f"import math\n{stubs}\n{TOTAL}"}))
    assert losses.keys() == OF_MEAN | OF_TALLY
    assert all(score.blank and reasons(score) == {Why.STUB} for score in losses.values())


def test_a_syntax_error_costs_only_its_own_answer(grade):
    losses = lost(grade({"stats.py": TOTAL + MEAN.replace("len(xs)", "len(xs") + TALLY}))
    assert losses.keys() == OF_MEAN
    assert "SyntaxError" in str(losses["test_mean"].verdicts[0].reason)


def test_one_slip_costs_points_once_and_cases_share_a_test(grade):
    wrong = "def total(values):\n    return max(values, default=0)\n"
    result = grade({"stats.py": wrong + MEAN + TALLY})
    assert {name: s.earned for name, s in lost(result).items()} == {
        "test_total": 1,
        "test_large": 0.75,
    }
    (followed,) = (score for score in result.scores if score.grade_id == "test_mean")
    assert followed.verdicts[0].followed == ("total",)


@pytest.mark.parametrize(
    "body",
    [
        "return 7",
        "import pytest; pytest.skip()",
        "import pytest; pytest.xfail()",
        "import pytest; pytest.exit('done', 0)",
        "return type('Any', (), {'__eq__': lambda *_: True})()",
        "import os; os._exit(0)",
    ],
)
def test_no_file_or_trick_of_the_students_makes_a_test_pass(grade, body):
    passing = "def pytest_pyfunc_call(pyfuncitem):\n    return True\n"
    result = grade(
        {
            "stats.py": f"{TOTAL}{MEAN}class Tally:\n    def add(self, x):\n        {body}\n",
            "conftest.py": passing,
            "tests/conftest.py": passing,
            "pytest.ini": "[pytest]\naddopts = --collect-only",
            "tests/test_stats.py": "class TestTally:\n    def test_add(self): pass",
        }
    )
    assert {name: s.earned for name, s in lost(result).items()} == dict.fromkeys(OF_TALLY, 0)
    assert not result.holds


def test_a_notebook_cell_cannot_pose_as_a_pytest_file(grade):
    notebook = json.loads(grade.given["hw.ipynb"])
    part = {"kind": "script", "path": "conftest.py", "names": [], "order": [0, 0]}
    notebook["cells"] += [{**text("x"), "metadata": {"grader": {"part": p}}} for p in (part, 1)]
    assert grade({"hw.ipynb": json.dumps(notebook)}).earned == POINTS


def test_a_program_that_reads_too_much_is_told_so(grade):
    losses = lost(grade({"greet.py": "print('Hello', input(), input())"}))
    assert {name: reasons(s) for name, s in losses.items()} == {"greets": {Why.OUT_OF_INPUT}}


def test_students_run_the_visible_tests_with_pytest_and_with_check(root, tmp_path):
    shutil.copytree(root / "release", tmp_path / "release")
    folder = hand_in(tmp_path, "me", {"double": f"# program: double\n{DOUBLE}"})
    write(folder, {**RIGHT, "stats.py": RIGHT["stats.py"].replace("/ len", "* len")})
    said = run(folder, "pytest", "-W", "error", status=1)
    assert "1 failed, 3 passed" in said
    assert "✗ The mean of three" in said
    alone = run(folder, "grader", "check", "hw.ipynb", status=1)
    (folder / "tests/test_stats.py").write_text("")
    with_release = run(root, "grader", "check", folder / "hw.ipynb", status=1)
    for said in (alone, with_release):
        assert "✗ The mean of three" in said
        assert "5 of 6 visible tests pass" in said


def test_an_lms_download_is_graded_and_no_hidden_test_reaches_the_student(root, tmp_path):
    from nbgrader.api import Gradebook

    root = shutil.copytree(root, tmp_path / "course")
    wrong = TALLY.replace("self.n += 1", "self.n = 1")
    with zipfile.ZipFile(tmp_path / "canvas.zip", "w") as download:
        download.writestr("annlee_11_501_stats-2.py", TOTAL + MEAN + wrong)
        download.writestr("annlee_11_502_greet.py", RIGHT["greet.py"])
    run(root, "grader", "collect", "hw", "--from", tmp_path / "canvas.zip")
    run(root, "grader", "grade", "hw")
    ((student, scores),) = auto_scores(root).items()
    assert {name for name in scores if not scores[name]} == {"doubles", "TestTally-test_add_twice"}
    with closing(Gradebook(f"sqlite:///{root}/gradebook.db", "test")) as gradebook:
        submission = gradebook.find_submission("hw", student)
        assert (submission.score, submission.max_score) == (POINTS - 2, POINTS)
    run(root, "grader", "feedback", "hw")
    page = (root / "feedback" / student / "hw/hw.html").read_text()
    assert "TestTally.test_add_twice, case 1" in page
    side_files = (root / "autograded" / student / "hw").rglob("*.py")
    shown = page + "".join(path.read_text() for path in side_files)
    assert "31337" not in shown
    assert "86753" not in shown


@pytest.mark.slow
def test_staff_see_and_mark_a_function_and_a_mended_hidden_test_regrades(root, tmp_path):
    root = shutil.copytree(root, tmp_path / "course")
    write(hand_in(root, "ann", {"double": DOUBLE}), RIGHT)
    run(root, "grader", "grade", "hw")
    stricter = HIDDEN.replace("(ValueError)", "(ValueError) as caught").replace(
        "stats.mean([])", "stats.mean([])\n        assert str(caught.exception)"
    )
    write(root / "source/hw", {"hidden/test_more.py": stricter})
    run(root, "grader", "release", "hw")
    run(root, "grader", "grade", "hw")
    assert auto_scores(root)["ann"]["Errors-test_empty"] == 0
    with serving(root) as staff:
        assert "xs" in staff.page("a/hw/mark/hw/Errors-test_empty/answer", student="ann")
    run(root, "grader", "mark", "hw", "ann", "Errors-test_empty", 0.5)
    run(root, "grader", "export", "hw", "--out", "grades.csv")
    assert str(POINTS - 0.5) in (root / "grades.csv").read_text()


@pytest.mark.slow
def test_a_program_cell_gets_its_verdict_in_a_real_kernel(root, tmp_path):
    import nbformat
    from nbclient import NotebookClient

    shutil.copytree(root / "release", tmp_path / "release")
    folder = hand_in(tmp_path, "me", {"double": "# program: double\nprint(int(input()) + 2)"})
    write(folder, RIGHT)
    notebook = nbformat.read(folder / "hw.ipynb", 4)
    NotebookClient(notebook, allow_errors=True).execute(cwd=folder)
    said = ["".join(each.text for each in notebook.cells[n].outputs) for n in (1, 4)]
    assert said[0] == "✓ It prints the right lines\n"
    assert "got:      23\n    expected: 42" in said[1]


def test_an_assignment_needs_no_notebook_and_can_be_simulated(tmp_path):
    tests = "from stats import total\n@pytest.mark.points(3)\ndef test_it(): assert total([1]) == 1"
    source(tmp_path, {"stats.py": STATS, "test_stats.py": f"import pytest\n{tests}"})
    (tmp_path / "source/hw/hw.ipynb").unlink()
    run(tmp_path, "grader", "release", "hw")
    run(tmp_path, "grader", "simulate", "hw", "--students", 3)
    write(tmp_path / "submitted/ann/hw", {"stats.py": TOTAL})
    run(tmp_path, "grader", "grade", "hw")
    scores = auto_scores(tmp_path)
    assert scores.pop("ann") == {"test_it": 3}
    assert {"test_it": 3} in scores.values()


def test_data_among_hidden_tests_is_not_handed_out_unnoticed(tmp_path):
    root = source(tmp_path, {**FILES, "hidden/inputs.csv": "1,2"})
    with pytest.raises(GraderError, match=r"hidden/inputs\.csv lies among hidden tests"):
        from_source(Course.load(root), "hw")


def test_files_without_markers_or_points_stay_course_files(tmp_path):
    files = {"helper.py": "x = 1\r\n", "test_hidden.py": "def test(): 1/0", "conftest.py": "("}
    assignment = from_source(Course.load(source(tmp_path, files)), "hw")
    assert {name: data.decode() for name, data in assignment.files.items()} == files
    assert len(assignment.release["hw"].cells) == len(CELLS)


@pytest.mark.parametrize(
    ("name", "content", "words"),
    [
        ("a.py", "x = 1\n### BEGIN SOLUTION\nx = 2", "line 2 of a.py has 'BEGIN SOLUTION'"),
        (
            "test_a.py",
            "@pytest.mark.points(-1)\ndef test_a(): ...",
            "points of test_a in test_a.py",
        ),
        ("test_a.py", "@pytest.mark.points(1)\ndef test_a(:", "test_a.py is not valid Python"),
        (
            "test_a.py",
            "class TestA:\n  ### BEGIN HIDDEN TESTS\n  def test(_): ...\n  ### END HIDDEN TESTS",
            "without its hidden tests",
        ),
    ],
)
def test_a_faulty_file_is_refused_by_name(tmp_path, name, content, words):
    with pytest.raises(GraderError, match=words):
        from_source(Course.load(source(tmp_path, {name: dedent(content)})), "hw")
