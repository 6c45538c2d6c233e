"""The wording of every way to fail a check or a test. Results store only a `Reason`."""

import builtins
from dataclasses import dataclass
from enum import StrEnum, auto
from typing import Self

ERRORS = {
    "NameError": "A name is not defined. Check its spelling, and that its cell runs to the end.",
    "UnboundLocalError": "A variable is read before it has been given a value.",
    "TypeError": "A value has the wrong type, or a function was called with the wrong arguments.",
    "ValueError": "An operation was given a value that it cannot use.",
    "IndexError": "An index is outside a list or an array.",
    "KeyError": "A key, a column or a row label does not exist.",
    "AttributeError": "A value lacks a method or an attribute that the code asks for.",
    "ZeroDivisionError": "Something is divided by zero.",
    "OverflowError": "A number grew too large to represent.",
    "FloatingPointError": "A calculation overflowed, or has no defined result.",
    "RecursionError": "A function keeps calling itself. Check the case that should stop it.",
    "MemoryError": "The code needs more memory than it may use.",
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
"""The types of error that a student is told by name, each with its advice."""


class Why(StrEnum):
    """The kinds of reason. Results store a member's name, so reword freely but do not rename."""

    sentence: str

    def __new__(cls, value: str, sentence: str = "") -> Self:
        member = str.__new__(cls, value)
        member._value_, member.sentence = value, sentence
        return member

    # The code did not get to its end.
    TIMEOUT = auto(), "The code did not finish within {:g} seconds. It is endless or too slow."
    CRASH = auto(), "The code ended Python itself, as os._exit() or a crash in compiled code does."
    MEMORY = auto(), "The code used more than {:,} MB of memory."
    DISK = auto(), "The code wrote more than {:,} MB, or too many files."
    PROCESSES = auto(), "The code started more than {} processes and threads."
    OUTPUT = auto(), "The code produced too much output."
    TAMPERED = auto(), "The code interferes with how the test compares values."
    NAMED_ERROR = auto(), "{}: {advice}"
    OTHER_ERROR = auto(), "The code stopped with an error."
    STUB = auto(), "Not answered yet. Put your code in place of the `raise` line."
    ASSERTION = auto(), "Your result is not what the test expects."
    NOT_RAISED = auto(), "The check expected an error or a warning that your code did not raise."
    OUT_OF_INPUT = (
        auto(),
        "The program asks for more input than it was given. Look at when it stops reading.",
    )
    ENDLESS_OUTPUT = auto(), "The program prints without end. Look for an endless loop."
    PROGRAM_NOT_RUN = auto(), "Run the program's cell first, with its `# program:` line in it."

    # The check or the test as a whole.
    FORBIDDEN = (
        auto(),
        "Your answer uses {}, which this task does not allow. Write that part yourself.",
    )
    COUNT = auto(), "The check looked at another number of values than it does for the solution."
    CHANGED_ARGUMENT = auto(), "The call changes an argument that it is given. Work on a copy."
    REPORTED = auto(), "The test reported a failure."
    PARTIAL_CREDIT = auto(), "Your result meets only part of the test."
    NO_CREDIT = auto(), "No part of the test passed."
    STILL_FAILS = auto(), "This fails with a correct {} too, so look for a mistake in this answer."
    NOT_HANDED_IN = auto(), "The notebook was not handed in."
    UNREADABLE_NOTEBOOK = auto(), "The notebook could not be read."
    EDITED_TEST = (
        auto(),
        "This cell was changed. Grading uses the original: fetch the assignment again for it.",
    )
    EDITED_CHECK = (
        auto(),
        "This check differs from the released one, so it has no verdict.\n"
        "Undo your changes to this cell, or fetch the assignment again.",
    )
    TEXT = auto(), "{}"
    """A sentence that is already worded, as in results from before reasons were data."""

    # The type of a value.
    WRONG_TYPE = auto(), "The value is {}, but should be {}."
    NONE = auto(), "The value is None, but should be {}. Is a `return` or an answer missing?"
    ELLIPSIS = auto(), "Not answered yet. Replace `...` with your answer."
    FUNCTION = auto(), "The value is a function, but should be {}. Are the brackets () missing?"
    OVERSIZE = auto(), "The value is far larger, or nested far deeper, than expected."
    UNREADABLE_VALUE = auto(), "The value could not be read."
    WRONG_TYPE_INSIDE = auto(), "The value holds {} where {} belongs."
    OTHER_TYPE = auto(), "The value, or a part of it, has another type than the task asks for."
    WRONG_CLASS = auto(), "The value is an object of another class."

    # Its shape.
    WRAPPED_NUMBER = auto(), "The number is inside a list or an array, but should stand alone."
    NOT_A_NUMBER = auto(), "The value is a whole sequence, but should be a single number."
    NOT_A_SEQUENCE = auto(), "The value is a single number, but should be a sequence."
    EMPTY = auto(), "The value is empty."
    NOT_FLAT = (
        auto(),
        "The values are in a column or a nested list, but should be flat. Try .ravel().",
    )
    SWAPPED_SHAPE = auto(), "The numbers of rows and columns are swapped."
    DIMENSIONS = auto(), "The value has too {} dimensions."
    TOO_MANY = auto(), "There are too many {}."
    TOO_FEW = auto(), "There are too few {}."
    MISSING_LABELS = auto(), "Some {} are missing or named differently."
    EXTRA_LABELS = auto(), "There are more {} than expected."

    # What it holds.
    WRONG_VALUE = auto(), "The value is not the expected one."
    WRONG_VALUES = auto(), "Some values are not the expected ones."
    WRONG_IN_ANY_ORDER = auto(), "The {} are not the expected ones, in any order."
    REORDERED = auto(), "The values are right, but in another order."
    ROW_ORDER = auto(), "The rows are right, but in another order."
    COLUMN_ORDER = auto(), "The columns are in another order."
    TRANSPOSED = (
        auto(),
        "Rows and columns are swapped: this is the transpose of the expected result.",
    )
    NAN = auto(), "The result has NaN (not a number) in it."
    INFINITY = auto(), "The result has an infinity where a finite number is expected."
    TOO_LARGE = auto(), "The value is too large."
    TOO_SMALL = auto(), "The value is too small."
    SIGN = auto(), "The sign is flipped."
    PERCENTAGE = auto(), "The result is 100 times too large. Give a fraction, not a percentage."
    FRACTION = auto(), "The result is 100 times too small. Give a percentage, not a fraction."
    ROUNDED = auto(), "The result is rounded. Keep all digits, and round only when printing."
    NEARLY = auto(), "The result is within 1% of the expected one, but not close enough."
    EMPTY_TEXT = auto(), "The text is empty."
    CASE_OR_SPACES = auto(), "The text differs only in capital letters or in spaces."
    WRONG_TEXT = auto(), "The text is not the expected one."
    WRONG_FORMULA = auto(), "The expression is not equal to the expected one. Its form is free."
    WRONG_RELATION = auto(), "The kind of equation or inequality is not the expected one."

    # same_partition()
    NESTED_LABELS = auto(), "The value should hold one label for each item, but holds sequences."
    UNLABELLED_ITEMS = auto(), "Some items have no label: there is None or NaN among them."
    WRONG_GROUPS = auto(), "The items are grouped differently, whatever the groups are called."

    # plot()
    NOTHING_DRAWN = auto(), "Nothing is drawn on the axes that the check looks at."
    TOO_FEW_PLOTS = auto(), "The figure has too few plots."
    TOO_MUCH_DRAWN = auto(), "Far more is drawn than expected."
    NO_AXIS_LABEL = auto(), "The {0} axis has no label. Use ax.set_{0}label(...)."
    NO_AXIS_LABELS = (
        auto(),
        "The axes have no labels. Use ax.set_xlabel(...) and ax.set_ylabel(...).",
    )
    SWAPPED_AXIS_LABELS = auto(), "The labels of the x axis and the y axis are swapped."
    NO_IMAGE = auto(), "The plot should show an image or a heat map."
    EXTRA_DATA = auto(), "The plot shows more data than it should."
    SWAPPED_AXES = auto(), "The x and y values are swapped."
    WRONG_DATA = auto(), "The plot does not show the expected data."
    WRONG_STYLE = auto(), "The data should be drawn as {}."
    WRONG_COURSE = auto(), "The line joins the points in another order. Sort them first."
    NO_CATEGORY_LABELS = auto(), "The categories have no labels. Name them on the axis."
    TOO_FEW_COLOURS = auto(), "The plot uses too few colours to tell the groups apart."
    WRONG_COLOURS = auto(), "The colours do not show the expected groups."

    # raises()
    NO_ERROR = auto(), "The call should raise {}, but ends without an error."
    WRONG_ERROR = auto(), "The call should raise {}, but raises another kind of error."
    WRONG_MESSAGE = auto(), "The error is of the right kind, but its message is not as asked."

    # written_with() and written_without()
    LACKS_CONSTRUCT = auto(), "`{}` should use {}, and does not."
    HAS_CONSTRUCT = auto(), "`{}` may not use {}, nor may a function that it calls."
    OPAQUE_CODE = auto(), "`{}` uses eval, exec or globals, which hide how it is written."
    NO_SOURCE = auto(), "The code of `{}` cannot be found. Define it yourself, with `def`."

    # satisfies()
    RULE_NOT_MET = auto(), "The value does not meet the requirement."
    RULE_RAISED = auto(), "The value does not have the form that the task asks for."
    RULE_HUNG = auto(), "The value is not of a form that can be judged."


@dataclass(frozen=True)
class Reason:
    """Why something failed, as data. `str()` words it for the student."""

    kind: Why
    arguments: tuple[str | int | float, ...] = ()
    """They come from the course or from a fixed list, never from the student's run."""
    label: str = ""
    """What the check calls the value."""
    in_part: bool = False
    """Whether it is about an item inside the value."""
    in_answer_cell: bool = False
    """Whether it happened in the answer cell, so that the test found a name missing."""
    line: tuple[int, str] | None = None
    """The number and the text of the student's line."""
    name: str = ""
    """A name on that line that the notebook never defines."""

    def __str__(self) -> str:
        advice = ERRORS.get(str(self.arguments[0]), "") if self.arguments else ""
        text = self.kind.sentence.format(*self.arguments, advice=advice)
        if self.in_part and text.startswith("The value "):
            text = text.replace("The value", "One part of the value", 1)
        if self.in_answer_cell:
            text = f"Your answer cell did not run to its end. {text}"
        if self.line:
            text += "\nIt was at line {} of your cell: `{}`".format(*self.line)
        if self.name:
            text += f"\nNothing in your notebook defines `{self.name}`."
        return f"{self.label}: {text}" if self.label else text


# pytest.raises raises Failed.
_OWN_KINDS = {
    "NotImplementedError": Why.STUB,
    "AssertionError": Why.ASSERTION,
    "Failed": Why.NOT_RAISED,
    "OutOfInput": Why.OUT_OF_INPUT,
    "EndlessOutput": Why.ENDLESS_OUTPUT,
    "ProgramNotRun": Why.PROGRAM_NOT_RUN,
}


def error_name(error: BaseException) -> str:
    """The name of the error's nearest well-known type."""
    names = (kind.__name__ for kind in type(error).__mro__)
    return next(name for name in names if name in ERRORS | _OWN_KINDS or name in vars(builtins))


def error_reason(type_name: str) -> Reason:
    """A name that is not listed here is dropped, because a student's run could have chosen it."""
    if type_name in ERRORS:
        return Reason(Why.NAMED_ERROR, (type_name,))
    return Reason(_OWN_KINDS.get(type_name, Why.OTHER_ERROR))
