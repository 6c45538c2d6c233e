"""Delete all that the course holds about a student. If it is interrupted, it can be run again."""

import re
import shutil
from collections.abc import Iterator
from contextlib import ExitStack, suppress
from dataclasses import dataclass, field, replace
from pathlib import Path

from grader.course.config import Course
from grader.course.lock import lock
from grader.course.roster.identity import Person
from grader.course.submitted_folder import replacing_submission
from grader.departure.holdings import files_in, mentioning, mentions_of, own_places, published_pages
from grader.exchange.operations import update_students
from grader.gradebook import database, log, personal_rows, releases
from grader.gradebook.log import LogLine
from grader.lms.download import ledger
from grader.record.actions.group_changes import read_groups
from grader.record.evidence.group_work import sender_of
from grader.record.result import Result
from grader.record.transactions import editing, this_user, transaction


@dataclass
class Erased:
    pattern: re.Pattern[str]
    """Matches the student's id, address and name."""
    handed_over: dict[str, str] = field(default_factory=dict)
    """By assignment, the partner in whose folder the group's work now lies."""
    outdated: list[Path] = field(default_factory=list)
    """Pages and downloads that were removed because they named the student among others."""
    remaining: list[str] = field(default_factory=list)
    """Where the student may still be named, in what other people wrote or saved."""

    def lines(self) -> Iterator[str]:
        for name, partner in self.handed_over.items():
            yield f"The group's work on {name} is now in the folder of {partner}."
        if self.outdated:
            yield f"Removed {len(self.outdated)} reports, pages and downloads that named them."
        if self.remaining:
            yield "Left alone, though these may name them:"
            yield from (f"  {place}" for place in self.remaining)


def erase(course: Course, person: Person, author: str = "") -> Erased:
    erased, student, names = Erased(mentions_of(person)), person.id, dict[str, bool]()
    if has_gradebook := database.exists(course):
        with transaction(course) as connection:
            names = releases.assignment_names(connection)
    with ExitStack() as locks:
        for name in sorted({*names, *course.known_assignments()}):
            locks.enter_context(lock(course, name))
        places = own_places(course, student)
        erased.outdated = list(
            mentioning(_derived_files(course, student, list(names)), erased.pattern)
        )
        for name in names:
            if heir := _leave_group(course, name, student, author):
                erased.handed_over[name] = heir
        for path in (*erased.outdated, *places.values()):
            _remove(path)
        for name in ledger.names(course):
            kept = ledger.load(course, name)
            ledger.save(course, name, {one: kept[one] for one in kept if one != student})
        if has_gradebook:
            with transaction(course, write=True) as connection:
                personal_rows.delete_rows(connection, student)
                log.add_lines(
                    connection,
                    [LogLine(author or this_user(), "", "", "", "roster", "a student", "deleted")],
                )
            database.compact(course)
    update_students(course)
    erased.remaining = list(_remaining(course, student, erased.pattern, has_gradebook))
    return erased


def _leave_group(course: Course, name: str, student: str, author: str) -> str:
    """Partners keep their grade. Returns who now has the work, if the student had it."""
    group = read_groups(course, name).get(student)
    heir = group.partners(student)[0] if group else ""
    folder = course.folder("submitted", name, student)
    if moves := bool(heir and folder.is_dir() and sender_of(course, name, student) == student):
        with replacing_submission(course, name, heir) as draft:
            shutil.copytree(folder, draft, symlinks=True, dirs_exist_ok=True)
    with editing(course, name, author) as edit:
        for entry in edit.entries():
            result = Result.decode(entry.result)
            if result and result.student == student != entry.student:
                is_partner = group and entry.student in group.members
                entry.result = replace(
                    result, student=heir if is_partner else personal_rows.GONE
                ).encode()
            entry.decisions = [
                each for each in entry.decisions if each[-1] != student or "group" not in each[1]
            ]
    return heir * moves


def _derived_files(course: Course, student: str, names: list[str]) -> Iterator[Path]:
    """What we wrote about several students at once, and can write again."""
    yield from course.root.glob("reports/**/*.html")
    for folder in course.root.glob(".grader/.web-*/*"):
        yield from files_in(folder) if folder.name != "keys" else ()
    for name in names:
        group = read_groups(course, name).get(student)
        for partner in group.partners(student) if group else ():
            yield from course.folder("feedback", name, partner).glob("*.html")
            yield from published_pages(course, name, partner)


def _remove(path: Path) -> None:
    """What cannot be removed is reported by the search that follows."""
    if path.is_dir() and not path.is_symlink():
        shutil.rmtree(path, ignore_errors=True)
    else:
        with suppress(OSError):
            path.unlink()


def _remaining(
    course: Course, student: str, pattern: re.Pattern[str], has_gradebook: bool
) -> Iterator[str]:
    yield from (
        f"{path} (it could not be removed)" for path in own_places(course, student).values()
    )
    gradebook = database.location(course).database
    own = (
        path
        for path in files_in(course.root)
        if str(path) != gradebook and ".git" not in path.parts
    )
    yield from (str(path.relative_to(course.root)) for path in mentioning(own, pattern))
    if has_gradebook:
        with transaction(course) as connection:
            yield from (
                f"the gradebook's table {one}"
                for one in personal_rows.tables_with(connection, pattern)
            )
