"""What students and instructors see in a real Jupyter kernel."""

import pytest
from checks.judging import check_cell, run_cells
from jupyter_client.manager import run_kernel
from nbformat.v4 import new_code_cell, output_from_msg
from nbgrader.utils import determine_grade

from grader.checks import visible_references

SOLUTION = "def half(x):\n    return x / 2"
TEST = """
from grader import check, expect
import numpy as np

@check("Halves a number", hint="Divide by two.")
def _():
    expect(half(np.int64(3)), "half of 3").close()

@check("Keeps the sign")
def _():
    expect(half(-4)).satisfies(lambda got, reference: np.sign(got) == np.sign(reference))
"""


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return tmp_path_factory.mktemp("assignment")


@pytest.fixture(scope="module")
def client(folder):
    with run_kernel(cwd=str(folder)) as client:
        yield client


@pytest.fixture
def run(client, folder):
    """Runs cells beside the released references, and returns the last one's outputs."""
    recorded = {c.identity: done.observations for c, done in run_cells(SOLUTION, TEST, rules=True)}
    (folder / visible_references.FILE).write_bytes(visible_references.dumps(recorded))

    def run(*cells):
        for cell in cells:
            messages = []
            client.execute_interactive(cell, output_hook=messages.append, timeout=120)
        shown = ("stream", "error", "execute_result", "display_data")
        return [output_from_msg(each) for each in messages if each["msg_type"] in shown]

    return run


def text(outputs):
    assert {output.output_type for output in outputs} == {"stream"}
    return "".join(output.text for output in outputs)


def validates(outputs):
    tags = {"grade": True, "solution": False, "points": 1}
    return determine_grade(new_code_cell(outputs=outputs, metadata={"nbgrader": tags})) == (1, 1)


def test_a_students_own_check_expect_and_np_go_on_working(run):
    answer = (
        "np = 2\nexpect = 0\ndef check(x): return x\ndef half(x): return check(x) / np + expect"
    )
    assert validates(run(answer, TEST))
    assert text(run("print(half(8), np, expect)")) == "4.0 2 0\n"
    assert validates(run(TEST))


def test_right_work_gets_ticks_even_after_leaving_the_folder(run):
    outputs = run("import os; os.chdir('..')", SOLUTION, TEST)
    assert text(outputs) == "✓ Halves a number\n✓ Keeps the sign\n"
    assert validates(outputs)


def test_a_failure_shows_the_values_fails_validation_and_lets_the_next_check_run(run):
    outputs = run("def half(x): return x * 50", TEST)
    assert text(outputs).splitlines() == [
        "✗ Halves a number",
        "  half of 3: The result is 100 times too large. Give a fraction, not a percentage.",
        "    got:      150",
        "    expected: 1.5",
        "  Hint: Divide by two.",
        "✓ Keeps the sign",
    ]
    assert not validates(outputs)


def test_an_error_shows_the_students_line_and_no_traceback(run):
    shown = text(run("def half(x):\n    return [x][1]", TEST))
    assert "IndexError: list index out of range\n    in half, line 2: return [x][1]\n" in shown
    assert "Not answered yet" in text(run("def half(x): raise NotImplementedError()", TEST))


def test_an_edited_check_or_a_damaged_file_gives_no_tick(run, folder):
    assert "differs from the released one" in text(run(SOLUTION, TEST.replace("(3)", "(5)")))
    (folder / visible_references.FILE).write_text("{")
    assert text(run(TEST)).count("is damaged") == 2


def test_the_instructor_sees_what_would_be_recorded(run, folder):
    (folder / visible_references.FILE).unlink()
    outputs = run(SOLUTION, TEST)
    assert "would record half of 3: 1.5" in text(outputs) and "✓" not in text(outputs)
    assert validates(outputs)
    impossible = check_cell("expect(1).satisfies(lambda got, reference: got > reference)")
    assert text(run(impossible)).startswith("✗")


def test_validation_without_the_references_passes_only_the_source(run, folder):
    (folder / visible_references.FILE).unlink()
    released = run("%env NBGRADER_EXECUTION=validate", SOLUTION, TEST)
    source = run("### BEGIN SOLUTION", TEST)
    run("%env NBGRADER_EXECUTION=")
    assert "is missing" in text(released) and not validates(released)
    assert validates(source)


def test_stock_autograding_never_passes_a_check(run):
    outputs = run(SOLUTION, "%env NBGRADER_EXECUTION=autograde", TEST)
    run("%env NBGRADER_EXECUTION=")
    assert "grader grade" in outputs[0].evalue


def test_how_a_function_is_written_is_read_from_the_cells_that_ran(run, folder):
    test = check_cell("expect(half).written_without('loop')")
    recorded = {c.identity: done.observations for c, done in run_cells(SOLUTION, test, rules=True)}
    (folder / visible_references.FILE).write_bytes(visible_references.dumps(recorded))
    (folder / "slow.py").write_text("def spin():\n    while True: pass")
    assert "it is in spin" in text(run("import slow\ndef half(x): slow.spin()", test))
    assert text(run("%time 1\n" + SOLUTION, test)) == "✓ A check\n"
