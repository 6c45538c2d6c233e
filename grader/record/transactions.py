"""Read or change the record. A change is saved whole, with its log lines and its late penalties."""

import getpass
import os
from collections import defaultdict
from collections.abc import Callable, Collection, Iterator, Mapping
from contextlib import contextmanager
from copy import copy
from dataclasses import dataclass, field, replace
from itertools import islice

from grader.course.config import Course
from grader.course.late_policy import LatePolicy
from grader.course.timing import HandIn, Schedule, Timing
from grader.gradebook import database, log, publications, releases, schedules
from grader.gradebook.database import Connection
from grader.gradebook.entries import (
    Entry,
    Mark,
    ScoreRow,
    save_entries,
    students_with_entries,
)
from grader.gradebook.log import LogLine
from grader.gradebook.outline import Key, Outline, read_outline
from grader.record import group_entries, migration, published_guard, rulings, slip_days
from grader.record.proof import own_result

PAGE = 200
"""Students held in memory at a time."""
NBGRADER = "nbgrader"
"""The author of what was changed through nbgrader's API."""


def this_user() -> str:
    try:
        return os.environ.get("JUPYTERHUB_USER") or getpass.getuser()
    except (KeyError, OSError):  # A container's user may have no name.
        return "unknown"


@contextmanager
def transaction(
    course: Course, *, write: bool = False, create: bool = False
) -> Iterator[Connection]:
    """A transaction on a gradebook that has been brought to the present format."""
    with database.connect(course, write=write, create=create) as connection:
        if migration.is_current(connection):
            yield connection
            return
    migration.migrate(course)
    with database.connect(course, write=write or create) as connection:
        yield connection


def read_schedule(course: Course, connection: Connection, name: str) -> Schedule:
    everything = schedules.read_schedules(course, connection)
    if name not in everything:
        raise releases.NotReleased(name)
    others = (one for one in everything.values() if one.name != name and one.takes_slip_days)
    return replace(everything[name], others=tuple(others))


def timing_of(schedule: Schedule, entry: Entry) -> Timing:
    timing = schedule.timing(entry.student, entry.extension)
    if not schedule.policy.is_late(entry.submitted, timing.deadline):
        return timing
    work = HandIn(entry.submitted, entry.extension)
    return schedule.slipped(timing, slip_days.spent(schedule, entry.student, work)[schedule.name])


def pages(students: Collection[str]) -> Iterator[list[str]]:
    rest = iter(students)
    while page := list(islice(rest, PAGE)):
        yield page


def penalties(schedule: Schedule, entry: Entry, timing: Timing) -> dict[str, float]:
    """By notebook, as nbgrader takes them."""
    end = min(filter(None, (timing.deadline, timing.closes)), default=None)
    if not (entry.submitted and end and entry.submitted > end):
        return {}
    earned = defaultdict[str, float](float)
    for (notebook, _), row in entry.scores.items():
        earned[notebook] += row.earned or 0
    return {
        notebook: schedule.penalty(entry.student, score, entry.submitted, timing)
        for notebook, score in earned.items()
    }


@dataclass
class Edit:
    """One transaction on one assignment's record."""

    course: Course
    connection: Connection
    outline: Outline
    author: str
    lines: list[LogLine] = field(default_factory=list)
    moves: dict[str, tuple[float, float]] = field(default_factory=dict)
    """The totals that it has changed: before and after."""

    def entries(self, students: Collection[str] | None = None) -> Iterator[Entry]:
        """Entries to change in place, by default all. Run the loop to its end, which saves them.

        What is changed for one member of a group is changed for all.
        """
        if students is None:
            students = students_with_entries(self.connection, self.outline)
        schedule = read_schedule(self.course, self.connection, self.outline.name)
        ruled = rulings.read_rulings(self.connection, self.outline)
        for page in pages(students):
            entries = group_entries.read_with_partners(
                self.course, self.connection, self.outline, page, lock=True
            )
            stored, before = {}, {}
            foreign = group_entries.foreign_cells(entries)
            for student, entry in entries.items():
                stored[student] = Entry(**{name: copy(own) for name, own in vars(entry).items()})
                self._adopt_foreign_marks(entry)
                before[student] = _loggable(entry, self.cell_name)
            group_entries.unite(self.course, self.outline.name, entries, foreign)
            for student in dict.fromkeys(page):
                with group_entries.sharing(entries[student], entries):
                    yield entries[student]
                    if entries[student].result != stored[student].result:
                        rulings.apply_rulings(entries[student], ruled)
            for student, entry in entries.items():
                self._log_changes(student, before[student], _loggable(entry, self.cell_name))
                entry.penalties = _deductions(schedule, entry)
                if (old := _total(stored[student])) != (new := _total(entry)):
                    self.moves[student] = self.moves.get(student, (old,))[0], new
            if changed := [entry for entry in entries.values() if entry != stored[entry.student]]:
                save_entries(self.connection, self.outline, changed)

    def refresh(self) -> None:
        """Take in what was marked through nbgrader, and update its copy of the penalties."""
        for _ in self.entries():
            pass

    def cell_name(self, key: Key) -> str:
        return "/".join(key) if len(self.outline.notebooks) > 1 else key[1]

    def log(self, what: str, old: object, new: object, student: str = "", cell: str = "") -> None:
        if old != new:
            line = LogLine(
                self.author, self.outline.name, student, cell, what, _text(old), _text(new)
            )
            self.lines.append(line)

    def _log_changes(
        self,
        student: str,
        old: Mapping[tuple[str, str], object],
        new: Mapping[tuple[str, str], object],
    ) -> None:
        for what, cell in {**old, **new}:
            self.log(what, old.get((what, cell)), new.get((what, cell)), student, cell)

    def _adopt_foreign_marks(self, entry: Entry) -> None:
        """A mark that came through nbgrader was given on the answer that was graded last."""
        marked = {key: row for key, row in entry.scores.items() if row.has_mark or row.is_foreign}
        result = own_result(entry) if marked else None
        graded = result.marked_on() if result else {}
        for key, row in marked.items():
            known = row.mark
            # Confirming an outdated mark through nbgrader only clears its flag.
            is_as_known = known and graded.get(key) in (None, (known.answer, known.points))
            if not row.is_foreign and (row.is_outdated or is_as_known or not row.has_mark):
                continue
            answer, points = graded.get(key, ("", self.outline.points[key]))
            mark = Mark(row.manual, row.extra_credit, answer, points, row.automatic, NBGRADER)
            # Stock nbgrader flags a mark when it grades the work under it again.
            is_open = row.earned is None if result else row.needs_manual_grade
            entry.scores[key] = row._replace(mark=mark, needs_manual_grade=is_open)
            texts = _mark_text(*known[:2]) if known else "", _mark_text(*mark[:2])
            self.lines.append(
                LogLine(
                    NBGRADER, self.outline.name, entry.student, self.cell_name(key), "mark", *texts
                )
            )


@contextmanager
def editing(course: Course, name: str, author: str = "", *, create: bool = False) -> Iterator[Edit]:
    """`create` makes the gradebook and the assignment if they are not there yet."""
    with transaction(course, write=True, create=create) as connection:
        if create:
            releases.add_assignment(course, connection, name)
        if releases.late_policy(connection, name) is None:
            releases.save_late_policy(connection, name, LatePolicy.configured(course))
        edit = Edit(course, connection, read_outline(connection, name), author or this_user())
        yield edit
        if edit.moves and published_guard.IS_GUARDED.get():
            given = publications.read_publications(connection, edit.outline.id)
            final = {who for who, each in given.items() if each.total is not None}
            published_guard.refuse(
                name, {who: edit.moves[who] for who in final & edit.moves.keys()}
            )
        log.add_lines(connection, edit.lines)


def _deductions(schedule: Schedule, entry: Entry) -> dict[str, float]:
    """nbgrader's export takes late penalties off the score, so they carry the adjustment too."""
    found = dict.fromkeys(entry.penalties, 0.0) | penalties(
        schedule, entry, timing_of(schedule, entry)
    )
    if entry.adjustment and entry.scores:
        notebook, _ = min(entry.scores)
        found[notebook] = found.get(notebook, 0) - entry.adjustment
    return found


def _total(entry: Entry) -> float:
    earned = sum(row.earned or 0 for row in entry.scores.values())
    # nbgrader's copy of the penalties has single precision in PostgreSQL.
    return max(0.0, round(earned - sum(entry.penalties.values()), 4))


def _loggable(entry: Entry, cell: Callable[[Key], str]) -> dict[tuple[str, str], object]:
    """The values whose changes the log follows, by what they are and by their cell."""
    automatic = sum(row.automatic or 0 for row in entry.scores.values()) if entry.scores else None
    return {
        ("automatic points", ""): automatic,
        ("extension", ""): entry.extension,
        ("adjustment", ""): _adjustment_text(entry) if entry.adjustment else None,
        **{
            ("mark", cell(key)): _row_text(row) for key, row in entry.scores.items() if row.has_mark
        },
        **{("comment", cell(key)): text for key, text in entry.comments.items()},
        **{(f"hold on {kind}", subject): choice for _, kind, subject, choice in entry.decisions},
    }


def _adjustment_text(entry: Entry) -> str:
    return f"{entry.adjustment:+g} {entry.adjustment_reason}".rstrip()


def _row_text(row: ScoreRow) -> str:
    return _mark_text(row.manual, row.extra_credit) + " (to be marked again)" * row.is_outdated


def _mark_text(score: float | None, extra_credit: float | None) -> str:
    return f"{_text(score)} + {extra_credit:g} extra".lstrip() if extra_credit else _text(score)


def _text(value: object) -> str:
    return "" if value is None else f"{value:g}" if isinstance(value, float) else str(value)
