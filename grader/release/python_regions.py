"""Take the solutions and the hidden tests out of the Python files of a release."""

import re
from collections.abc import Iterator
from pathlib import Path

from grader.assignment.pytest_file import POINTS, is_conftest, is_test_file, read_tests
from grader.assignment.python_files import PythonFiles, Versions
from grader.course.config import Course
from grader.errors import GraderError
from grader.notebook.names import parse
from grader.notebook.python_file import read_source

STUB = "# YOUR CODE HERE\nraise NotImplementedError()"
HIDDEN_PATH = re.compile(r"(?<![a-z])hidden(?![a-z])", re.IGNORECASE)
SETTINGS_FILES = (
    "pytest.ini",
    ".pytest.ini",
    "pytest.toml",
    "pyproject.toml",
    "tox.ini",
    "setup.cfg",
)
SETTINGS = "[pytest]\npythonpath = .\nmarkers =\n    points(n): what the test is worth\n"


def strip_python_files(course: Course, folder: Path) -> PythonFiles:
    """Rewrite the files in the draft of a release. Those without markers or points stay as is."""
    paths = sorted(path.relative_to(folder).as_posix() for path in folder.rglob("*.py"))
    texts = {
        path: read_source((folder / path).read_bytes())
        for path in paths
        if (folder / path).is_file()
    }
    stub = course.option("code_stub", {}, "ClearSolutions").get("python", STUB)
    solution = _delimiters(course, "ClearSolutions", "solution", "SOLUTION")
    hidden = _delimiters(course, "ClearHiddenTests", "test", "HIDDEN TESTS")
    answers, tests = dict[str, Versions](), dict[str, Versions]()
    for path, text in texts.items():
        if is_test_file(path) or is_conftest(path):
            tests[path] = Versions("\n".join(_stripped(path, text, hidden, "")), text)
        elif (public := "\n".join(_stripped(path, text, solution, stub))) != text:
            answers[path] = Versions(public, text)
    marked = {
        path
        for path, each in tests.items()
        if each.public != each.whole or POINTS.search(each.whole)
    }
    if marked or answers:
        marked |= set(filter(HIDDEN_PATH.search, tests))
    if marked:
        marked |= set(filter(is_conftest, tests))
    suites = {path: _as_handed_out(path, tests[path]) for path in sorted(marked)}
    for path, (public, whole) in (answers | suites).items():
        if public != whole:
            _write(folder, path, public)
    is_visible = any(each.public for path, each in suites.items() if is_test_file(path))
    if is_visible and not any((folder / name).exists() for name in SETTINGS_FILES):
        (folder / "pytest.ini").write_text(SETTINGS)
    return PythonFiles(answers, suites)


def _as_handed_out(path: str, file: Versions) -> Versions:
    """A file is not handed out if its path says that it is hidden, or if all of its tests are."""
    if parse(file.whole) and not parse(file.public):
        raise GraderError(
            f"{path} is not valid Python without its hidden tests.\n"
            "Put the markers around whole tests, and around a whole class if all of it is hidden."
        )
    has_no_tests = is_test_file(path) and not read_tests(path, file.public)
    return Versions("", file.whole) if HIDDEN_PATH.search(path) or has_no_tests else file


def _write(folder: Path, path: str, text: str) -> None:
    target = folder / path
    mode = target.stat().st_mode
    target.unlink()
    if text:
        target.write_text(f"{text.rstrip()}\n", encoding="utf-8", newline="\n")
        target.chmod(mode)
    while not text and (target := target.parent) != folder and not any(target.iterdir()):
        target.rmdir()


def _delimiters(course: Course, step: str, option: str, default: str) -> tuple[str, str]:
    begin, end = (
        course.option(f"{edge}_{option}_delimeter", f"{edge.upper()} {default}", step)
        for edge in ("begin", "end")
    )
    return begin, end


def _stripped(path: str, text: str, delimiters: tuple[str, str], stub: str) -> Iterator[str]:
    """The lines, with the stub for each region. Only a line of comment can be a delimiter."""
    begin, end = delimiters
    opened = 0
    for number, line in enumerate(text.split("\n"), 1):
        comment = line if line.lstrip().startswith("#") else ""
        if begin in comment and opened:
            break
        if begin in comment:
            opened, indent = number, line.removesuffix(line.lstrip())
            yield from (indent + each for each in stub.splitlines())
        elif end in comment and opened:
            opened = 0
        elif not opened:
            yield line
    if opened:
        raise GraderError(
            f"line {opened} of {path} has {begin!r}, and no {end!r} closes it.\n"
            "Add that marker on a line of its own."
        )
