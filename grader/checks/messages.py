"""Fixed sentences for students. None of them can carry anything that a run produced."""

import builtins

from grader.checks.values.model import Atom, Items, Members, Numbers, Pairs, Plain, Plot, Table

_ERRORS = {
    "NotImplementedError": "Not answered yet. Put your code in place of the `raise` line.",
    "NameError": "A name is not defined. Check its spelling, and that its cell runs to the end.",
    "UnboundLocalError": "A variable is read before it has been given a value.",
    "TypeError": "A value has the wrong type, or a function was called with the wrong arguments.",
    "ValueError": "A value cannot be used as it is. With arrays, the shapes often do not fit.",
    "IndexError": "An index is outside a list or an array. Counting starts at 0.",
    "KeyError": "A key, a column or a row label does not exist. Use .iloc for a position.",
    "AttributeError": "A value lacks a method or an attribute. It may be None, or of another type.",
    "ZeroDivisionError": "Something is divided by zero. Handle that case separately.",
    "OverflowError": "A number grew too large to represent.",
    "FloatingPointError": "A calculation overflowed, or has no defined result.",
    "RecursionError": "A function keeps calling itself. Check the case that should stop it.",
    "MemoryError": "The code needs more memory than it may use.",
    "AssertionError": "A condition that the check requires is not met.",
    "Failed": "The check expected an error or a warning that your code did not raise.",
    "ImportError": "Something cannot be imported. Check its name.",
    "ModuleNotFoundError": "A module is not installed for grading, or its name is misspelt.",
    "FileNotFoundError": "A file does not exist. Use a path relative to the notebook.",
    "PermissionError": "The code may not use a file or the network there.",
    "OSError": "A file or another resource could not be used.",
    "SyntaxError": "The code is not valid Python. Look for a missing bracket, quote or colon.",
    "IndentationError": "A line is indented wrongly.",
    "TabError": "The indentation mixes tabs and spaces.",
    "StopIteration": "next() was called on something that has no more items.",
    "EOFError": "The code waits for input(), and nobody is there to type.",
    "SystemExit": "The code calls exit(). Return a value instead.",
    "KeyboardInterrupt": "The code was stopped before it finished. Look for an endless loop.",
    "UnicodeDecodeError": "A file is read with the wrong encoding.",
    "BrokenCheck": "`check` or `expect` was used in a way that they do not support.",
}

_ATOMS = {
    "bytes": "bytes",
    "integer": "a very large number",
    "time": "a date or time",
    "duration": "a duration",
    "object": "an object of another type",
    "oversize": "too large",
}

DIFFERENT_COUNT = "The check looked at another number of values than it does for the solution."


def error_name(error: BaseException) -> str:
    """The nearest type with a well-known name. That of a student's own could carry data."""
    names = [kind.__name__ for kind in type(error).__mro__]
    return next(name for name in names if name in _ERRORS or name in vars(builtins))


def explain_error(type_name: str) -> str:
    return _ERRORS.get(type_name, "The code stopped with an error.")


def explain_forbidden(entry: str) -> str:
    return f"Your answer uses {entry}, which this task does not allow. Write that part yourself."


def kind(value: Plain) -> str:
    """What sort of thing a value is, from a fixed list."""
    match value:
        case None:
            return "None"
        case bool():
            return "True or False"
        case str():
            return "text"
        case Numbers() if value.shape:
            return "an array"
        case Items():
            return "an array" if value.kind == "array" else f"a {value.kind}"
        case Members():
            return "a set"
        case Pairs():
            return "a dictionary"
        case Table():
            return "a Series" if value.kind == "series" else "a DataFrame"
        case Plot():
            return "a plot"
        case Atom():
            return _ATOMS[value.kind]
    return "a number"


def wrong_type(got: Plain, wanted: str) -> str:
    match got:
        case None:
            return f"The value is None, but should be {wanted}. Is a `return` or an answer missing?"
        case Atom("object", "ellipsis"):
            return "Not answered yet. Replace `...` with your answer."
        case Atom("object", "function"):
            return f"The value is a function, but should be {wanted}. Are the brackets () missing?"
        case Atom("oversize"):
            return "The value is far larger, or nested far deeper, than expected."
    return f"The value is {kind(got)}, but should be {wanted}."
