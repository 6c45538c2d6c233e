"""Students whose answers to a question are wrong in the same way."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field

from grader.assignment.snapshot import Assignment
from grader.checks.verdict import Verdict
from grader.course.config import Course
from grader.diagnosis.exercises import exercises
from grader.diagnosis.known_answers import as_block
from grader.diagnosis.mistakes import Mistakes, is_telling
from grader.record.evidence.submitted_work import load_work
from grader.record.grades import read_result
from grader.record.result import Result

MOST_GROUPS = 8
"""Shown for each test cell. The others are only counted."""


@dataclass
class Group:
    students: list[str] = field(default_factory=list)
    mistake: str = ""
    sample: tuple[bool, int, str] | None = None
    """Whose code to show: best a student with no other fault that could be the cause, and brief."""


@dataclass(frozen=True)
class Shown:
    students: list[str]
    mistake: str
    author: str
    code: str
    failed: list[Verdict]
    blocks: list[str]
    """What to paste into the answers file, if the mistake has no name yet."""


@dataclass(frozen=True)
class Wrong:
    """The wrong answers that one test cell found."""

    notebook: str
    grade_id: str
    title: str
    students: int
    groups: list[Shown]
    others: int


class Groups:
    def __init__(self, course: Course, assignment: Assignment, mistakes: Mistakes) -> None:
        self.course, self.assignment, self.mistakes = course, assignment, mistakes
        self.groups: defaultdict[tuple[str, str], defaultdict[int, Group]]
        self.groups = defaultdict(lambda: defaultdict(Group))
        self.titles: dict[tuple[str, str], str] = {}
        self.exercises = exercises(assignment)

    def add(self, result: Result) -> None:
        named = self.mistakes.diagnose(result.scores)
        failed_before = False
        for score in result.scores:
            key = score.notebook, score.grade_id
            self.titles[key] = score.title or score.grade_id
            failed = not all(verdict.passed for verdict in score.verdicts)
            if failed and not score.blank:
                group = self.groups[key][hash(tuple(map(_failure, score.verdicts)))]
                group.students.append(result.student)
                group.mistake = group.mistake or named.get(key, "")
                sample = failed_before, len(score.answer), result.student
                group.sample = min(group.sample or sample, sample)
            failed_before |= failed

    def wrong(self) -> Iterator[Wrong]:
        for key, title in self.titles.items():
            groups = sorted(self.groups[key].values(), key=lambda group: -len(group.students))
            sizes = [len(group.students) for group in groups]
            if shown := [self._shown(key, group) for group in groups[:MOST_GROUPS]]:
                yield Wrong(*key, title, sum(sizes), shown, sum(sizes[MOST_GROUPS:]))

    def _shown(self, key: tuple[str, str], group: Group) -> Shown:
        assert group.sample
        author = group.sample[-1]
        result = read_result(self.course, self.assignment.name, author)
        score = next(one for one in result.scores if (one.notebook, one.grade_id) == key)
        failed = [verdict for verdict in score.verdicts if not verdict.passed]
        blocks = self._blocks(key, author) if is_telling(score) and not group.mistake else []
        return Shown(group.students, group.mistake, author, score.answer, failed, blocks)

    def _blocks(self, key: tuple[str, str], author: str) -> list[str]:
        notebook, test = key
        if not self.course.folder("submitted", self.assignment.name, author).is_dir():
            return []
        work = load_work(self.course, self.assignment, author)
        cells = work.notebooks[notebook].by_grade_id() if notebook in work.notebooks else {}
        return [
            as_block(one.label, cells[one.grade_id].source)
            for one in self.exercises
            if one.notebook == notebook and test in one.tests and one.grade_id in cells
        ]


def _failure(verdict: Verdict) -> str:
    # Of an assert test, only the detail says which assertion failed and on what values.
    return verdict.detail if verdict.fingerprint == "AssertionError" else verdict.fingerprint


def commonest(wrong: list[Wrong], most: int = 2) -> list[tuple[Wrong, Shown]]:
    """The largest groups of the whole assignment."""
    shared = [(test, group) for test in wrong for group in test.groups if len(group.students) > 2]
    return sorted(shared, key=lambda pair: -len(pair[1].students))[:most]
