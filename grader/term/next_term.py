"""Start the next term from this one, with nothing about any student."""

import os
import re
import secrets
import shutil
import tempfile
from pathlib import Path
from typing import get_args

from grader.course import clock
from grader.course.config import CONFIG_FILE, STRUCTURE, Course, Step
from grader.course.dates import days_after
from grader.course.scaffold import copy_sources, course_id_for
from grader.course.term_file import TERM_FILE, edited, read_term, term_text, with_values
from grader.errors import GraderError
from grader.record.marking.carried_rubrics import write_rubrics
from grader.term import pending_changes

MOST_DAYS = 3650
BESIDE = ("*.py", "*.yml", "*.yaml", ".gitignore", "requirements*.txt", "nbgrader_config.json")


def start_next_term(course: Course, folder: Path, days: int, course_id: str = "") -> list[str]:
    """The new folder appears whole or not at all. Returns what its instructor should know."""
    folder, course_id = folder.resolve(), course_id or course_id_for(folder)
    if folder.exists() or folder.is_relative_to(course.root.resolve()):
        raise GraderError(
            f"{folder} exists already, or lies within this course.\nName a new folder beside it."
        )
    if course_id == course.course_id or not re.fullmatch(r"\w[\w.-]*", course_id):
        raise GraderError(
            f"the new term cannot be called {course_id!r} in the exchange.\n"
            "Give it another name of letters, digits and hyphens, with --course-id."
        )
    if not 0 <= days <= MOST_DAYS:
        raise GraderError(f"dates cannot be moved by {days} days.\nGive from 0 to {MOST_DAYS}.")
    folder.parent.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(prefix=".", dir=folder.parent) as scratch:
        (draft := Path(scratch, "course")).mkdir(mode=0o700)
        copy_sources(course, draft, BESIDE)
        for part in ("header", "footer"):
            path = Path(course.option(part, "", "IncludeHeaderFooter"))
            if not path.is_absolute() and ".." not in path.parts and (course.root / path).is_file():
                (draft / path).parent.mkdir(parents=True, exist_ok=True)
                shutil.copyfile(course.root / path, draft / path)
        with (draft / CONFIG_FILE).open("a", encoding="utf-8") as config:
            config.write("\n\n# This term's own. Nothing here may lead to the last term's data.\n")
            config.writelines(f"{line}\n" for line in _own_settings(course, course_id))
        (draft / TERM_FILE).write_text(_shifted(course, folder, days), "utf-8")
        new = Course.load(draft)
        if new.root != draft or new.course_id != course_id or new.db_url == course.db_url:
            raise GraderError(
                "the new term would share this one's folder, name or gradebook.\n"
                "Move those settings from nbgrader_config.json to nbgrader_config.py."
            )
        write_rubrics(course, new)
        draft.rename(folder)
    notes = [f"Its dates are {days} days later. Look through {folder / TERM_FILE} for holidays."]
    notes += ["It has an SQLite gradebook of its own. For another, set db_url again."] * bool(
        course.option("db_url", "")
    )
    for path in course.option("readable", [], "Grader"):
        notes += (
            [] if Path(path).is_absolute() else [f"{path} was not copied, and notebooks read it."]
        )
    return notes


def _own_settings(course: Course, course_id: str) -> list[str]:
    """Only what the copied configuration would get wrong."""
    folders = {"directory_structure": STRUCTURE} | {
        f"{step}_directory": step for step in get_args(Step)
    }
    lines = [f'c.CourseDirectory.course_id = "{course_id}"']
    lines += [
        f'c.CourseDirectory.{key} = "{usual}"'
        for key, usual in folders.items()
        if course.option(key, usual) != usual
    ]
    lines += [
        f'c.CourseDirectory.pop("{key}", None)'
        for key in ("root", "db_url")
        if course.option(key, "")
    ]
    # Without one, each first release draws a new seed by itself.
    return lines + [f'c.Grader.seed = "{secrets.token_hex(8)}"'] * bool(
        course.option("seed", "", "Grader")
    )


def _shifted(course: Course, folder: Path, days: int) -> str:
    """term.toml with each time at its hour on a later day, and this term as an earlier one."""
    term, text, zone = read_term(course), term_text(course), clock.timezone(course)
    dues = pending_changes.in_force(course).dues | term.dues
    for name in course.known_assignments():
        window = term.windows.get(name)
        times = {
            "opens": window and window.opens,
            "due": dues.get(name),
            "closes": window and window.closes,
        }
        later = {
            key: clock.show_time(course, days_after(time, days, zone))
            for key, time in times.items()
            if time
        }
        if later:
            text = with_values(text, name, later)
    earlier = (
        os.path.relpath(path.resolve(), folder) for path in (course.root, *term.earlier_terms)
    )
    paths = [Path(path).as_posix() for path in earlier]
    return edited(text, lambda top: top.update(earlier_terms=paths))
