"""Where a student stands on each question, from their saved files and their last Check."""

from dataclasses import dataclass
from itertools import groupby
from typing import Literal

from grader.assignment.graded_cells import GradedCell
from grader.notebook.file_cells import part_of
from grader.record.result import CellScore
from grader.student.check_run import Report
from grader.student.selection import Selection

State = Literal["open", "written", "by hand", "unchecked", "passes", "fails"]


@dataclass(frozen=True)
class QuestionState:
    title: str
    state: State
    failures: tuple[str, ...]
    passed: int
    total: int
    path: str
    """The student's file, relative to the assignment's folder. Empty if it is missing."""
    cell: int | None


def question_states(selection: Selection, report: Report | None) -> list[QuestionState]:
    scores = {score.key: score for score in report.scores} if report else {}
    questions = groupby(selection.release.graded_cells, lambda cell: (cell.notebook, cell.title))
    return [_state(selection, list(cells), scores) for _, cells in questions]


def _state(
    selection: Selection, cells: list[GradedCell], scores: dict[tuple[str, str], CellScore]
) -> QuestionState:
    answers = {cell.key: selection.answers.get(cell.key) for cell in cells}
    tests = [cell.key for cell in cells if not cell.manual]
    # A verdict on an answer that has been changed since is not shown.
    checked = [
        scores[key]
        for key in tests
        if key in scores and (answer := answers[key]) and answer.text == scores[key].answer
    ]
    verdicts = [verdict for score in checked for verdict in score.verdicts]
    failed = [verdict for verdict in verdicts if not verdict.passed]
    blank = [c for c in cells if c.answer_ids and not ((a := answers[c.key]) and not a.is_blank)]
    state: State
    if blank and (failed or len(checked) < len(tests) or any(cell.manual for cell in blank)):
        state, failed = "open", []
    elif not tests:
        state = "written" if any(cell.answer_ids for cell in cells) else "by hand"
    elif len(checked) < len(tests):
        state, failed = "unchecked", []
    else:
        state = "fails" if failed else "passes"
    return QuestionState(
        cells[0].title or cells[0].grade_id,
        state,
        tuple(verdict.text() for verdict in failed),
        sum(verdict.passed for verdict in verdicts),
        len(verdicts),
        *_place(selection, cells[0]),
    )


def _place(selection: Selection, graded: GradedCell) -> tuple[str, int | None]:
    wanted = (*graded.answer_ids, graded.grade_id)
    released = selection.release.release[graded.notebook].by_grade_id()
    if (part := part_of(released[wanted[0]])) and part.path:
        return part.path, None
    own = selection.work.handed_in.get(graded.notebook)
    ids = [cell.grade_id for cell in own.cells] if own else []
    index = next((ids.index(each) for each in wanted if each in ids), None)
    return selection.picked.get(graded.notebook, ""), index
