"""Decide which student each part of a download, and each row of a sheet, belongs to."""

from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace

from grader.course.roster.identity import VALID_ID, Person, Register, fold, split_name
from grader.course.roster.sheet import Sheet, SheetEntry, distinct
from grader.errors import GraderError
from grader.lms.download.archives import may_be_work
from grader.lms.download.layouts import Download, Sender
from grader.lms.download.ledger import LedgerEntry

NAMESAKES = "fits more than one student; pass the LMS's grade sheet as --roster"


@dataclass
class Matches:
    students: dict[Sender, list[str]] = field(default_factory=dict)
    """Several for a group."""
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
) -> Matches:
    """With a sheet, only students on the roster are matched. Without, newcomers are enrolled."""
    if sheet and sheet.kind == download.system == "Moodle":
        return _by_worksheet(list(download.uploads), sheet, rows)
    for student, entry in rows.items():
        register.add_label(student, entry.number)
    if download.system == "generic":
        return _by_label(download, register, closed=sheet is not None)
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
    senders: Sequence[Sender], sheet: Sheet, rows: Mapping[str, SheetEntry]
) -> Matches:
    participants = {entry.participant: student for student, entry in rows.items()}
    groups = defaultdict(list)
    column = sheet.table.column("group", "gruppe")
    for student, entry in rows.items():
        groups[tuple(fold(entry.row.get(column))) or ("-",)].append(student)
    matches = Matches()
    for sender in senders:
        student = participants.get(sender.participant, "")
        # A group's number can be some participant's too, so its name goes first.
        if members := groups.get(tuple(fold(sender.label))):
            matches.students[sender] = members
        elif student and sender.person.may_be_called_like(rows[student].person):
            matches.students[sender] = [student]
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
                name = "-".join(fold(sender.label))[:60] or "student"
                shared = labels[sender.label] > 1 or name in register.people
                person = replace(person, id=f"{name}-{person.lms_user_id}" if shared else name)
        people.append(person)
    return people


def _by_label(download: Download, register: Register, closed: bool) -> Matches:
    matches = Matches()
    newcomers: dict[str, str] = {}
    has_work = {
        sender: any(may_be_work(upload.item) for upload in uploads)
        for sender, uploads in download.uploads.items()
    }
    # Before anyone is added, so that a newcomer cannot be taken for another.
    fitting = {sender: register.labelled(sender.label) for sender in has_work}
    for sender in sorted(has_work, key=lambda sender: not has_work[sender]):
        found = [person.id for person in fitting[sender]]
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
