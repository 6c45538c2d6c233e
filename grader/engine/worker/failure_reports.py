"""Notice the failures that a test cell reports without raising an exception.

Only what the test itself prints is read. Whatever is printed while the student's code is on the
call stack is the student's own business, even a traceback.
"""

import re
import sys
from collections.abc import Container
from functools import cache
from traceback import walk_stack, walk_tb
from types import FrameType

from grader.checks.introspection.origins import is_local

MOST_REPORTS = 1000
LONGEST_LINE = 300

_ESCAPES = re.compile(r"\x1b\[[0-9;]*m")
_REPORT = re.compile(
    r"""
      ^(\S.*)?Traceback\ \(most\ recent\ call\ last\)   # pytest indents one that is only a warning
    | ^FAIL(ED)?\b(?!\W*0\b)                            # unittest, pytest
    | ^(ERROR|CRITICAL):[\w.]+:                         # logging
    | ^Failed\ example:                                 # doctest
    | ^[=\ ]*(\d+\ \w+,\ )*[1-9]\d*\ (failed|errors?)\b.*\ in\ \d  # pytest's summary
    | ^\s*[✗✘❌]
    | (?i: ^\W*(tests?|checks?|cases?)\b[^:]{0,40}:?\ *\b(?<!\b0\ )failed\b(?!\W*0\b))
    """,
    re.VERBOSE,
)
# Each of these announces a traceback that is no failure of its own.
_EXTRA_TRACEBACK = ("During handling of the above", "The above exception was", "Exception ignored")
_RUNNERS = ("unittest", "doctest", "pytest", "_pytest")
_FAILED_RESULT = re.compile(r"\b(failed|failures|errors)=[1-9]|ExitCode\.(?!OK)")
_COMPLAINT = re.compile(r"\b(fail(ed|s|ure)?|wrong|incorrect)\b", re.IGNORECASE)
_WARNING = re.compile(r"warn|deprecat", re.IGNORECASE)


class FailureReports:
    """The reports of one test cell. The judge compares their number with the solution's."""

    def __init__(
        self, filename: str, students_cells: Container[str], course_files: Container[str]
    ) -> None:
        self.found: list[str] = []
        self._filename, self._students_cells = filename, students_cells
        self._course_files = course_files
        self._unfinished = {"stdout": "", "stderr": ""}
        self._skips_traceback = False
        self._is_local = cache(is_local)

    def on_write(self, stream: str, text: str, writer: FrameType) -> None:
        if len(self.found) >= MOST_REPORTS or self._is_students(writer):
            return
        stack = [frame for frame, _ in walk_stack(writer)]
        # A thread that the student has started has no frame of the test's.
        is_under_test = any(frame.f_code.co_filename == self._filename for frame in stack)
        if not is_under_test or any(map(self._is_students, stack)):
            return
        *lines, rest = (self._unfinished[stream] + text).split("\n")
        self._unfinished[stream] = rest[:LONGEST_LINE]
        for line in lines:
            self._read(_ESCAPES.sub("", line[:LONGEST_LINE]), stream, writer)

    def on_result(self, value: object) -> bool:
        """Read the cell's final value. Returns whether it is the result of a test runner."""
        if not str(type(value).__module__).startswith(_RUNNERS):
            return False
        if not self.found and _FAILED_RESULT.search(text := repr(value)):
            self.found.append(text[:LONGEST_LINE])
        return True

    def _read(self, line: str, stream: str, writer: FrameType) -> None:
        if line.startswith(_EXTRA_TRACEBACK):
            self._skips_traceback = True
        elif self._skips_traceback:
            self._skips_traceback = not line.strip()
        elif _REPORT.search(line) or (
            self._is_local(_module(writer)) and self._complains(line, stream)
        ):
            self.found.append(line)

    def _complains(self, line: str, stream: str) -> bool:
        """Whether a line that the instructor's code prints in its own words reports a failure."""
        if not line.strip() or _WARNING.search(line):
            return False
        caught = sys.exception()
        if caught is None:
            return stream == "stderr" and bool(_COMPLAINT.search(line))
        # An answer may well reject bad input with an assert of its own.
        raisers = (frame for frame, _ in walk_tb(caught.__traceback__))
        is_tests = isinstance(caught, AssertionError) and not any(map(self._is_students, raisers))
        return is_tests or stream == "stderr" or bool(_COMPLAINT.search(line))

    def _is_students(self, frame: FrameType) -> bool:
        if (module := _module(frame)) == "__main__":
            return frame.f_code.co_filename in self._students_cells
        path = module.replace(".", "/")
        files = (f"{path}.py", f"{path}/__init__.py")
        return self._is_local(module) and not any(name in self._course_files for name in files)


def _module(frame: FrameType) -> str:
    return str(frame.f_globals.get("__name__"))
