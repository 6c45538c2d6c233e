"""The code answers of an assignment, each with the test cells that score it."""

import ast
from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass

from grader.assignment.snapshot import Assignment, with_sources
from grader.notebook.names import statement_facts
from grader.notebook.syntax import Code
from grader.repair.repaired_submission import RepairedSubmission


@dataclass(frozen=True)
class Exercise:
    notebook: str
    grade_id: str
    label: str
    """Its name in an answers file: the grade id, after the notebook's name if that is needed."""
    given: str
    solution: str
    tests: tuple[str, ...]
    """The grade ids of the test cells that score it."""

    @property
    def written_names(self) -> set[str]:
        """The names that the solution defines and that students are not given."""
        given = {ast.dump(statement) for statement in Code(self.given).tree.body}
        written = [part for part in Code(self.solution).tree.body if ast.dump(part) not in given]
        return statement_facts(written).written


def exercises(assignment: Assignment) -> list[Exercise]:
    tests: dict[tuple[str, str], list[str]] = {}
    for cell in assignment.graded_cells:
        for grade_id in () if cell.manual else cell.answer_ids:
            tests.setdefault((cell.notebook, grade_id), []).append(cell.grade_id)
    uses = Counter(grade_id for _, grade_id in tests)
    found = []
    for (name, grade_id), below in tests.items():
        given = assignment.release[name].by_grade_id()[grade_id]
        solved = assignment.solution[name].by_grade_id()[grade_id] if assignment.solution else given
        label = f"{name}/{grade_id}" if uses[grade_id] > 1 else grade_id
        if not given.is_graded:
            found.append(Exercise(name, grade_id, label, given.source, solved.source, tuple(below)))
    return found


def solved_but(
    assignment: Assignment, notebook: str, answers: Mapping[str, str]
) -> RepairedSubmission:
    """The solution, with other answers in one of its notebooks."""
    solution = assignment.solution
    return RepairedSubmission(solution | {notebook: with_sources(solution[notebook], answers)})
