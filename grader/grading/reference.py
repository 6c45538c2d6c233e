"""What the checks observe on the instructor's solution."""

from collections.abc import Mapping
from dataclasses import dataclass, field

from grader.assignment.graded_cells import Key
from grader.assignment.snapshot import Assignment
from grader.engine.transcript import Captured, Checked, Failure, Raised, Transcript
from grader.grading.plan import Plan
from grader.notebook.names import code_facts


@dataclass(frozen=True)
class Reference:
    checks: dict[Key, list[Checked]] = field(default_factory=dict)
    """By test cell. Plain tests are not among them."""
    faults: dict[Key, str] = field(default_factory=dict)
    """Why the solution gave a cell no references."""
    variables: dict[Key, dict[str, bytes]] = field(default_factory=dict)
    """The solution's pickled versions of what each question asks for."""


def names_by_question(assignment: Assignment) -> dict[Key, set[str]]:
    """The globals that the solution's answers to each question make."""
    cells = {name: notebook.by_grade_id() for name, notebook in assignment.solution.items()}
    return {
        question.key: code_facts(
            cells[question.notebook][a].source for a in question.answer_ids
        ).names
        for question in assignment.questions
        if not question.manual and cells
    }


def to_capture(assignment: Assignment, names: Mapping[Key, set[str]]) -> dict[Key, set[str]]:
    """Those that a `uses=` may name: the tests have them as strings."""
    quoted = code_facts(
        text for texts in assignment.tests.values() for text in texts.values()
    ).quoted
    return {key: made & quoted for key, made in names.items()}


def read_reference(assignment: Assignment, plan: Plan, transcript: Transcript) -> Reference:
    reference = Reference()
    for key, number in plan.numbers.items():
        events, cell = transcript.cells[number], plan.cells[number].cell
        checks = [event for event in events if isinstance(event, Checked)]
        if not (checks or (cell.is_test and "@check(" in assignment.text(key[0], cell))):
            continue
        reference.checks[key] = checks
        reference.variables[key] = {e.name: e.value for e in events if isinstance(e, Captured)}
        faults = [_failed(repr(check.name), check.failure) for check in checks if check.failure]
        faults += [
            f"{c.name!r} forbids {c.forbidden}, which it uses" for c in checks if c.forbidden
        ]
        faults += [_failed("the cell", e.failure) for e in events if isinstance(e, Raised)]
        if len({check.name for check in checks}) < len(checks):
            faults.append("two checks have the same name")
        if transcript.abandoned:
            faults.append(f"its run was given up ({transcript.abandoned})")
        if faults:
            reference.faults[key] = "; ".join(faults)
        elif not checks:
            del reference.checks[key]
    return reference


def _failed(what: str, failure: Failure) -> str:
    return f"{what} fails with {' '.join((failure.text or failure.cause).split())}"
