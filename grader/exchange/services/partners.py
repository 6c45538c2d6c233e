"""Students choose their partners. Two sides join once everybody on each has named the other."""

import glob
from collections.abc import Collection, Mapping
from datetime import datetime

from grader.course.config import Course
from grader.course.roster.identity import Person, Register
from grader.errors import GraderError
from grader.exchange import folders, notice_board
from grader.exchange.requests import Received
from grader.gradebook import publications, releases
from grader.gradebook.entries import read_entries
from grader.gradebook.memberships import Group, groups_in, read_invitations, save_invitations
from grader.gradebook.students import enrolled_in
from grader.record.actions.group_changes import regroup
from grader.record.rulings import is_ruled
from grader.record.transactions import Edit, editing, read_schedule, transaction

LARGEST = 20
MOST_INVITATIONS = 5


def size(course: Course, name: str) -> int:
    """The most students in a group that they form themselves. 0 if they may not."""
    with transaction(course) as connection:
        return releases.group_size(connection, name)


def size_in_words(name: str, most: int) -> str:
    return (
        f"Students may form groups of up to {most} for {name}."
        if most
        else f"Students may not form groups for {name}."
    )


def set_size(course: Course, name: str, most: int, author: str = "") -> None:
    if most == 1 or not 0 <= most <= LARGEST:
        raise GraderError(
            f"groups of {most} are not possible.\nGive from 2 to {LARGEST}, or 0 for none."
        )
    notice_board.require_mailboxes(course, "groups that students choose")
    with editing(course, name, author) as edit:
        edit.log("size of chosen groups", releases.group_size(edit.connection, name), most)
        releases.save_group_size(edit.connection, name, most)
    notice_board.post_notices(course, name)


def take_request(course: Course, received: Received) -> str:
    name, student, fields = received.request.assignment, received.student, received.request.fields
    with editing(course, name, student) as edit:
        if not releases.group_size(edit.connection, name):
            raise GraderError(f"You cannot choose partners for {name}.\nAsk the staff.")
        if fields.get("wish") == "leave":
            said = _leave(edit, student, received.time)
        elif fields.get("wish") == "decline":
            said = _decline(edit, student, _find(edit, student, fields.get("partner", "")))
        else:
            said = _invite(
                edit, student, _find(edit, student, fields.get("partner", "")), received.time
            )
    notice_board.post_notices(course, name)
    return said


def _find(edit: Edit, student: str, typed: str) -> str:
    known = notice_board.mailboxes(folders.course_folder(edit.course))
    people = {each.id: each for each in (*map(Person, known), *enrolled_in(edit.connection))}
    excluded = edit.course.excluded_students
    found = Register(people[each] for each in people.keys() - excluded).labelled(
        typed.strip()[:200]
    )
    if len(found) != 1:
        raise GraderError("That is not one student of this course.\nGive your partner's user name.")
    if found[0].id == student:
        raise GraderError("That is you.\nGive your partner's user name.")
    return found[0].id


def _invite(edit: Edit, student: str, partner: str, time: datetime) -> str:
    name = edit.outline.name
    groups, invited = groups_in(edit.connection, name), read_invitations(edit.connection, name)
    ours, theirs = _side(groups, student), _side(groups, partner)
    if partner in ours:
        return f"You work with {partner} already."
    _require_open(edit, groups, ours | theirs, time)
    if len(ours | theirs) > (most := releases.group_size(edit.connection, name)):
        raise GraderError(
            f"You would be {len(ours | theirs)}, and a group has {most} at most.\nAsk another."
        )
    invited.add((student, partner))
    if sum(asker == student for asker, _ in invited) > MOST_INVITATIONS:
        raise GraderError(f"You have asked {MOST_INVITATIONS} students.\nTake one back first.")
    save_invitations(edit.connection, name, invited)
    sides = (ours, theirs), (theirs, ours)
    waiting = [
        one
        for own, other in sides
        for one in own
        if not any((one, each) in invited for each in other)
    ]
    if waiting:
        return f"Waiting for the consent of {', '.join(sorted(waiting))}."
    title = groups[partner].name if partner in groups else ""
    regroup(edit, [Group(title, tuple(ours | theirs), "students")])
    others = ", ".join(sorted((ours | theirs) - {student}))
    return f"You now work with {others}. One of you submits for all."


def _decline(edit: Edit, student: str, partner: str) -> str:
    """It also takes the student's own request back."""
    name = edit.outline.name
    groups = groups_in(edit.connection, name)
    ours, theirs = _side(groups, student), _side(groups, partner)
    if partner in ours:
        raise GraderError(f"You work with {partner} already.\nLeave the group to end that.")
    between = {pair for one in ours for other in theirs for pair in ((one, other), (other, one))}
    save_invitations(edit.connection, name, read_invitations(edit.connection, name) - between)
    return f"No request is open between you and {partner}."


def _leave(edit: Edit, student: str, time: datetime) -> str:
    groups = groups_in(edit.connection, edit.outline.name)
    if student in groups:
        members = groups[student].members
        _require_open(edit, groups, members, time)
        if any(_has_handed_in(edit.course, edit.outline.name, each) for each in members):
            raise GraderError("Your group has handed work in.\nAsk the staff to part it.")
        regroup(edit, [], [student])
    return "You now work alone."


def _require_open(
    edit: Edit, groups: Mapping[str, Group], students: Collection[str], time: datetime
) -> None:
    """Otherwise a student could join work whose grade is known."""
    connection, name = edit.connection, edit.outline.name
    if any(groups[each].origin != "students" for each in students if each in groups):
        raise GraderError("The staff have set that group.\nAsk them to change it.")
    schedule, entries = (
        read_schedule(edit.course, connection, name),
        read_entries(connection, edit.outline, students),
    )
    ends = (schedule.timing(each, entry.extension).deadline for each, entry in entries.items())
    if (end := min(filter(None, (*ends, schedule.window.closes)), default=None)) and time > end:
        # Not that deadline itself, which may be somebody's private extension.
        raise GraderError(f"It is too late to change groups for {name}.\nAsk the staff.")
    rows = (row for entry in entries.values() for row in entry.scores.values())
    published = publications.read_publications(connection, edit.outline.id)
    has_pages = (edit.course.folder("feedback", name, each).is_dir() for each in students)
    if (
        any(row.has_mark and not is_ruled(row) for row in rows)
        or any(has_pages)
        or published.keys() & students
    ):
        raise GraderError(
            f"{name} is being marked, so its groups stay as they are.\nAsk the staff."
        )


def _has_handed_in(course: Course, name: str, student: str) -> bool:
    waiting = (folders.course_folder(course) / "inbound").glob(
        f"{glob.escape(f'{student}+{name}')}+*"
    )
    return course.folder("submitted", name, student).is_dir() or any(waiting)


def _side(groups: Mapping[str, Group], student: str) -> set[str]:
    return {*groups[student].members} if student in groups else {student}
