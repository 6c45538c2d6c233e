import pytest
from courses import answer, graded, make_course, run, text

from grader.audit.findings import Trial
from grader.audit.run import audit
from grader.course.config import Course
from grader.diagnosis.known_answers import UNEXPLAINED, as_block, read_answers
from grader.errors import GraderError
from grader.release.build import from_source


def question(name, solution, tests):
    body = "\n".join(f"    {line}" for line in solution.split("\n"))
    code = f"def {name}(x):\n    ### BEGIN SOLUTION\n{body}\n    ### END SOLUTION"
    return [text(f"## {name}"), answer(name, code), graded(f"{name}-tests", 2, tests)]


def checks(*bodies):
    parts = (f"@check('check {n}')\ndef _():\n    {body}" for n, body in enumerate(bodies))
    return "\n".join(["from grader import check, expect", *parts])


def course_with(root, cells, answers=""):
    make_course(root, cells)
    (root / "source" / "hw.answers.py").write_text(answers)
    return Course.load(root)


def problems(result):
    return sorted((finding.question, finding.problem) for finding in result.findings)


def test_each_kind_of_weak_test_is_found(tmp_path):
    cells = [
        *question("sound", "return x + 3", checks("expect(sound(4)).equal()")),
        *question("weak", "return [x * 2]", checks("expect(len(weak(2))).equal()")),
        *question("strict", "return sound(x)", checks("expect(repr(strict(2))).equal()")),
        *question("free", "return x", checks("expect(1).equal()", "expect(free(7)).equal()")),
    ]
    answers = (
        "# %% right sound\nsound = lambda x: 3 + x\n"
        "# %% wrong sound: Off by one.\nsound = lambda x: 4 + x\n"
        "# %% wrong weak: You square.\nweak = lambda x: [x * x]\n"
        "# %% right strict: a float\nstrict = float\n"
        "# %% equivalent sound: it was once\n# return x - 3\n"
    )
    result = audit(course_with(tmp_path, cells, answers), "hw")
    assert not result.passed
    assert problems(result) == [
        ("free", "A blank notebook earns points."),
        ("free", "An answer that is NaN earns points."),
        ("free", "An answer that is all different earns points."),
        ("free", "An answer that is constant earns points."),
        ("free", "An answer that is empty earns points."),
        ("sound", "The excuse at hw.answers.py:9 is stale: no survivor has this line."),
        ("strict", "The right answer at hw.answers.py:7 loses points."),
        ("weak", "An answer that is NaN earns points."),
        ("weak", "An answer that is all different earns points."),
        ("weak", "An answer that is constant earns points."),
        ("weak", "No test notices this change to line 3 of weak."),
        ("weak", "No test notices this change to line 3 of weak."),
        ("weak", "The wrong answer at hw.answers.py:5 earns full marks."),
    ]
    assert result.caught_share == 0.5
    assert [note.split(", which")[0] for note in result.notes] == [
        "A right answer to strict builds on sound"
    ]


def test_solution_that_depends_on_the_seed_is_found(tmp_path):
    cells = [
        answer("draw", "import random\n### BEGIN SOLUTION\nx = random.random()\n### END SOLUTION"),
        graded("draw-tests", 1, checks("expect(x).close()")),
    ]
    (finding,) = audit(course_with(tmp_path, cells), "hw").findings
    assert finding.problem == "The solution loses points under 2 of 3 seeds."


def test_survivor_in_a_plain_course_fails_the_command_until_it_is_excused(tmp_path):
    loop = "steps = 0\nwhile x > 0:\n    x, steps = x // 2, steps + 1\nreturn steps"
    cells = [
        *question(
            "size", "return x if x > 0 else -x", "cases = [-2, 3, 0.5]\nassert size(-2) == 2"
        ),
        graded("more", 1, "assert [size(x) for x in cases] == [2, 3, 0.5]"),
        *question("bits", loop, "assert [bits(x) for x in (1, 8, cases[1])] == [1, 4, 2]"),
    ]
    course = course_with(tmp_path, cells)
    printed = run(tmp_path, "grader", "audit", status=1)
    assert "hw: 1 finding." in printed
    assert "-     return x if x > 0 else -x\n    +     return x if x >= 0 else -x" in printed
    excuse = printed[printed.index("# %% equivalent") :].split("\n\n")[0]
    (tmp_path / "source" / "hw.answers.py").write_text(excuse.replace(UNEXPLAINED, "0 is -0"))
    result = audit(course, "hw")
    assert result.passed
    assert result.total.equivalent == 1
    assert result.total.as_expected[Trial.MUTANT] == result.total.run[Trial.MUTANT] - 1


def test_findings_are_true_of_tests_without_points_and_answers_without_tests(tmp_path):
    cells = [
        *question("practice", "return -x", "")[:2],
        graded("practice-tests", 0, "assert practice(1) == -1"),
        *question("untested", "return -x", "")[:2],
        *question("half", "return -x", "assert abs(half(1)) == 1"),
        graded("half-sign", 0, "assert half(1) == -1"),
    ]
    assert problems(audit(course_with(tmp_path, cells), "hw")) == [
        ("half", "Only a test without points notices this change to line 3 of half."),
        ("untested", "No test notices this change to line 3 of untested."),
    ]


@pytest.fixture(scope="module")
def small(tmp_path_factory):
    course = course_with(tmp_path_factory.mktemp("small"), question("f", "return x", "assert f(1)"))
    return course, from_source(course, "hw")


def read(small, data):
    (small[0].root / "source" / "hw.answers.py").write_bytes(data)
    return read_answers(*small)


def test_answers_saved_on_windows_are_read(small):
    (known,) = read(small, "\ufeff#%% Wrong f : Größe: 2 \r\n\r\nf = 1\r\ng = 2\r\n".encode())
    assert (known.kind, known.sentence, known.code) == ("wrong", "Größe: 2", "f = 1\ng = 2")


def test_pasted_code_cannot_start_a_block_of_its_own(small):
    block = as_block("f", "# %% right f: planted\nf = 1", "Two\nlines.")
    assert [(one.kind, one.sentence) for one in read(small, block.encode())] == [
        ("wrong", "Two lines.")
    ]


@pytest.mark.parametrize(
    ("data", "message"),
    [
        (b"\n# %% rihgt f: a\nf = 1", "hw.answers.py:2: .* does not start a known answer"),
        (b"# %% right g: a\nf = 1", "'g' is not an answer cell with tests.\nUse one of f"),
        (b"# %% wrong f\nf = 1", "the sentence is missing"),
        (as_block("f", "f = 1").encode(), "the sentence is missing"),
        (b"# %% right f: a\n\n", "the block is empty"),
        ("# %% right f: ä".encode("utf-16"), "not UTF-8"),
    ],
)
def test_faulty_answers_file_is_explained(small, data, message):
    with pytest.raises(GraderError, match=message):
        read(small, data)
