"""From an LMS's download to `submitted/`."""

from collections import defaultdict
from collections.abc import Mapping
from dataclasses import dataclass, field
from datetime import tzinfo
from pathlib import Path

from grader.assignment.snapshot import last_snapshot
from grader.course.config import Course
from grader.course.lock import lock
from grader.course.roster.group_column import listed_groups
from grader.course.roster.identity import Person
from grader.course.roster.sheet import Sheet, SheetEntry
from grader.errors import GraderError
from grader.file_tree import Refused
from grader.files import TIMESTAMP_FILE
from grader.gradebook import releases
from grader.gradebook.students import registering
from grader.lms.download import ledger, sheet_times
from grader.lms.download.archives import may_be_work, open_download, taking_python
from grader.lms.download.deposit import Effect, LmsAttempt, deposit
from grader.lms.download.layouts import Download, Sender, System, Upload, sort_files
from grader.lms.download.ledger import LedgerEntry
from grader.lms.download.lms_groups import (
    StatedGroups,
    from_ilias,
    from_moodle,
    pooled_uploads,
    withdraw_old_copies,
)
from grader.lms.download.match_students import Matches, enrol_sheet, match_senders
from grader.lms.download.moodle_teams import listed_teams
from grader.lms.download.unpack import unpack
from grader.notebook.file_cells import answer_files
from grader.record.actions import group_changes
from grader.record.actions.group_changes import Regrouping


@dataclass
class Collection:
    system: System
    outcomes: dict[str, Effect] = field(default_factory=dict)
    missing: list[Person] = field(default_factory=list)
    newcomers: list[Person] = field(default_factory=list)
    """Those whom the download added to a roster that already had students."""
    untimed: list[str] = field(default_factory=list)
    late: list[str] = field(default_factory=list)
    """Those of the untimed whom the LMS calls late."""
    problems: list[str] = field(default_factory=list)
    """Work that was not collected, or not in full."""
    ignored: list[str] = field(default_factory=list)
    """Files that are nobody's, and no notebook or zip."""
    drafts: list[str] = field(default_factory=list)
    remarks: list[str] = field(default_factory=list)
    """What was taken over from the sheet, such as extensions."""
    regrouping: Regrouping = field(default_factory=Regrouping)

    def note(self, attempt: LmsAttempt, effect: Effect, folder: Path) -> None:
        self.outcomes[attempt.student] = effect
        self.drafts += [attempt.student] * bool(attempt.is_draft)
        if not attempt.unpacked.has_work:
            self.problems.append(f"{attempt.student}: the submission has no notebook")
        if not (folder / TIMESTAMP_FILE).exists():
            self.untimed.append(attempt.student)
            self.late += [attempt.student] * attempt.late


def collect(
    course: Course,
    name: str,
    source: Path,
    sheet: Sheet | None = None,
    *,
    zone: tzinfo,
    force: bool = False,
    author: str = "",
) -> Collection:
    """`zone` is that of the sheet's times."""
    released = _released_files(course, name)
    titles = [name, *(Path(file).stem for file in released if file.endswith(".ipynb"))]
    snapshot = last_snapshot(course, name)
    python = answer_files(snapshot.release.values()) if snapshot else {}
    titles += [Path(file).stem for file in python]
    _refuse_own_folder(course, name, source)
    with open_download(source) as items, lock(course, name):
        kept, present = ledger.load(course, name), group_changes.read_groups(course, name)
        with registering(course) as register:
            rows = enrol_sheet(sheet, register, kept) if sheet else {}
            submitted = sheet_times.submission_times(sheet, rows, zone) if sheet else {}
            deadlines = sheet_times.moodle_deadlines(sheet, rows, zone) if sheet else {}
            known = dict(register.people)
            download = sort_files(taking_python(items, bool(python)), titles, list(known.values()))
            matches = match_senders(download, register, sheet, rows, kept, {*present.values()})
            _refuse_no_match(source, download, matches, sheet)
        collection = _unplaced(download, matches)
        is_moodle = sheet and sheet.kind == download.system == "Moodle"
        drafts = sheet_times.drafts(sheet, rows) if sheet and is_moodle else None
        teams = listed_teams(sheet, rows) if sheet and is_moodle else {}
        stated = from_moodle(teams, rows, matches) if teams else from_ilias(matches, present)
        before = group_changes.standings(course, name, stated.moving(present))
        try:
            for student, (uploads, sender) in _by_student(download, matches).items():
                last, team = kept.get(student, LedgerEntry()), matches.teams.get(sender, "")
                late = any(upload.late for upload in uploads)
                version = max(upload.version for upload in uploads)
                is_draft = None if drafts is None else student in drafts
                has_moved = bool(last.team and team and last.folder != sender.participant)
                try:
                    unpacked = unpack(uploads, download.system, released)
                    collection.problems += [f"{student}: {line}" for line in unpacked.left_out]
                    time = submitted.get(student)
                    attempt = LmsAttempt(student, unpacked, time, late, version, is_draft)
                    effect = deposit(course, name, attempt, last, force or has_moved)
                except Refused as reason:
                    collection.problems.append(f"{student}: the submission {reason}")
                    continue
                listed = rows[student].participant if student in rows else ""
                kept[student] = LedgerEntry(
                    *(unpacked.digest, listed or sender.participant, version),
                    *(sender.participant, team, last.extension),
                )
                collection.note(attempt, effect, course.folder("submitted", name, student))
            if teams:
                collection.remarks += withdraw_old_copies(course, name, teams, rows, kept)
            collection.remarks += sheet_times.take_deadlines(course, name, deadlines, kept, author)
        finally:
            ledger.save(course, name, kept)
            if stated.groups:
                collection.regrouping = group_changes.set_groups(
                    course, name, stated.groups, stated.alone, before=before, author=author
                )
    absent = set(rows or known) - {
        *group_changes.with_work(course, name),
        *course.excluded_students,
    }
    collection.missing = [register.people[student] for student in sorted(absent)]
    collection.newcomers = [p for p in register.people.values() if known and p.id not in known]
    collection.problems += [
        f"{register.people[student]} handed something in, says the sheet, but none was collected"
        for student in sorted(absent.intersection(submitted))
    ]
    collection.problems += _misfiled(course, name, rows, kept)
    return collection


def enrol(course: Course, name: str, sheet: Sheet) -> int:
    """Put the sheet's students on the roster, and count them."""
    with registering(course) as register:
        return len(enrol_sheet(sheet, register, ledger.load(course, name)))


def has_moodle_teams(sheet: Sheet) -> bool:
    return sheet.kind == "Moodle" and sheet.table.column("group", "gruppe") is not None


def take_groups(
    course: Course, name: str, sheet: Sheet, *, may_move_grades: bool, author: str = ""
) -> Regrouping:
    """Enrol the sheet's students in the groups that it names."""
    with registering(course) as register:
        rows = enrol_sheet(sheet, register, ledger.load(course, name))
        listed = listed_groups(sheet, rows, name)
    stated = StatedGroups.among(rows, listed.members, "staff")
    outcome = group_changes.set_groups(
        course, name, stated.groups, stated.alone, may_move_grades=may_move_grades, author=author
    )
    outcome.remarks = listed.remarks
    return outcome


def _released_files(course: Course, name: str) -> set[str]:
    folder = course.folder("release", name)
    if not folder.is_dir():
        raise releases.NotReleased(name)
    return {path.name for path in folder.iterdir()}


def _refuse_own_folder(course: Course, name: str, source: Path) -> None:
    if course.folder("submitted", name, "student").resolve().is_relative_to(source.resolve()):
        raise GraderError(
            f"{source} holds the course's own submissions.\nGive the download's zip or folder."
        )


def _refuse_no_match(
    source: Path, download: Download, matches: Matches, sheet: Sheet | None
) -> None:
    if not download.uploads:
        raise GraderError(
            f"{source} holds no submissions.\nGive a download from Moodle, Canvas or ILIAS, or "
            "notebooks, zips or folders that are named after their students."
        )
    if sheet and not matches.students:
        sender, reason = next(iter(matches.refused.items()))
        raise GraderError(
            f"{source} holds {len(download.uploads)} submissions, but none fits {sheet.table.path}"
            f" ({sender.label!r} {reason}).\n"
            "Download the grade sheet of the same assignment and pass it as --roster."
        )


def _unplaced(download: Download, matches: Matches) -> Collection:
    collection = Collection(download.system)
    for sender, reason in matches.refused.items():
        for upload in download.uploads[sender]:
            if download.system != "generic" or may_be_work(upload.item):
                collection.problems.append(f"{upload.item.path} {reason}")
            else:
                collection.ignored.append(upload.item.path)
    for item in download.strays:
        if may_be_work(item):
            collection.problems.append(f"{item.path} does not say whose it is")
        else:
            collection.ignored.append(item.path)
    return collection


def _misfiled(
    course: Course, name: str, rows: Mapping[str, SheetEntry], kept: Mapping[str, LedgerEntry]
) -> list[str]:
    """Work that was placed by its name alone, and that the worksheet shows to be a namesake's."""
    owners = {entry.participant: student for student, entry in rows.items() if entry.participant}
    return [
        f"{folder} holds the work of {owner}, says the sheet; remove that folder"
        for student, entry in kept.items()
        if (owner := owners.get(entry.participant, student)) != student
        and (folder := course.folder("submitted", name, student)).exists()
    ]


def _by_student(download: Download, matches: Matches) -> dict[str, tuple[list[Upload], Sender]]:
    """Each student's uploads, and the folder that they came in."""
    uploads: dict[str, list[Upload]] = defaultdict(list)
    senders, pooled = {}, pooled_uploads(download)
    for sender, students in matches.students.items():
        for student in students:
            uploads[student] += pooled[sender]
            senders[student] = sender
    return {each: (uploads[each], senders[each]) for each in sorted(uploads) if uploads[each]}
