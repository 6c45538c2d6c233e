"""Describe how a call ends: with which error, if any."""

from collections.abc import Callable, Collection
from contextlib import suppress

from grader.checks.values.model import Outcome

_LONGEST_MESSAGE = 2000
# These mean that the answer is missing, although one is a RuntimeError and both are Exceptions.
_UNANSWERED = (NotImplementedError, NameError)


def observe(call: Callable[[], object], wanted: Collection[str]) -> Outcome:
    try:
        call()
    except (Exception, SystemExit) as error:
        kinds = [error_kind(kind) for kind in type(error).__mro__[:-1]]
        if isinstance(error, _UNANSWERED) and kinds[0] not in wanted:
            raise
        message = ""
        with suppress(Exception):
            message = str(error)[:_LONGEST_MESSAGE].encode(errors="backslashreplace").decode()
        return Outcome(kinds, message)
    return Outcome([], "")


def error_kind(kind: type) -> str:
    """With its package, so that a student's own class called ValueError is not the built-in one."""
    package = str(kind.__module__).partition(".")[0]
    return kind.__name__ if package == "builtins" else f"{package}.{kind.__name__}"
