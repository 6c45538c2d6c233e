"""`nbgrader submit` says what it sends and asks first, as the panel does, with any exchange."""

import os
import sys
from dataclasses import replace
from pathlib import Path
from threading import Event
from typing import Any

from nbgrader.apps import SubmitApp

from grader.errors import GraderError
from grader.nbgrader_plugin.student_steps import coursework_of
from grader.student.coursework import Coursework
from grader.student.review import review, sendable
from grader.student.selection import Selection
from grader.student.staging import staged

# nbgrader parses its command line before we are plugged in, so these cannot be plain flags.
OPTIONS = "Review"
YES, FILE = f"--{OPTIONS}.yes=True", f"--{OPTIONS}.file=NAME"


def submit_reviewed(step: Any, start: Any) -> None:
    coursework = coursework_of(step)
    if not coursework.course_id or not coursework.folder.is_dir():
        start()  # It fails in nbgrader's own words.
        return
    # The name may be a path, as tab completion gives it.
    folder = Path(os.path.normpath(coursework.folder))
    home = folder.parents[int(getattr(step, "path_includes_course", False))]
    coursework = replace(coursework, home=home, name=folder.name, inner=folder.relative_to(home))
    try:
        selection = _agreed(step, coursework)
        with staged(coursework, selection) as home:
            step.assignment_dir, step.coursedir.assignment_id = str(home), coursework.name
            start()
    except (GraderError, OSError) as error:
        step.fail(f"NOT submitted: {error}")


def _agreed(step: Any, coursework: Coursework) -> Selection:
    options, is_terminal = step.config[OPTIONS], isinstance(step.parent, SubmitApp)
    agrees = str(options.get("yes")).lower() in ("true", "1")
    can_ask = is_terminal and sys.stdin.isatty()
    chosen = [each for each in str(options.get("file", "")).split(",") if each]
    chosen += [each.removeprefix(f"{coursework.inner}/") for each in chosen]
    selection = sendable(coursework, chosen)
    if chosen and not set(chosen) & set(selection.picked.values()):
        raise GraderError(f"{chosen[0]} is not a copy with answers.\nName none, to see them.")
    for versions in selection.rivals.values():
        listed = [
            f"  {number}. {one.path}: {one.answered} answered, "
            f"saved {coursework.notice.local(one.saved):%a %d %b %H:%M}"
            for number, one in enumerate(versions, 1)
        ]
        text = "\n".join(["You have answers in more than one copy of the notebook:", *listed])
        paths = {str(number): one.path for number, one in enumerate(versions, 1)}
        answer = _ask(f"{text}\nWhich one should be graded? Its number: ") if can_ask else ""
        if answer not in paths:
            raise GraderError(f"{text}\nChoose with `nbgrader submit` in a terminal, or add {FILE}")
        chosen.append(paths[answer])
    if selection.rivals:
        selection = sendable(coursework, chosen)
    # nbgrader's own list would keep its whole server waiting for the checks.
    compares = is_terminal and not agrees
    found = review(coursework, selection, Event() if compares else None, step.coursedir.student_id)
    for note in found.notes:
        step.log.info("%s", note)
    for warning in found.warnings if can_ask or agrees else ():
        step.log.warning("%s", warning)
    if found.warnings and not agrees:
        if not can_ask:
            advice = f"To go on, run `nbgrader submit` in a terminal, or add {YES}"
            raise GraderError("\n".join([*found.warnings, advice]))
        if _ask("Submit anyway? [y/N] ").lower() not in ("y", "yes"):
            raise GraderError("your earlier attempt, if you made one, still counts.")
    return selection


def _ask(prompt: str) -> str:
    try:
        return input(prompt).strip()
    except EOFError:
        return ""
