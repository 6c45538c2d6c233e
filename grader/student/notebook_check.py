"""`grader check` and Validate: check one notebook, against its release if that can be found."""

import glob
import tempfile
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

from jupyter_core.paths import jupyter_data_dir
from traitlets.config import Config

from grader.assignment.snapshot import Assignment, read_course_notebook
from grader.course.config import Course
from grader.errors import GraderError
from grader.exchange.notices import Notice
from grader.record.result import CellScore
from grader.repair.candidates import candidates
from grader.repair.repaired_submission import repair
from grader.repair.submission import Submission, read_submission
from grader.student.coursework import RELEASES
from grader.student.selection import notebooks_of
from grader.student.self_check import check_alone, check_work, handed_out, is_source


def check_notebook(path: Path) -> tuple[list[CellScore], tuple[str, ...]]:
    """Its scores, and what grading would mend in it."""
    course, path = Course.load(must_exist=False), path.resolve()
    notebook, alone = read_course_notebook(path), Submission({path.name: path.read_bytes()})
    for folder in () if is_source(notebook) else _releases(course, path.parent.name):
        release = handed_out(folder, course.ignore)
        for name, files in candidates(alone, notebooks_of(release)).items():
            if files and not files[0].is_foreign:
                course.config.merge(Config(Notice.read(folder.parents[1], folder.name).settings))
                work = repair(_with_only(path, name, release, course), release.release)
                with tempfile.TemporaryDirectory(prefix="grader-check-") as scratch:
                    scores = check_work(course, work, release, Path(scratch, "work"))
                return [score for score in scores if score.notebook == name], work.repairs
    return check_alone(course, path), ()


def _with_only(path: Path, name: str, release: Assignment, course: Course) -> Submission:
    """The notebook's folder, without other versions of the notebook."""
    submission = read_submission(path.parent, course.ignore)
    if submission.refused:
        raise GraderError(submission.refused)
    others = {file.path for file in candidates(submission, notebooks_of(release))[name]}
    files = {each: data for each, data in submission.files.items() if each not in others}
    return replace(submission, files={**files, path.name: path.read_bytes()})


def _releases(course: Course, name: str) -> Iterator[Path]:
    """The releases with this name: in the exchange, in the student's cache, or in the course."""
    cache = course.option("cache", "", "Exchange") or Path(jupyter_data_dir(), "nbgrader_cache")
    places = [(course.exchange, "*/outbound"), (Path(cache), f"*/{RELEASES}")]
    for top, pattern in places:
        yield from sorted(top.glob(f"{pattern}/{glob.escape(name)}/")) if name else ()
    if name in course.assignments() and course.folder("release", name).is_dir():
        yield course.folder("release", name)
