import builtins
import sys
from textwrap import dedent

import pytest

from grader import run_program
from grader.checks.compare.line_diff import line_diff
from grader.checks.failure_messages import error_name, error_reason
from grader.checks.program import EndlessOutput, OutOfInput, ProgramNotRun


@pytest.fixture
def printed(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)

    def printed(source, lines=(), encoding="utf-8", **options):
        (tmp_path / "game.py").write_bytes(dedent(source).encode(encoding))
        return run_program("game.py", lines, **options)

    return printed


@pytest.mark.parametrize(
    "source",
    [
        'print("Hello", input("Name: "))',
        'print("Name", end=" "); print("Hello", input(), "  ")',
        'print("What is your name?"); print("Hello " + input("> "), end="")',
        'import sys; print("\\nHello", sys.stdin.readline(), end="\\r\\n\\r\\n"); exit(1)',
        'import sys\nfor line in sys.stdin:\n    sys.stdout.write(f"Hello {line}")',
        'import getpass\nif __name__ == "__main__":\n    print("Hello", getpass.getpass())',
        "while True:\n try: print('Hello', input())\n except EOFError: break",
    ],
)
def test_prompts_trailing_spaces_and_line_ends_do_not_count(printed, source):
    assert printed(source, ["Ann"]) == "Hello Ann\n"


def test_a_message_that_ends_like_a_prompt_counts(printed):
    source = 'while (word := input()) != "end":\n    print("You said:", word)'
    assert printed(source, ["", "a", "end"]) == "You said:\nYou said: a\n"


def test_exact_keeps_the_layout_and_arguments_arrive(printed):
    source = "import sys; print(sys.argv[1:], ' ', end='')"
    assert printed(source, arguments=[1, "-v"], exact=True) == "['1', '-v']  "


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "cp1252"])
def test_a_script_runs_however_it_was_saved(printed, encoding):
    assert printed('print("é")\r\n', encoding=encoding) == "é\n"


@pytest.mark.parametrize(
    "source",
    [
        "input(); input()",
        "while True:\n try: input()\n except Exception: pass",
        "while True:\n try: input()\n except: print('Again')",
    ],
)
def test_asking_for_more_input_than_there_is_says_so(printed, source):
    before = sys.stdin, sys.stdout, builtins.input
    with pytest.raises(OutOfInput, match="line 2, after being given '7'") as caught:
        printed(source, [7])
    assert "more input than it was given" in str(error_reason(error_name(caught.value)))
    assert (sys.stdin, sys.stdout, builtins.input) == before


def test_endless_printing_is_stopped(printed):
    with pytest.raises(EndlessOutput):
        printed("while True: print('y' * 999)")


def test_a_cell_that_was_never_run_is_named():
    with pytest.raises(ProgramNotRun, match="# program: greet"):
        run_program("greet")


def test_the_diff_names_each_line_and_points_at_the_first_wrong_character():
    got, expected = "a\nTotal: 4.5\nb\nBye \n", "a\nTotal: 4.05\nb\n"
    assert line_diff(got, expected).splitlines() == [
        "The first difference is in line 2.",
        "right:    a",
        "got:      Total: 4.5",
        "expected: Total: 4.05",
        "                   ^",
        "right:    b",
        "extra:    Bye·",
    ]
    assert line_diff("a\n", "a\n\nb\n").endswith("missing:  (an empty line)\nmissing:  b")
    assert len(line_diff("x\n" * 10**5, "y\n" * 10**5)) < 1000
