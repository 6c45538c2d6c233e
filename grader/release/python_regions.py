"""Take the solutions and the hidden tests out of the Python files of a release."""

import json
import re
from collections.abc import Iterator, Mapping
from pathlib import Path

from grader.assignment.pytest_file import POINTS, is_conftest, is_test_file, read_tests
from grader.assignment.python_files import PythonFiles, Versions
from grader.course.config import Course
from grader.errors import GraderError
from grader.notebook.names import parse
from grader.notebook.python_file import read_source

STUB = "# YOUR CODE HERE\nraise NotImplementedError()"
HIDDEN_PATH = re.compile(r"(?<![a-z])hidden(?![a-z])", re.IGNORECASE)
CACHES = re.compile(r"(^|/)(__pycache__|\.pytest_cache|\.hypothesis)/")
SETTINGS_FILES = {"pytest.ini", ".pytest.ini", "pytest.toml", "pyproject.toml", "tox.ini"}
SETTINGS = b"[pytest]\npythonpath = .\nmarkers =\n    points(n): what the test is worth\n"
PLUGIN = '\n\n\npytest_plugins = ["grader.checks.pytest_plugin"]  # It makes expect() work.'
Changes = dict[str, bytes | None]
"""What students get in place of the source's file. None if they get no such file."""


def read_python_files(course: Course, files: Mapping[str, bytes]) -> PythonFiles:
    """The files with solution regions, hidden tests or points. Any other is just a course file."""
    stub = course.option("code_stub", {}, "ClearSolutions").get("python", STUB)
    solution = _delimiters(course, "ClearSolutions", "solution", "SOLUTION")
    hidden = _delimiters(course, "ClearHiddenTests", "test", "HIDDEN TESTS")
    answers, tests = dict[str, Versions](), dict[str, Versions]()
    for path in sorted(path for path in files if path.endswith(".py")):
        text = read_source(files[path])
        if is_test_file(path) or is_conftest(path):
            tests[path] = Versions(_stripped(path, text, hidden, ""), text)
        elif (public := _stripped(path, text, solution, stub)) != text:
            answers[path] = Versions(public, text)
    marked = {
        path for path, (public, whole) in tests.items() if public != whole or POINTS.search(whole)
    }
    if marked or answers:
        marked |= set(filter(HIDDEN_PATH.search, tests))
    if marked:
        marked |= set(filter(is_conftest, tests))
    return PythonFiles(answers, {path: _as_suite(path, tests[path]) for path in sorted(marked)})


def handed_out(python: PythonFiles, files: Mapping[str, bytes]) -> Changes:
    # Trying the source out leaves the compiled solution there, and the names of hidden tests.
    changes: Changes = dict.fromkeys(filter(CACHES.search, files))
    folders = (path.rpartition("/")[0] for path in python.suites)
    secret = tuple(f"{folder}/" for folder in folders if HIDDEN_PATH.search(folder))
    for path in (each for each in files if each.startswith(secret)):
        if path not in python.suites and path not in changes and files[path].strip():
            raise GraderError(
                f"{path} lies among hidden tests, but only pytest files can be hidden.\n"
                "Move its content into a test or a conftest.py, or move it out to hand it out."
            )
        changes[path] = None
    for path, (public, whole) in {**python.answers, **python.suites}.items():
        if path in python.suites and is_test_file(path) and public:
            public += PLUGIN * ("expect(" in public and "pytest_plugins" not in public)
            if not any(name in files for name in SETTINGS_FILES):
                changes["pytest.ini"] = SETTINGS
        if public != whole:
            changes[path] = f"{public}\n".encode() if public or path in python.answers else None
    return changes


def write_changes(folder: Path, changes: Changes) -> None:
    for name, data in changes.items():
        path = folder / name
        path.unlink(missing_ok=True)
        if data is not None:
            path.write_bytes(data)
        while (path := path.parent) != folder and not any(path.iterdir()):
            path.rmdir()


def add_metadata(path: Path, metadata: Mapping[str, object]) -> None:
    notebook, mode = json.loads(path.read_bytes()), path.stat().st_mode
    notebook["metadata"].update(metadata)
    path.unlink()
    path.write_text(json.dumps(notebook, indent=1, ensure_ascii=False) + "\n", encoding="utf-8")
    path.chmod(mode)


def _as_suite(path: str, file: Versions) -> Versions:
    """A file is not handed out if its path says that it is hidden, or if all of its tests are."""
    if HIDDEN_PATH.search(path):
        return Versions("", file.whole)
    if parse(file.whole) and not parse(file.public):
        raise GraderError(
            f"{path} is not valid Python without its hidden tests.\n"
            "Put the markers around whole tests, and around a whole class if all of it is hidden."
        )
    has_no_tests = is_test_file(path) and not read_tests(path, file.public)
    return Versions("", file.whole) if has_no_tests else file


def _delimiters(course: Course, step: str, option: str, default: str) -> tuple[str, str]:
    begin, end = (
        course.option(f"{edge}_{option}_delimeter", f"{edge.upper()} {default}", step)
        for edge in ("begin", "end")
    )
    return begin, end


def _stripped(path: str, text: str, delimiters: tuple[str, str], stub: str) -> str:
    return "\n".join(_kept_lines(path, text, *delimiters, stub)).rstrip("\n")


def _kept_lines(path: str, text: str, begin: str, end: str, stub: str) -> Iterator[str]:
    """The stub takes the place of each region. Only a line of comment can be a delimiter."""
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
