"""From the course to the exchange: releases and feedback."""

import hashlib
import html
import os
import shutil
from dataclasses import dataclass, field
from fnmatch import fnmatchcase
from pathlib import Path

from grader.course.config import Course
from grader.errors import GraderError
from grader.exchange import folders
from grader.exchange.attempts import set_modes
from grader.exchange.notice_board import post, post_notices
from grader.files import SECRET_FILE, replacing
from grader.gradebook import releases


@dataclass
class Published:
    published: list[str] = field(default_factory=list)
    # Work from an LMS or a simulation has no secret, so nobody could fetch its feedback.
    not_from_exchange: list[str] = field(default_factory=list)


def publish_release(course: Course, name: str) -> Path:
    release = course.folder("release", name)
    if not release.is_dir():
        raise releases.NotReleased(name)
    if "+" in name:
        raise GraderError(f"the exchange cannot carry a name with a '+'.\nRename {name}.")
    folder = folders.prepare(course)
    target = folder / "outbound" / name
    with replacing(target) as draft:
        ignore = shutil.ignore_patterns(*course.ignore)
        shutil.copytree(release, draft, ignore=ignore, dirs_exist_ok=True)
        set_modes(draft, files=0o644, folders=folders.modes(course)["outbound"])
    post_notices(course)
    return target


def publish_feedback(course: Course, name: str, students: str = "*") -> Published:
    outcome = Published()
    outbox = folders.prepare(course) / "feedback"
    for student in course.students(name):
        folder = course.folder("feedback", name, student)
        pages = {page.stem: page.read_bytes() for page in sorted(folder.glob("*.html"))}
        if not pages or not fnmatchcase(student, students):
            continue
        if not (folder / SECRET_FILE).is_file():
            outcome.not_from_exchange.append(student)
            continue
        secret = (folder / SECRET_FILE).read_bytes()
        handed_in = sorted(course.folder("submitted", name, student).glob("*.ipynb"))
        for notebook, page in as_handed_in(pages, [path.stem for path in handed_in]).items():
            # nbgrader's own name for the page. Only the student knows the secret.
            key = hashlib.md5(secret + os.fsencode(notebook), usedforsecurity=False)
            post(outbox / f"{key.hexdigest()}.html", page)
        outcome.published.append(student)
    if not outcome.published and not outcome.not_from_exchange:
        raise GraderError(f"there is no feedback on {name}.\nRun `grader feedback {name}` first.")
    return outcome


def as_handed_in(pages: dict[str, bytes], notebooks: list[str]) -> dict[str, bytes]:
    """A page under each of the student's own file names.

    nbgrader asks for feedback by those names, and offers none until each has a page. So a renamed
    notebook gets the page of the one it stood in for, and a stray one a page that says so.
    """
    spare = [page for name, page in pages.items() if name not in notebooks]
    named = {}
    for notebook in notebooks:
        if notebook in pages:
            named[notebook] = pages[notebook]
        elif spare:
            named[notebook] = spare.pop(0)
        else:
            text = html.escape(f"{notebook}.ipynb has no feedback of its own. Open the other page.")
            named[notebook] = f"<!doctype html><p>{text}".encode("ascii", "xmlcharrefreplace")
    return named
