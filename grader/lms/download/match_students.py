"""Decide which student each part of a download, and each row of a sheet, belongs to."""

from collections import Counter
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field, replace

from grader.course.roster.group_column import group_key
from grader.course.roster.identity import (
    VALID_ID,
    Person,
    Register,
    fold,
    id_from_name,
    run_together,
    split_name,
)
from grader.course.roster.sheet import Sheet, SheetEntry, distinct
from grader.errors import GraderError
from grader.gradebook.memberships import Group
from grader.lms.download.archives import may_be_work
from grader.lms.download.layouts import Download, Sender
from grader.lms.download.ledger import LedgerEntry
from grader.lms.download.moodle_teams import fitting_teams, listed_teams

NAMESAKES = "fits more than one student; pass the LMS's grade sheet as --roster"


@dataclass
class Matches:
    students: dict[Sender, list[str]] = field(default_factory=dict)
    """Several for a group."""
    teams: dict[Sender, str] = field(default_factory=dict)
    """The name of the group, for a folder that is a whole group's."""
    refused: dict[Sender, str] = field(default_factory=dict)


def recognised(
    people: Sequence[tuple[Person, str]], register: Register, ledger: Mapping[str, LedgerEntry]
) -> list[Person]:
    """The people, each with the id that their participant number was collected under before."""
    earlier = {entry.participant: student for student, entry in ledger.items()}
    found = (register.people.get(earlier.get(number or "-", "")) for _, number in people)
    return [
        replace(person, id=student.id) if student and not student.contradicts(person) else person
        for (person, _), student in zip(people, found, strict=True)
    ]


def enrol_sheet(
    sheet: Sheet, register: Register, ledger: Mapping[str, LedgerEntry]
) -> dict[str, SheetEntry]:
    """Each student's row, by id."""
    entries = distinct(sheet.entries)
    people = recognised([(e.person, e.participant) for e in entries], register, ledger)
    rows = {}
    for entry, student in zip(entries, register.admit(people), strict=True):
        if student is None or student.id in rows:
            raise GraderError(
                f"line {entry.row.line} of {sheet.table.path} names {entry.person}, who cannot be "
                "told from another student.\nGive the sheet a column of logins or email addresses."
            )
        rows[student.id] = entry
    return rows


def match_senders(
    download: Download,
    register: Register,
    sheet: Sheet | None,
    rows: Mapping[str, SheetEntry],
    ledger: Mapping[str, LedgerEntry],
    groups: Collection[Group] = (),
) -> Matches:
    """With a sheet, only students on the roster are matched. Without, newcomers are enrolled."""
    if sheet and sheet.kind == download.system == "Moodle":
        return _by_worksheet(list(download.uploads), sheet, rows, ledger)
    for student, entry in rows.items():
        register.add_label(student, entry.number)
    if download.system == "generic":
        return _by_label(download, register, groups, closed=sheet is not None)
    senders = list(download.uploads)
    people = recognised([(s.person, s.participant) for s in senders], register, ledger)
    if download.system == "Canvas":
        people = _with_canvas_names(senders, register)
    matches = Matches()
    if sheet:
        found = register.find(people)
    else:
        found = [[one] if one else [Person()] * 2 for one in register.admit(people)]
    for sender, person, students in zip(senders, people, found, strict=True):
        if len(students) == 1:
            matches.students[sender] = [register.update(students[0].id, person).id]
        else:
            matches.refused[sender] = NAMESAKES if students else "is not on the roster"
    return matches


def _by_worksheet(
    senders: Sequence[Sender],
    sheet: Sheet,
    rows: Mapping[str, SheetEntry],
    ledger: Mapping[str, LedgerEntry],
) -> Matches:
    """A group's id can be some participant's number too, so a name must bear the number out."""
    participants = {entry.participant: student for student, entry in rows.items()}
    numbered = {s: participants[s.participant] for s in senders if s.participant in participants}
    alike = {s for s, one in numbered.items() if s.person.may_be_called_like(rows[one].person)}
    if teams := listed_teams(sheet, rows):
        # Older releases give each member a folder, named after the group and the member.
        own = {s: run_together(rows[one].person.name) for s, one in numbered.items()}
        alike = {s for s, name in own.items() if name and run_together(s.label).endswith(name)}
        alike -= {sender for sender in alike if sender.label in teams}
        alike |= {sender for sender in numbered if sender.person.id}
    elif 2 * len(alike) > len(senders):
        alike = {*numbered}
    fitting = fitting_teams([each for each in senders if each not in alike], teams, rows, ledger)
    matches = Matches()
    for sender in senders:
        if sender in alike:
            matches.students[sender] = [numbered[sender]]
        elif len(names := fitting[sender]) == 1:
            matches.students[sender], matches.teams[sender] = teams[names[0]], names[0]
        elif names:
            matches.refused[sender] = (
                f"may be the work of {' or '.join(map(repr, dict.fromkeys(names)))}, but so may "
                "another folder; rename one of these groups in Moodle and download again"
            )
        else:
            matches.refused[sender] = f"is not in {sheet.table.path.name}"
    return matches


def _with_canvas_names(senders: Sequence[Sender], register: Register) -> list[Person]:
    """Canvas runs a name together, so a student whose Canvas id is new is looked up by that."""
    user_ids = {person.lms_user_id for person in register.people.values()}
    labels = Counter(s.label for s in senders if s.person.lms_user_id not in user_ids)
    people = []
    for sender in senders:
        person = sender.person
        if person.lms_user_id and person.lms_user_id not in user_ids:
            free = [one for one in register.named(sender.label) if not one.lms_user_id]
            if len(free) == 1 and labels[sender.label] == 1:
                person = replace(person, id=free[0].id)
            else:
                name = id_from_name(sender.label)[:60] or "student"
                shared = labels[sender.label] > 1 or name in register.people
                person = replace(person, id=f"{name}-{person.lms_user_id}" if shared else name)
        people.append(person)
    return people


def _by_label(
    download: Download, register: Register, groups: Collection[Group], closed: bool
) -> Matches:
    matches = Matches()
    newcomers: dict[str, str] = {}
    has_work = {
        sender: any(may_be_work(upload.item) for upload in uploads)
        for sender, uploads in download.uploads.items()
    }
    by_name = {group_key(group.name): group for group in groups}
    # Before anyone is added, so that a newcomer cannot be taken for another.
    fitting = {sender: register.labelled(sender.label) for sender in has_work}
    for sender in sorted(has_work, key=lambda sender: not has_work[sender]):
        found = [person.id for person in fitting[sender]]
        if group := by_name.get(group_key(sender.label)):
            if {*found} <= {*group.members}:
                found = [group.members[0]]
            else:
                found.append(group.name)
        key = " ".join(fold(sender.label))
        if not found and key not in newcomers and has_work[sender] and not closed:
            newcomers[key] = register.add(_newcomer(sender.label)).id
        found = found or ([newcomers[key]] if key in newcomers else [])
        if len(found) == 1:
            matches.students[sender] = found
        elif found:
            matches.refused[sender] = f"fits {' and '.join(found)}; name it after one of these ids"
        else:
            matches.refused[sender] = "names nobody on the roster"
    return matches


def _newcomer(label: str) -> Person:
    if VALID_ID.fullmatch(label):
        return Person(label, email=label if "@" in label else "")
    return Person("", *split_name(" ".join(label.replace("_", " ").split())))
