"""The files that a course holds about one student."""

import glob
import os
import re
from collections.abc import Iterable, Iterator
from contextlib import suppress
from pathlib import Path

from grader.assignment.data_files import STORE
from grader.course.config import BLANK, Course, Step
from grader.course.roster.identity import VALID_ID, Person
from grader.errors import GraderError
from grader.exchange import folders, operations
from grader.exchange.mailbox import pages_path
from grader.exchange.requests import receive
from grader.files import SECRET_FILE
from grader.gradebook.personal_rows import as_word
from grader.gradebook.students import find_student

STEPS: tuple[Step, ...] = ("submitted", "autograded", "feedback")
SEARCHED_BYTES = 20 << 20


def find_anywhere(course: Course, who: str) -> Person:
    """Also somebody who only fetched an assignment, or whose work was never collected."""
    try:
        return find_student(course, "", who)
    except GraderError:
        if VALID_ID.fullmatch(who) and own_places(course, who):
            return Person(who)
        raise


def own_places(course: Course, student: str) -> dict[str, Path]:
    """The files and folders that are about this student alone, each by a name for an archive."""
    places: dict[str, Path] = {}
    for step in STEPS:
        pattern = course.folder(step, BLANK, student)
        if pattern.name == BLANK and pattern.parent.name == student:  # With unfinished drafts.
            places[step] = pattern.parent
        for name in _assignments(course) if step not in places or "%" in student else ():
            places[f"{step}/{name}"] = course.folder(step, name, student)
    # Attempts, replaced and set-aside work, and the results of the first format.
    for path in course.root.glob(f".grader/[!.]*/*/{glob.escape(student)}"):
        if path.parent.name != STORE and not path.parents[1].is_symlink():
            places[f"{path.parent.name}/{path.parents[1].name}"] = path
    places = {name: path for name, path in places.items() if os.path.lexists(path)}
    if exchange := _exchange(course):
        inbound = sorted(exchange.glob(f"inbound/{glob.escape(student)}+*"))
        # A mailbox's name is its student's key, and is left out of the archive.
        boxes = sorted(exchange.glob(f"mail/{glob.escape(student)}+*"))
        requests = [
            path
            for path in exchange.glob("requests/*")
            if (one := receive(path)) and one.student == student
        ]
        pages = sorted({*_published_pages(exchange, [*places.values(), *inbound])})
        # The pages go first, as they cannot be found once the submissions are gone.
        kinds = {"feedback": pages, "inbound": inbound, "mail": boxes, "requests": requests}
        shared = {
            f"exchange/{kind}/{number}{path.suffix * path.is_file()}": path
            for kind, paths in kinds.items()
            for number, path in enumerate(paths, 1)
        }
        places = shared | places
    return places


def files_in(place: Path) -> Iterator[Path]:
    """Ordinary files only. No link is followed."""
    if place.is_symlink():
        return
    paths = (Path(top, name) for top, _, names in os.walk(place) for name in sorted(names))
    for path in paths if place.is_dir() else [place]:
        with suppress(OSError):
            if path.is_file() and not path.is_symlink():
                yield path


def mentions_of(person: Person) -> re.Pattern[str]:
    names = [person.name, f"{person.last_name}, {person.first_name}"] * bool(
        person.first_name and person.last_name
    )
    return as_word(*filter(None, (person.id, person.email, *names)))


def mentioning(paths: Iterable[Path], pattern: re.Pattern[str]) -> Iterator[Path]:
    """Those whose name or text matches. A zip or xlsx file is not opened, and may."""
    for path in paths:
        with suppress(OSError), path.open("rb") as file:
            data = file.read(SEARCHED_BYTES)
            if data.startswith(b"PK\x03\x04") or pattern.search(
                f"{path.name} {data.decode('utf-8', 'replace')}"
            ):
                yield path


def published_pages(course: Course, name: str, student: str) -> Iterator[Path]:
    """The student's feedback on one assignment, as it lies in the exchange."""
    if exchange := _exchange(course):
        yield from _published_pages(exchange, [course.folder("submitted", name, student)])
        for box in exchange.glob(f"mail/{glob.escape(student)}+*"):
            yield from files_in(pages_path(box, name))


def _assignments(course: Course) -> set[str]:
    """Also those that the course no longer has."""
    kept = (path.name for path in course.root.glob(".grader/[!.]*") if path.is_dir())
    return {*course.known_assignments(), *kept}


def _exchange(course: Course) -> Path | None:
    is_ours = operations.has_exchange(course) and not operations.is_custom(course)
    return folders.course_folder(course) if is_ours else None


def _published_pages(exchange: Path, places: Iterable[Path]) -> Iterator[Path]:
    secrets = (path for place in places for path in files_in(place) if path.name == SECRET_FILE)
    for secret in secrets:
        for notebook in secret.parent.glob("*.ipynb"):
            with suppress(OSError):
                page = (
                    exchange
                    / "feedback"
                    / folders.feedback_name(secret.read_bytes(), notebook.stem)
                )
                if page.exists():
                    yield page
