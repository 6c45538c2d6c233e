"""Rubrics that were made while marking, carried into a new term as a file beside the source."""

from pathlib import Path

import msgspec

from grader.course.config import Course
from grader.errors import GraderError
from grader.files import write_whole
from grader.gradebook import database, releases, rubric_rows
from grader.gradebook.outline import read_outline
from grader.record.marking.rubric import Rubric
from grader.record.transactions import Edit, transaction

FORMAT = 1


class Carried(msgspec.Struct):
    format: int
    rubrics: dict[str, dict[str, Rubric]]
    """By notebook and grade id."""


def write_rubrics(course: Course, new: Course) -> None:
    if not database.exists(course):
        return
    with transaction(course) as connection:
        for name in releases.assignment_names(connection).keys() & new.assignments():
            carried = Carried(FORMAT, {})
            for (notebook, cell), data in rubric_rows.read_rubrics(
                connection, read_outline(connection, name)
            ).items():
                rubric = msgspec.convert(data, Rubric)
                items = tuple(item for item in rubric.items if not item.is_removed)
                carried.rubrics.setdefault(notebook, {})[cell] = msgspec.structs.replace(
                    rubric, items=items
                )
            if carried.rubrics:
                write_whole(_path(new, name), msgspec.json.format(msgspec.json.encode(carried)))


def take_rubrics(edit: Edit) -> None:
    """At a release, for the cells that have no rubric in the gradebook yet."""
    path = _path(edit.course, edit.outline.name)
    if not path.exists():
        return
    try:
        carried = msgspec.json.decode(path.read_text("utf-8-sig", "replace"), type=Carried)
    except msgspec.DecodeError as error:
        raise GraderError(f"{path} cannot be read: {error}.\nMend it or delete it.") from error
    if carried.format > FORMAT:
        raise GraderError(f"{path} was written by a newer grader.\nUpgrade this one.")
    known = rubric_rows.read_rubrics(edit.connection, edit.outline)
    for key in edit.outline.points.keys() - known.keys():
        if rubric := carried.rubrics.get(key[0], {}).get(key[1]):
            rubric_rows.save_rubric(edit.connection, edit.outline, key, msgspec.to_builtins(rubric))


def _path(course: Course, name: str) -> Path:
    return course.folder("source", name).with_name(f"{name}.rubrics.json")
