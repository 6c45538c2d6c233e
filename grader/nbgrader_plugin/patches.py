"""The one place that reaches into nbgrader, so that its commands and buttons run our code.

nbgrader's own hooks come too late: before the first preprocessor runs, it has skipped renamed
notebooks and followed links. The tests hold this to the versions that pyproject.toml allows.
"""

from collections.abc import Callable
from functools import cache, partial
from pathlib import Path
from typing import Any

from nbgrader.apps import DbAssignmentAddApp, ExportApp
from nbgrader.converters import Autograde, GenerateAssignment, GenerateFeedback
from nbgrader.coursedir import CourseDirectory
from nbgrader.exchange import ExchangeFactory
from nbgrader.server_extensions.assignment_list.handlers import AssignmentList
from nbgrader.server_extensions.formgrader.handlers import SubmissionHandler
from nbgrader.validator import Validator

from grader.gradebook.database import default_address
from grader.nbgrader_plugin import (
    formgrader_outputs,
    staff_steps,
    student_steps,
    submit_review,
    validate_button,
)

Method = Callable[..., Any]


# Jupyter's servers read the configuration again for every request.
@cache
def install() -> None:
    default = CourseDirectory._db_url_default
    default.func = lambda folders: default_address(Path(folders.root).absolute())
    # Our release's Generator is a subclass, with a `start` of its own so as not to come back here.
    GenerateAssignment.start = staff_steps.generate_assignment
    Autograde.start = staff_steps.autograde
    GenerateFeedback.start = staff_steps.generate_feedback
    Validator.validate = validate_button.validate

    # Only defaults change, so a custom exchange that a configuration file names still wins.
    ExchangeFactory.release_assignment.default_value = staff_steps.ReleaseAssignment
    ExchangeFactory.collect.default_value = staff_steps.Collect
    ExchangeFactory.release_feedback.default_value = staff_steps.ReleaseFeedback
    ExchangeFactory.list.default_value = student_steps.List
    ExchangeFactory.fetch_assignment.default_value = student_steps.FetchAssignment
    ExchangeFactory.submit.default_value = student_steps.Submit

    # These hold for any exchange.
    for action, outer in {
        "Submit": submit_review.submit_reviewed,
        "FetchAssignment": student_steps.fetch,
        "FetchFeedback": student_steps.fetch_feedback,
        "ReleaseAssignment": staff_steps.release_checked,
        "Collect": staff_steps.collect,
        "ReleaseFeedback": staff_steps.publish,
    }.items():
        setattr(ExchangeFactory, action, around(getattr(ExchangeFactory, action), outer))

    ExportApp.init_plugin = following_deadlines(ExportApp.init_plugin)
    DbAssignmentAddApp.start = following_deadlines(DbAssignmentAddApp.start)
    SubmissionHandler.get = formgrader_outputs.first(SubmissionHandler.get)
    AssignmentList.submit_assignment = without_traceback(AssignmentList.submit_assignment)


def around(make: Method, outer: Method) -> Method:
    """Have each step that `make` returns start by `outer`, which gets the step's own start."""

    def wrapped(*arguments: Any, **options: Any) -> Any:
        step = make(*arguments, **options)
        step.start = partial(outer, step, step.start)
        return step

    return wrapped


def following_deadlines(method: Method) -> Method:
    def wrapped(self: Any, *arguments: Any, **options: Any) -> None:
        method(self, *arguments, **options)
        staff_steps.follow_deadlines(self)

    return wrapped


def without_traceback(method: Method) -> Method:
    def wrapped(*arguments: Any) -> Any:
        answer = method(*arguments)
        if not answer["success"]:
            answer["value"] = answer["value"].rpartition("ExchangeError: ")[2]
        return answer

    return wrapped
