"""Collect from ngshare and publish feedback there, by the rules of our file exchange.

Its own plug-in takes only each student's last attempt, whatever `before_duedate` says, and names
feedback after the released notebook, which a student who has renamed theirs is never offered.
Each function takes one of the plug-in's steps, for its connection.
"""

import base64
import json
from fnmatch import fnmatchcase
from pathlib import PurePosixPath
from typing import Any

from grader.course import clock
from grader.course.config import Course
from grader.course.roster.identity import VALID_ID
from grader.course.submitted_folder import TIME_IN_NAME
from grader.errors import GraderError
from grader.exchange import collector, publisher
from grader.exchange.attempts import Attempt
from grader.exchange.collector import Collected
from grader.exchange.configured_steps import watching
from grader.exchange.publisher import Published
from grader.files import RECORD_FILES, TIMESTAMP_FILE


def is_ngshare(step: Any) -> bool:
    return hasattr(step, "ngshare_api_get")


def require_stored(step: Any, course: Course, name: str) -> None:
    """With SQLAlchemy 2, ngshare 0.6 answers "success" to a release and stores nothing."""
    released = {path.name for path in course.folder("release", name).glob("*.ipynb")}
    try:
        files = _get(step, f"/assignment/{course.course_id}/{name}", list_only="true")["files"]
    except GraderError:
        files = []
    if not released <= {file["path"] for file in files}:
        raise GraderError(
            f"ngshare has not stored {name}, so students cannot fetch it.\n"
            "Its server needs sqlalchemy<2. Install that there, and release again."
        )


def collect(
    step: Any, course: Course, name: str, students: str = "*", *, update: bool = True
) -> Collected:
    warnings = []
    for entry in _get(step, f"/submissions/{course.course_id}/{name}")["submissions"]:
        student, stamp = entry["student_id"], entry["timestamp"]
        time = clock.read_timestamp(stamp.encode())
        if not (time and VALID_ID.fullmatch(student)):
            warnings.append(f"The work of {student!r} from {stamp!r} was not collected.")
            continue
        shelf = course.private(name) / "attempts" / student
        if fnmatchcase(student, students) and not any(shelf.glob(f"{time:{TIME_IN_NAME}}+*")):
            path = f"/submission/{course.course_id}/{name}/{student}"
            files = {
                file["path"]: base64.b64decode(file["content"])
                for file in _get(step, path, timestamp=stamp)["files"]
                if _stays_inside(file["path"])
            }
            receipt = Attempt(0, {**files, TIMESTAMP_FILE: stamp.encode()}).receipt
            if not collector.keep(shelf, files, time, receipt):
                warnings.append(f"{student}'s work was not collected: a path in it is too long.")
    return collector.hand_over_all(course, name, students, warnings, update=update)


def publish_feedback(step: Any, course: Course, name: str, students: str = "*") -> Published:
    outcome = Published()
    entries = _get(step, f"/submissions/{course.course_id}/{name}")["submissions"]
    stamps = {
        (entry["student_id"], clock.read_timestamp(entry["timestamp"].encode())): entry["timestamp"]
        for entry in entries
    }
    for student, pages in publisher.feedback_pages(course, name, students):
        written = course.folder("feedback", name, student) / TIMESTAMP_FILE
        time = clock.read_timestamp(written.read_bytes()) if written.is_file() else None
        if (student, time) not in stamps:
            outcome.not_from_exchange.append(student)
            continue
        files = [
            {"path": f"{notebook}.html", "content": base64.b64encode(page).decode()}
            for notebook, page in pages.items()
        ]
        form = {"timestamp": stamps[student, time], "files": json.dumps(files)}
        with watching(step):
            step.ngshare_api_post(f"/feedback/{course.course_id}/{name}/{student}", form)
        outcome.published.append(student)
    return outcome


def _get(step: Any, path: str, **parameters: str) -> Any:
    try:
        with watching(step):
            return step.ngshare_api_get(path, parameters)
    except GraderError as error:
        raise GraderError(f"{error}\nCheck that ngshare runs and has this course.") from None


def _stays_inside(path: str) -> bool:
    parts = PurePosixPath(path).parts
    is_relative = bool(parts) and not path.startswith("/") and ".." not in parts
    return is_relative and "\0" not in path and parts[0] not in RECORD_FILES
