"""Describe an exception as data."""

import linecache
from collections.abc import Mapping
from contextlib import suppress
from socket import gaierror
from traceback import walk_tb

from IPython.core.error import StdinNotImplementedError

from grader.checks.failure_messages import error_name
from grader.engine.hardening.guard import Guard
from grader.engine.transcript import Cause, Failure
from grader.engine.worker.channel import sendable

LONGEST_MESSAGE = 4000
LONGEST_CHAIN = 10


def describe(
    error: BaseException, cause: Cause, students_cells: Mapping[str, int], guard: Guard
) -> Failure:
    """`students_cells` has the number of each of the student's cells, by its file name."""
    text = type(error).__name__
    with suppress(BaseException):  # The message is the student's code too.
        text += f": {error}"[:LONGEST_MESSAGE].rstrip(": ")
    frames = [(frame.f_code.co_filename, line or 0) for frame, line in walk_tb(error.__traceback__)]
    if isinstance(error, SyntaxError):
        frames.append((error.filename or "", error.lineno or 0))
    if instructors := [frame for frame in frames if frame[0] in guard.trusted_files]:
        filename, line = instructors[-1]
        text += f"\nin: {linecache.getline(filename, line).strip()}"
        if isinstance(error, AssertionError) and (values := guard.compared(line)):
            text += f"\ncompared: {values}"
    own = [(students_cells[name], line) for name, line in frames if name in students_cells]
    return Failure(cause, _kind(error), sendable(text), *(own[-1] if own else (0, 0)))


def _kind(error: BaseException) -> str:
    if isinstance(error, StdinNotImplementedError):
        return "EOFError"
    # Libraries wrap a refused socket or name look-up in errors of their own.
    link = error if isinstance(error, OSError) else None
    for _ in range(LONGEST_CHAIN):
        if isinstance(link, PermissionError | gaierror):
            return "PermissionError"
        link = getattr(link, "__cause__", None) or getattr(link, "__context__", None)
    return error_name(error)
