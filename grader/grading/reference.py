"""What the tests observe on the instructor's solution."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field

from grader.assignment.graded_cells import Key
from grader.assignment.snapshot import Assignment
from grader.engine.transcript import Captured, CellEvent, Checked, Failure, Finished, Raised
from grader.grading.notebook_run import Run
from grader.notebook.names import code_facts


@dataclass(frozen=True)
class Reference:
    checks: dict[Key, list[Checked]] = field(default_factory=dict)
    """By test cell. Assert tests are not among them."""
    faults: dict[Key, str] = field(default_factory=dict)
    """Why the checks of a cell have no reference, and so cannot be scored."""
    names: dict[Key, set[str]] = field(default_factory=dict)
    """The globals that the solution defines in the answers above each test cell."""
    variables: dict[Key, dict[str, bytes]] = field(default_factory=dict)
    """The solution's pickled values of those names, for follow-through."""
    events: dict[Key, list[CellEvent]] = field(default_factory=dict)
    """All that each test cell did on the solution. Empty if the course has no solution."""

    def reported_failures(self, key: Key) -> int:
        """How many failures a test cell prints on the solution, without raising."""
        return sum(len(e.reports) for e in self.events.get(key, ()) if isinstance(e, Finished))


def to_capture(assignment: Assignment) -> dict[Key, set[str]]:
    """The solution's names that a `uses=` could list, since the tests have them as strings."""
    tests = (text for texts in assignment.tests.values() for text in texts.values())
    quoted = code_facts(tests).quoted if assignment.has_checks else set()
    return {key: names & quoted for key, names in _answer_names(assignment).items()}


def read_reference(run: Run) -> Reference:
    """Take the reference from a run of the solution."""
    assignment = run.plan.assignment
    reference = Reference(names=_answer_names(assignment))
    broken: list[str] = []
    for number, located in run.plan.cells.items():
        key, cell, events = located.key, located.cell, run.transcript.cells[number]
        raised = [event.failure for event in events if isinstance(event, Raised)]
        if not cell.is_test:
            # What a half-run cell leaves behind looks like an answer, but is not the right one.
            if raised and not broken and not located.has_tag("raises-exception"):
                broken.append(_failed(f"the cell {located.label} above it", raised[0]))
            continue
        reference.events[key] = events
        checks = [event for event in events if isinstance(event, Checked)]
        if not checks and not (
            assignment.has_checks and "@check(" in assignment.text(key[0], cell)
        ):
            continue
        faults = broken * bool(checks or raised) or [*_faults(checks, raised)]
        if run.transcript.abandoned:
            faults.append(f"its run was given up ({run.transcript.abandoned})")
        if faults:
            reference.faults[key] = "; ".join(faults)
        if faults or checks:
            reference.checks[key] = checks
            reference.variables[key] = {e.name: e.value for e in events if isinstance(e, Captured)}
    return reference


def _answer_names(assignment: Assignment) -> dict[Key, set[str]]:
    cells = {name: notebook.by_grade_id() for name, notebook in assignment.solution.items()}
    return {
        test.key: code_facts(cells[test.notebook][each].source for each in test.answer_ids).names
        for test in assignment.graded_cells
        if assignment.has_checks and cells and not test.manual
    }


def _faults(checks: Sequence[Checked], raised: Sequence[Failure]) -> Iterator[str]:
    for check in checks:
        if check.failure:
            yield _failed(repr(check.name), check.failure)
        if check.forbidden:
            yield f"{check.name!r} forbids {check.forbidden}, which it uses"
    yield from (_failed("the cell", failure) for failure in raised)
    if len({check.name for check in checks}) < len(checks):
        yield "two checks have the same name"


def _failed(what: str, failure: Failure) -> str:
    return f"{what} fails with {' '.join((failure.text or failure.cause).split())}"
