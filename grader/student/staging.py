"""Lay out what a student has chosen to send, so that any exchange can send it."""

import shutil
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from grader.student.coursework import Coursework
from grader.student.selection import Selection, located


@contextmanager
def staged(coursework: Coursework, selection: Selection) -> Iterator[Path]:
    """A folder to use in the place of `coursework.home`. The student's own stays as it is."""
    if not selection.left_out and not selection.brought_in:
        yield coursework.home
        return
    with tempfile.TemporaryDirectory(prefix="grader-submit-") as home:
        copy = Path(home, coursework.inner)
        shutil.copytree(coursework.folder, copy, ignore=shutil.ignore_patterns(*coursework.ignore))
        for path in selection.left_out:
            (copy / path).unlink(missing_ok=True)
        for path in selection.brought_in:
            shutil.copyfile(located(coursework, path), copy / Path(path).name)
        yield Path(home)
