"""Scores and comments that a person gives, and the choices that settle holds."""

from collections.abc import Collection, Iterator, Mapping
from contextlib import contextmanager
from math import isfinite

from grader.assignment.snapshot import Assignment
from grader.course.config import Course
from grader.course.roster.identity import Person
from grader.errors import GraderError
from grader.gradebook.entries import Entry, Mark
from grader.gradebook.outline import Key
from grader.record import holds
from grader.record.grades import grade_of
from grader.record.new_results import file_result, nothing_handed_in
from grader.record.proof import Proof, own_result, prove
from grader.record.transactions import Edit, editing, read_schedule


def set_mark(
    edit: Edit, entry: Entry, key: Key, score: float | None, extra_credit: float | None = None
) -> None:
    """Tie a score to the answer that was graded last. None takes the mark back."""
    result = own_result(entry)
    answer, points = (result.marked_on() if result else {}).get(key, ("", edit.outline.points[key]))
    if score is not None and not 0 <= score <= points:
        raise GraderError(
            f"{key[1]} is worth {points:g}, so it cannot be given {score:g}.\n"
            f"Give from 0 to {points:g}, and anything above as extra credit."
        )
    if not isfinite(extra_credit or 0):
        raise GraderError(f"{extra_credit} is no extra credit.\nGive a number of points.")
    row = entry.scores[key]
    entry.scores[key] = row._replace(
        manual=score,
        extra_credit=extra_credit,
        needs_manual_grade=score is None and row.automatic is None,
        mark=Mark(score, extra_credit, answer, points, row.automatic, edit.author),
    )


def change_mark(
    edit: Edit, entry: Entry, key: Key, score: float | None, extra: float | None, *, clear: bool
) -> None:
    """Like `set_mark`, but None leaves that part as it is."""
    row = entry.scores[key]
    if clear:
        set_mark(edit, entry, key, None)
    elif (score, extra) != (None, None):
        kept = None if row.is_outdated else row.manual
        score, extra = (
            kept if score is None else score,
            row.extra_credit if extra is None else extra,
        )
        set_mark(edit, entry, key, score, extra)


def find_cell(assignment: Assignment, text: str) -> Key:
    """The graded cell that a person means by a grade id, with or without its notebook."""
    keys = [cell.key for cell in assignment.graded_cells]
    found = [key for key in keys if text in (key[1], "/".join(key))]
    if len(found) == 1:
        return found[0]
    names = ("/".join(key) if len(assignment.release) > 1 else key[1] for key in found or keys)
    raise GraderError(
        f"{text!r} names no single cell with points.\nGive one of {', '.join(names)}."
    )


def set_comment(assignment: Assignment, entry: Entry, key: Key, text: str) -> None:
    """nbgrader keeps the comment on a test with the answer above it."""
    cell = next(cell for cell in assignment.graded_cells if cell.key == key)
    places = [(cell.notebook, each) for each in cell.answer_ids] or [key] * cell.manual
    if not places:
        raise GraderError(f"{key[1]} tests no answer cell, so it takes no comment.\nLeave it out.")
    for place in places:
        entry.comments.pop(place, None)
    if text:
        entry.comments[places[-1]] = text


@contextmanager
def marking(
    course: Course, assignment: Assignment, student: str, author: str = ""
) -> Iterator[tuple[Edit, Entry]]:
    """The entry of a student whose work is graded, or who handed nothing in."""
    name = assignment.name
    with editing(course, name, author) as edit:
        for entry in edit.entries([student]):
            has_folder = course.folder("submitted", name, entry.sender).is_dir()
            result = own_result(entry)
            proof = prove(course, assignment, entry, result, has_folder)
            if proof is not Proof.CURRENT and has_folder:
                raise GraderError(
                    f"the work of {student} is new or has changed since it was graded.\n"
                    f"Run `grader grade {name}` first."
                )
            if proof is not Proof.CURRENT and not holds.is_kept(assignment, entry, result):
                file_result(entry, nothing_handed_in(assignment, student), None)
            yield edit, entry


def spread(points: Mapping[Key, float], total: float) -> dict[Key, float]:
    """One score for a whole submission, shared among its cells by their points."""
    most = sum(points.values())
    if not 0 <= total <= most:
        raise GraderError(f"a total of {total:g} is not possible.\nGive from 0 to {most:g}.")
    return {key: min(own, own * total / most) if own else 0 for key, own in points.items()}


def settle(
    course: Course, assignment: Assignment, students: Collection[str], choice: str, author: str = ""
) -> list[str]:
    """Settle each student's first hold that offers `choice`. Returns who had one.

    They are to be graded afterwards, since a choice may need another run.
    """
    settled, name = list[str](), assignment.name
    with editing(course, name, author) as edit:
        schedule = read_schedule(course, edit.connection, name)
        for entry in edit.entries(students):
            if entry.work.sender and entry.group and {*entry.group.members} & {*settled}:
                continue  # The group's hold was settled through a partner.
            has_folder = course.folder("submitted", name, entry.sender).is_dir()
            grade = grade_of(assignment, schedule, Person(entry.student), entry, has_folder)
            if hold := next((hold for hold in grade.holds if choice in hold.choices), None):
                holds.decide(assignment, entry, hold, choice, edit.author)
                settled.append(entry.student)
    return settled
