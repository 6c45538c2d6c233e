"""What markers said of a student's answers, for the feedback page."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass

import msgspec

from grader.assignment.graded_cells import Key
from grader.course.config import Course
from grader.gradebook import rubric_rows
from grader.gradebook.outline import read_outline
from grader.record.grades import Grade
from grader.record.marking.marking_sheet import Answered, LineComment, Sheet
from grader.record.marking.rubric import Item, Rubric
from grader.record.rulings import Rulings, mistake_of, read_rulings
from grader.record.transactions import transaction


@dataclass(frozen=True)
class Notes:
    """On one graded cell. Its score and its general comment are in `CellGrade`."""

    items: tuple[Item, ...] = ()
    """The rubric items that the answer was given."""
    missed: tuple[Item, ...] = ()
    """The items that add points, and that a mark made with the rubric did not give."""
    adjustment: float = 0
    """Beside the items, if there are any."""
    lines: tuple[LineComment, ...] = ()
    mistake: str = ""
    """What a person said of this mistake. It takes the place of a known answer's sentence."""


@dataclass(frozen=True)
class ClassNotes:
    rubrics: dict[Key, Rubric]
    sheets: dict[str, dict[Key, Sheet]]
    rulings: Rulings

    def of(self, grade: Grade) -> dict[Key, Notes]:
        """For the cells of which anything was said, on the answer that is there now."""
        has_any = grade.student in self.sheets or self.rulings
        return {key: n for key, n in self._all(grade) if n != Notes()} if has_any else {}

    def _all(self, grade: Grade) -> Iterator[tuple[Key, Notes]]:
        result, sheets = grade.result, self.sheets.get(grade.student, {})
        digests = result.marked_on() if result else {}
        mistakes = {score.key: mistake_of(score) for score in result.scores} if result else {}
        for cell in grade.assignment.graded_cells:
            if (key := cell.key) not in grade.entry.scores:
                continue
            rubric, sheet = self.rubrics.get(key, Rubric()), sheets.get(key, Sheet())
            answered = Answered(cell, grade.entry, digests.get(key, ("", 0))[0], sheet, rubric)
            marking, ruling = answered.marking, self.rulings.get((key, mistakes.get(key, "")))
            items = rubric.having(marking.items)
            by_rubric = marking.is_marked and sheet.explains(answered.row)
            lost = by_rubric and (items or not marking.adjustment) and sheet.score != cell.points
            others = (i for i in rubric.items if i not in items and not i.is_removed)
            missed = tuple(item for item in others if item.points > 0) if lost else ()
            adjustment, said = marking.adjustment if items else 0, ruling.sentence if ruling else ""
            yield key, Notes(items, missed * cell.manual, adjustment, marking.lines, said)


def read_notes(course: Course, name: str) -> ClassNotes:
    """Read it once for the class. `read_notes(course, name).of(grade)` gives one student's."""
    with transaction(course) as connection:
        outline = read_outline(connection, name)
        rubrics = rubric_rows.read_rubrics(connection, outline)
        rows = rubric_rows.read_sheets(connection, outline)
        rulings = read_rulings(connection, outline)
    sheets = defaultdict[str, dict[Key, Sheet]](dict)
    for (key, student), data in rows.items():
        sheets[student][key] = msgspec.convert(data, Sheet)
    known = {key: msgspec.convert(data, Rubric) for key, data in rubrics.items()}
    return ClassNotes(known, dict(sheets), rulings)
