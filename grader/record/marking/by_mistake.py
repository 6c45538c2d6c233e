"""Mark code by mistake: group the class by wrong behaviour, and rule on a group once."""

from collections import defaultdict
from dataclasses import dataclass, field

import msgspec

from grader.assignment.graded_cells import GradedCell, Key
from grader.course.config import Course
from grader.errors import GraderError
from grader.gradebook import rubric_rows
from grader.gradebook.outline import read_outline
from grader.record.grades import read_grades
from grader.record.marking.question import Conflict
from grader.record.proof import own_result
from grader.record.result import CellScore, Status
from grader.record.rulings import Ruling, apply_rulings, is_ruled, mistake_of, read_rulings
from grader.record.transactions import editing, transaction


@dataclass
class Group:
    mistake: str
    ruling: Ruling | None
    scores: dict[str, CellScore] = field(default_factory=dict)
    """By student."""
    marked_singly: int = 0
    """How many of them have a mark of their own, which a ruling leaves alone."""
    ranks: dict[str, tuple[bool, int]] = field(default_factory=dict)

    @property
    def author(self) -> str:
        """Whose code stands for the group: brief, and with no earlier fault as a possible cause."""
        return min(self.ranks, key=self.ranks.__getitem__)

    @property
    def sample(self) -> CellScore:
        return self.scores[self.author]


def mistake_groups(course: Course, name: str) -> dict[Key, list[Group]]:
    """For each test cell, the largest group first."""
    with transaction(course) as connection:
        rulings = read_rulings(connection, read_outline(connection, name))
    found = defaultdict[Key, dict[str, Group]](dict)
    for grade in read_grades(course, name):
        result = None if grade.status is Status.NOT_GRADED or grade.is_copy else grade.result
        has_failed = False
        for score in result.scores if result else ():
            if mistake := mistake_of(score):
                new = Group(mistake, rulings.get((score.key, mistake)))
                group, row = (
                    found[score.key].setdefault(mistake, new),
                    grade.entry.scores[score.key],
                )
                group.scores[grade.student] = score
                group.marked_singly += row.has_mark and not is_ruled(row)
                group.ranks[grade.student] = has_failed, len(score.answer)
            has_failed |= not all(verdict.passed for verdict in score.verdicts)
    return {key: sorted(own.values(), key=lambda g: -len(g.scores)) for key, own in found.items()}


def worded(ruling: Ruling | None) -> str:
    if ruling is None:
        return ""
    return ruling.sentence + ("" if ruling.score is None else f" ({ruling.score:g} points)")


def rule(course: Course, name: str, cell: GradedCell, mistake: str, seen: str, new: Ruling) -> int:
    """`seen` words the ruling that this one replaces. Returns how many totals changed."""
    if new.score is not None and not 0 <= new.score <= cell.points:
        raise GraderError(
            f"{cell.grade_id} is worth {cell.points:g}, so it cannot be given {new.score:g}.\n"
            f"Give from 0 to {cell.points:g}."
        )
    with editing(course, name, new.author) as edit:
        old = read_rulings(edit.connection, edit.outline).get((cell.key, mistake))
        if old and _bare(worded(old)) not in map(_bare, (seen, worded(new))):
            raise Conflict(
                f"{old.author} has ruled on this mistake meanwhile: {worded(old)}\n"
                "Reload the page to change that."
            )
        edit.log(f"mistake {mistake}", worded(old), worded(new), cell=edit.cell_name(cell.key))
        data = msgspec.to_builtins(new) if worded(new) else None
        rubric_rows.save_ruling(edit.connection, edit.outline, cell.key, mistake, data)
        rulings = read_rulings(edit.connection, edit.outline)
        for entry in edit.entries():
            result = own_result(entry)
            scores = (each for each in result.scores if each.key == cell.key) if result else ()
            if mistake in map(mistake_of, scores):
                apply_rulings(entry, rulings)
                said = old and old.sentence, new.sentence or None
                edit.log("named mistake", *said, entry.student, edit.cell_name(cell.key))
    return len(edit.moves)


def _bare(text: str) -> str:
    return " ".join(text.split())
