"""Form and change an assignment's groups, and adjust one member's grade."""

from collections import Counter
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from itertools import count
from math import isfinite

from grader.course.config import Course
from grader.errors import GraderError
from grader.gradebook import rubric_rows
from grader.gradebook.database import Connection, NoGradebook
from grader.gradebook.entries import Entry, read_entries
from grader.gradebook.memberships import (
    Group,
    groups_in,
    read_invitations,
    save_groups,
    save_invitations,
)
from grader.gradebook.outline import Key, read_outline
from grader.gradebook.rubric_rows import Data
from grader.record.grades import read_grades
from grader.record.proof import own_result
from grader.record.transactions import Edit, editing, pages, transaction

LONGEST_TEXT = 200


@dataclass
class Regrouping:
    groups: list[Group] = field(default_factory=list)
    """All that the assignment has now."""
    changed: list[str] = field(default_factory=list)
    """The students whose partners are others than before."""
    moved: dict[str, tuple[str, str]] = field(default_factory=dict)
    """The grades that this changes, in words: before and after."""
    notes: list[str] = field(default_factory=list)
    """What stays with a student whose partners change."""
    remarks: list[str] = field(default_factory=list)
    """What to check in the list that the groups were read from."""

    def summary(self) -> str:
        sizes = sorted(Counter(len(group.members) for group in self.groups).items())
        counts = ", ".join(f"{number} with {size} members" for size, number in sizes)
        return f"Groups: {counts or 'none'}."

    def lines(self) -> list[str]:
        moves = (f"{student}: {old} → {new}" for student, (old, new) in self.moved.items())
        return [*moves, *self.notes]


class GradesWouldMove(GraderError):
    def __init__(self, outcome: Regrouping) -> None:
        lines = "".join(f"  {line}\n" for line in outcome.lines())
        super().__init__(
            f"nothing was changed, because work is graded already:\n{lines}To go on, add --yes."
        )
        self.outcome = outcome


def read_groups(course: Course, name: str) -> dict[str, Group]:
    """The group of each student who has one."""
    try:
        with transaction(course) as connection:
            return groups_in(connection, name)
    except NoGradebook:
        return {}


def with_work(course: Course, name: str) -> list[str]:
    """Who has handed the assignment in, or has a partner who has."""
    found = {*course.students(name)}
    for group in {*read_groups(course, name).values()}:
        if any(course.folder("submitted", name, member).is_dir() for member in group.members):
            found.update(group.members)
    return sorted(found - course.excluded_students)


def with_partners(course: Course, name: str, students: Collection[str]) -> list[str]:
    known = read_groups(course, name)
    return sorted(
        {*students, *(one for each in known.keys() & students for one in known[each].members)}
    )


def set_groups(
    course: Course,
    name: str,
    groups: Iterable[Group],
    alone: Collection[str] = (),
    *,
    may_move_grades: bool = True,
    before: Mapping[str, str] | None = None,
    author: str = "",
) -> Regrouping:
    """Form `groups`, and take those who are `alone` out of theirs. Other groups stay.

    `before` are the `standings` to compare with, for a caller who has also changed the work.
    """
    with editing(course, name, author, create=True) as edit:
        outcome = regroup(edit, list(groups), alone, before)
        if outcome.lines() and not may_move_grades:
            raise GradesWouldMove(outcome)
    return outcome


def copy_groups(
    course: Course, name: str, other: str, *, may_move_grades: bool = True, author: str = ""
) -> Regrouping:
    """Give the assignment exactly the groups of another."""
    if not (wanted := read_groups(course, other)):
        raise GraderError(f"{other} has no groups.\nName an assignment that has.")
    groups = (replace(group, origin="staff") for group in dict.fromkeys(wanted.values()))
    alone = read_groups(course, name).keys() - wanted.keys()
    return set_groups(course, name, groups, alone, may_move_grades=may_move_grades, author=author)


def regroup(
    edit: Edit,
    groups: Sequence[Group],
    alone: Collection[str] = (),
    before: Mapping[str, str] | None = None,
) -> Regrouping:
    """A group without a name is numbered. A group of one is none."""
    name = edit.outline.name
    old = groups_in(edit.connection, name)
    outcome = Regrouping(_combined(old, groups, alone))
    new = {member: group for group in outcome.groups for member in group.members}
    touched = sorted(student for student in {*old, *new} if old.get(student) != new.get(student))
    outcome.changed = [one for one in touched if _members(old, one) != _members(new, one)]
    # What was marked through nbgrader belongs to the groups as they were.
    for _ in edit.entries(touched):
        pass
    before = {**_standings(edit.course, edit.connection, name, outcome.changed), **(before or {})}
    save_groups(edit.connection, name, outcome.groups)
    # Whoever agreed to work with them did not agree to their new partners.
    invited = read_invitations(edit.connection, name)
    save_invitations(
        edit.connection, name, (pair for pair in invited if not {*pair} & {*outcome.changed})
    )
    sheets = rubric_rows.read_sheets(edit.connection, edit.outline, students=touched)
    for entry in edit.entries(touched):
        student = entry.student
        _share_sheets(edit, entry, sheets)
        edit.log("group", _described(old.get(student)), _described(new.get(student)), student)
        if entry.adjustment and student in outcome.changed:
            outcome.notes.append(f"{student} keeps the adjustment of {entry.adjustment:+g}")
    after = _standings(edit.course, edit.connection, name, outcome.changed)
    for student, standing in after.items():
        staying = {*_members(old, student)} & {*_members(new, student)} - {student}
        if (earlier := before.get(student, "no grade")) != standing:
            outcome.moved[student] = earlier, standing
        elif student in old and not staying:
            outcome.notes.append(f"{student} keeps {standing}, for the work in their own folder")
    return outcome


def adjust(
    course: Course, name: str, student: str, points: float, reason: str = "", author: str = ""
) -> None:
    """Add points to one student's total, or take some off. It replaces any earlier adjustment."""
    with editing(course, name, author) as edit:
        most = sum(edit.outline.points.values())
        if not isfinite(points) or abs(points) > most:
            raise GraderError(
                f"{name} is worth {most:g} points, so {points:+g} is no adjustment.\n"
                f"Give from {-most:g} to {most:g}."
            )
        for entry in edit.entries([student]):
            entry.adjustment = points
            entry.adjustment_reason = _short(reason, "reason") if points else ""


def _combined(
    old: Mapping[str, Group], groups: Sequence[Group], alone: Collection[str]
) -> list[Group]:
    named = Counter([*(member for group in groups for member in {*group.members}), *{*alone}])
    if twice := sorted(student for student, times in named.items() if times > 1):
        raise GraderError(f"{twice[0]} would be in two groups.\nPut each student in one.")
    rests = (
        replace(group, members=tuple(member for member in group.members if member not in named))
        for group in dict.fromkeys(old.values())
    )
    found: dict[str, Group] = {}
    for group in sorted([*groups, *rests], key=lambda group: not group.name):
        members = tuple(sorted({*group.members}))
        if len(members) > 1:
            same = old.get(members[0])
            title = _short(group.name, "group's name")
            title = title or (same.name if same and same.members == members else "")
            options = (f"{title or 'Group'} {number}" for number in count(1 + bool(title)))
            if not title or title in found:
                title = next(option for option in options if option not in found)
            found[title] = Group(title, members, group.origin)
    return sorted(found.values(), key=lambda group: group.members)


def standings(course: Course, name: str, students: Collection[str]) -> dict[str, str]:
    """The grades, in words, of those who have been graded."""
    if not students:
        return {}
    with transaction(course) as connection:
        return _standings(course, connection, name, students)


def _standings(
    course: Course, connection: Connection, name: str, students: Collection[str]
) -> dict[str, str]:
    outline, found = read_outline(connection, name), {}
    entries = (read_entries(connection, outline, page) for page in pages(students))
    if scored := [student for page in entries for student, entry in page.items() if entry.scores]:
        for grade in read_grades(course, name, scored, within=connection):
            total = f"{grade.total:g} points" + ("" if grade.final else " so far")
            found[grade.student] = total if grade.has_score else str(grade.status)
    return found


def _share_sheets(edit: Edit, entry: Entry, sheets: Mapping[tuple[Key, str], Data]) -> None:
    """Give a new member the rubric items and line comments that go with the group's marks."""
    result = own_result(entry) if sheets and entry.group and entry.work.sender else None
    for key, (answer, _) in result.marked_on().items() if result else ():
        members = (entry.student, *(entry.group.members if entry.group else ()))
        fitting = [
            own for each in members if (own := sheets.get((key, each))) and own["answer"] == answer
        ]
        if fitting and fitting[0] is not sheets.get((key, entry.student)):
            rubric_rows.save_sheet(edit.connection, edit.outline, key, entry.student, fitting[0])


def _members(groups: Mapping[str, Group], student: str) -> tuple[str, ...]:
    return groups[student].members if student in groups else ()


def _described(group: Group | None) -> str:
    return f"{group.name} ({', '.join(group.members)})" if group else ""


def _short(text: str, what: str) -> str:
    if len(text) > LONGEST_TEXT:
        raise GraderError(f"the {what} is over {LONGEST_TEXT} characters long.\nShorten it.")
    return " ".join(text.split())
