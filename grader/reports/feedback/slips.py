"""The earlier mistake for which a check was given follow-through credit."""

from collections.abc import Sequence

from grader.assignment.graded_cells import Key
from grader.assignment.snapshot import Assignment
from grader.notebook.names import code_facts
from grader.record.result import CellScore

Slips = dict[str, Key]
"""The test cell that failed, by the name that the student got wrong."""


def names_made(assignment: Assignment) -> dict[Key, set[str]]:
    """The globals that the solution's answers to each test cell define."""
    solved = {name: notebook.by_grade_id() for name, notebook in assignment.solution.items()}
    return {
        cell.key: code_facts(solved[cell.notebook][each].source for each in cell.answer_ids).names
        for cell in assignment.graded_cells
        if solved and not cell.manual
    }


def slips(scores: Sequence[CellScore], made: dict[Key, set[str]]) -> dict[Key, Slips]:
    """A retry also replaces answers that failed only through the slip. Those are not blamed."""
    found: dict[Key, Slips] = {}
    for position, score in enumerate(scores):
        own = found[score.key] = {}
        for name in dict.fromkeys(name for each in score.verdicts for name in each.followed):
            earlier = (s for s in scores[:position] if s.notebook == score.notebook)
            makers = [s for s in earlier if name in made.get(s.key, ())]
            for maker in (s for s in makers if s.answer_ids == makers[-1].answer_ids):
                if all(verdict.passed for verdict in maker.verdicts):
                    own |= found[maker.key]
                else:
                    own.setdefault(name, maker.key)
    return found
