"""The search of a graded class. What it has tried is stored, so each answer is tried once."""

import hashlib
import time
from dataclasses import dataclass, field

import msgspec

from grader.assignment import file_format
from grader.assignment.snapshot import Assignment
from grader.audit.variations.lab import functions_to_vary, open_lab
from grader.audit.variations.search import (
    Answers,
    Evidence,
    WeakSpot,
    full_marks,
    gather,
    weak_spots,
)
from grader.course.config import Course
from grader.course.environment import libraries_digest
from grader.diagnosis.known_answers import read_answers
from grader.engine.sandbox import confinement
from grader.files import write_whole
from grader.record.evidence.submitted_work import load_work
from grader.record.grades import Grade

VERSION = 1
"""Of the way that cases are made. Evidence from another is not used."""
SECONDS = 20


@dataclass(frozen=True)
class Findings:
    spots: list[WeakSpot] = field(default_factory=list)
    tried: int = 0
    answers: int = 0
    """With full marks, to questions whose inputs can be varied."""
    obstacle: str = ""


class ClassSearch:
    def __init__(self, course: Course, assignment: Assignment) -> None:
        self.course, self.assignment = course, assignment
        self.exercises = functions_to_vary(assignment)
        self.answers: dict[str, Answers] = {}

    def add(self, grade: Grade) -> None:
        is_there = self.course.folder("submitted", self.assignment.name, grade.sender).is_dir()
        if self.exercises and grade.result and is_there:
            work = load_work(self.course, self.assignment, grade.student)
            self.answers[grade.student] = full_marks(grade.result.scores, work, self.exercises)

    def findings(self, seconds: float = SECONDS) -> Findings:
        """Once the cases are ready, new answers are begun for that long."""
        course, assignment = self.course, self.assignment
        known = [one for one in read_answers(course, assignment) if one.kind == "right"]
        solution = [one.solution for one in self.exercises]
        state = [VERSION, assignment.digest, solution, [a.code for a in known], libraries_digest()]
        inputs = hashlib.sha256(msgspec.json.encode(state)).hexdigest()
        cache = course.private(assignment.name) / "variations"
        saved = file_format.load(cache, Evidence)
        evidence = saved if saved and saved.inputs == inputs else Evidence(inputs)
        waiting = [who for who, own in self.answers.items() if _untried(own, evidence)]
        obstacle = confinement.unavailable() if waiting else ""
        if waiting and seconds and not obstacle:
            with open_lab(course, assignment, known) as lab:
                gather(
                    lab,
                    evidence,
                    waiting,
                    lambda who: (load_work(course, assignment, who), self.answers[who]),
                    time.monotonic() + seconds,
                )
            write_whole(cache, file_format.dumps(evidence))
        count = sum(len(_varied(own, evidence)) for own in self.answers.values())
        tried = count - sum(_untried(own, evidence) for own in self.answers.values())
        return Findings(
            weak_spots(assignment, evidence, self.answers), tried, count, obstacle or ""
        )


def _varied(answers: Answers, evidence: Evidence) -> list[str]:
    return [digest for one, digest in answers.items() if one.label not in evidence.unvaried]


def _untried(answers: Answers, evidence: Evidence) -> int:
    return sum(digest not in evidence.tried for digest in _varied(answers, evidence))
