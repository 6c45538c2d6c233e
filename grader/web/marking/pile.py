"""The pile of answers to one question, and who is looking at which."""

import hashlib
import threading
import time
from collections import defaultdict
from collections.abc import Collection
from dataclasses import dataclass, field

from grader.record.grades import read_grades
from grader.record.marking.question import Question
from grader.record.result import Status
from grader.web.marking.likeness import in_order

SECONDS_HELD = 60
"""An open page renews its hold well within this."""


def alias(name: str, student: str) -> str:
    """Stands for a student in addresses, so that a marker does not come across the name."""
    return hashlib.sha256(ascii((name, student)).encode()).hexdigest()[:12]


@dataclass
class Seat:
    user: str
    student: str
    until: float


@dataclass
class Pile:
    students: list[str] = field(default_factory=list)
    aliases: dict[str, str] = field(default_factory=dict)
    twins: dict[str, list[str]] = field(default_factory=dict)
    """For each student, all whose answers are near-identical to theirs."""
    seats: dict[str, Seat] = field(default_factory=dict)
    """By browser tab. They only keep markers apart: the record itself refuses an overwrite."""
    lock: threading.Lock = field(default_factory=threading.Lock)

    def gather(self, question: Question) -> None:
        """Take in all current work, once for each group. Blank answers go last."""
        name, key = question.assignment.name, question.cell.key
        by_text, aliases = defaultdict[str, list[str]](list), {}
        for grade in read_grades(question.course, name):
            entry, result = grade.entry, grade.result
            aliases[alias(name, grade.student)] = entry.sender
            is_there = key in entry.scores and not (result and key[0] in result.unreadable)
            is_current = grade.has_score or grade.status is Status.HELD
            if not is_there or not is_current or (result and not result.attempt):
                continue
            if entry.sender == grade.student:
                score = next((s for s in result.scores if s.key == key), None) if result else None
                text = f"{score.answer} {score.pictures}" if score else question.text(entry)
                is_blank = score and score.blank
                by_text["" if is_blank else " ".join(text.split())].append(grade.student)
        blank = by_text.pop("", [])
        runs = [
            [who for text in run for who in sorted(by_text[text], key=lambda s: alias(name, s))]
            for run in in_order(tuple(sorted(by_text)))
        ]
        with self.lock:
            self.students = [student for run in (*runs, blank) for student in run]
            self.twins = {student: run for run in runs for student in run}
            self.aliases = aliases

    def sit(self, tab: str, user: str, student: str) -> str:
        """Returns who else has this answer open, if anybody."""
        with self.lock:
            self.seats[tab] = Seat(user, student, time.monotonic() + SECONDS_HELD)
            return self._taken(tab).get(student, "")

    def take_next(self, tab: str, user: str, after: str, unmarked: Collection[str]) -> str | None:
        """The next unmarked answer that nobody else has open.

        A marker who runs into another goes on in the middle of what is left, so that each keeps
        a run of alike answers.
        """
        with self.lock:
            start = self.students.index(after) + 1 if after in self.students else 0
            ahead = [*self.students[start:], *self.students[:start]]
            taken = self._taken(tab)
            wanted = [who for who in ahead if who != after and (who in unmarked or who in taken)]
            if not (free := [student for student in wanted if student not in taken]):
                return None
            student = free[len(free) // 2 if wanted[0] in taken else 0]
            self.seats[tab] = Seat(user, student, time.monotonic() + SECONDS_HELD)
            return student

    def markers(self, tab: str) -> list[str]:
        with self.lock:
            return sorted(set(self._taken(tab).values()))

    def _taken(self, tab: str) -> dict[str, str]:
        self.seats = {key: s for key, s in self.seats.items() if s.until > time.monotonic()}
        return {seat.student: seat.user for key, seat in self.seats.items() if key != tab}
