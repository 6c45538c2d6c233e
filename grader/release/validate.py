"""Try an assignment on its solution, the known right answers and the blank notebook."""

import ast
from collections.abc import Collection, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

from grader.assignment.graded_cells import Key
from grader.assignment.pytest_file import beside_checks
from grader.assignment.snapshot import Assignment
from grader.checks import visible_references
from grader.diagnosis.known_answers import KnownAnswer
from grader.diagnosis.mistakes import try_right_answer
from grader.grading.bench import Bench
from grader.grading.notebook_run import Options, run_work
from grader.grading.pipeline import Pipeline
from grader.grading.reference import Reference, read_reference
from grader.grading.score import Scored
from grader.notebook.document import Cell
from grader.notebook.file_cells import part_of
from grader.notebook.names import DEFINITIONS, parse
from grader.repair.repaired_submission import RepairedSubmission

# The reference is made under another seed, so a check that depends on the seed shows up.
TRIAL = Options(seed=visible_references.SEED + 1, follow_through=False)


def vet(pipeline: Pipeline, known: Sequence[KnownAnswer]) -> tuple[list[str], bytes | None]:
    """The faults, and the file of visible references if the assignment has checks."""
    assignment = pipeline.bench.assignment
    trials = [assignment.answered({}, solved) for solved in (True, False)]
    with ThreadPoolExecutor(1) as beside:
        as_released = beside.submit(_as_released, pipeline.bench)
        solution, blank = pipeline.map(lambda work: pipeline.score(work, TRIAL), trials)
    shown, reference = as_released.result(), pipeline.solution.reference
    faults = [f"on the solution, in {key[1]}, {why}" for key, why in reference.faults.items()]
    faults += [
        f"without its hidden part, in {key[1]}, {why}"
        for key, why in shown.faults.items()
        if key not in reference.faults
    ]
    faults += _failed("the solution", solution)
    if not faults:  # Otherwise these would only repeat the solution's faults.
        faults += [*_docked(pipeline, known), *_unrepeatable(pipeline)]
    faults += [*_unearned(blank, reference), *_loose(assignment, reference), *_twins(shown)]
    references = {
        check.identity: check.observations
        for checks in shown.checks.values()
        for check in checks
        if not check.failure
    }
    return faults, visible_references.dumps(
        references, assignment.pools
    ) if reference.checks else None


def _as_released(bench: Bench) -> Reference:
    """What the solution gives in the tests that students get."""
    whole = bench.assignment
    if not whole.has_checks:
        return Reference()
    tests = {
        name: {key: cell.source for key, cell in notebook.by_grade_id().items()}
        for name, notebook in whole.release.items()
    }
    public = replace(bench, assignment=replace(whole, tests=tests))
    options = Options(seed=visible_references.SEED, pools=whole.pools.public(), is_reference=True)
    return read_reference(run_work(whole.answered({}), public, options))


def _failed(who: str, scored: Scored) -> Iterator[str]:
    for score in scored.scores:
        for verdict in score.verdicts:
            if not verdict.passed:
                why = " ".join((verdict.detail or str(verdict.reason)).split())
                yield f"{who} fails {verdict.name!r} in {score.grade_id}: {why}"


def _docked(pipeline: Pipeline, known: Sequence[KnownAnswer]) -> Iterator[str]:
    """A solution that runs can still be wrong. Only another right answer can show that."""
    right = [answer for answer in known if answer.kind == "right"]
    tried = pipeline.map(lambda answer: try_right_answer(pipeline, answer), right)
    for answer, scored in zip(right, tried, strict=True):
        lost = replace(scored, scores=tuple(scored.losses))
        yield from _failed(f"the right answer at {answer.place}", lost)


def _unrepeatable(pipeline: Pipeline) -> Iterator[str]:
    """Find checks whose values depend on state that a student may disturb by trying things out.

    A check may change what an answer made, and an answer need not bear being run twice. So a cell
    is at fault only if it differs both when it is repeated alone and together with its answers.
    """
    # Nothing that a student tries out reaches the state of a pytest file.
    suspects = pipeline.solution.reference.checks.keys() - _pytest_tests(pipeline.bench.assignment)
    # The last round clears a cell that only failed because an earlier one was repeated.
    for with_answers in (False, True, False):
        if suspects:
            work = _repeating(pipeline.bench.assignment, suspects, with_answers)
            suspects &= {score.key for score in pipeline.score(work, TRIAL).losses}
    for _, grade_id in sorted(suspects):
        yield (
            f"{grade_id} gives other values when it runs a second time, so right work could fail "
            "it: seed, inside each check, any random generator that the check uses"
        )


def _pytest_tests(assignment: Assignment) -> set[Key]:
    cells = ((name, cell) for name, each in assignment.release.items() for cell in each.cells)
    return {(name, cell.grade_id) for name, cell in cells if cell.is_test and part_of(cell)}


def _repeating(
    assignment: Assignment, tests: Collection[Key], with_answers: bool
) -> RepairedSubmission:
    """The solution, with these tests twice in a row. The second run of a cell is the one scored."""
    answer_ids = {
        cell.key: cell.answer_ids for cell in assignment.graded_cells if cell.key in tests
    }
    notebooks = {}
    for name, notebook in assignment.solution.items():
        cells, by_id = list[Cell](), notebook.by_grade_id()
        for cell in notebook.cells:
            cells.append(cell)
            if (key := (name, cell.grade_id)) in answer_ids:
                cells += [*(by_id[each] for each in answer_ids[key] if with_answers), cell]
        notebooks[name] = replace(notebook, cells=tuple(cells))
    return RepairedSubmission(notebooks)


def _twins(shown: Reference) -> Iterator[str]:
    """A visible check finds its reference by its name and text, as it cannot know its cell."""
    first: dict[str, tuple[str, object]] = {}
    for (_, grade_id), checks in shown.checks.items():
        for check in checks:
            other, values = first.setdefault(check.identity, (grade_id, check.observations))
            if other != grade_id and values != check.observations:
                yield (
                    f"the check {check.name!r} is the same in {other} and {grade_id}, but expects "
                    "other values: rename one of them"
                )


def _unearned(blank: Scored, reference: Reference) -> Iterator[str]:
    for score in blank.scores:
        passed = {verdict.name for verdict in score.verdicts if verdict.passed}
        if score.earned:
            how = ", ".join(map(repr, sorted(passed))) or "its partial credit"
            yield f"the blank notebook earns {score.earned:g} in {score.grade_id}, by {how}"
        for check in reference.checks.get((score.notebook, score.grade_id), ()):
            if check.name in passed and not check.observations:
                yield f"the check {check.name!r} in {score.grade_id} is empty"


def _loose(assignment: Assignment, reference: Reference) -> Iterator[str]:
    in_files = _pytest_tests(assignment)
    for notebook, grade_id in reference.checks:
        text = assignment.tests[notebook][grade_id]
        body = getattr(parse(text), "body", [])
        if (notebook, grade_id) in in_files:
            body = beside_checks(text)
        outside = [node for node in body if not isinstance(node, DEFINITIONS)]
        if any(map(_asserts, outside)):
            yield f"{grade_id} has an assert outside its checks, where it carries no points"


def _asserts(node: ast.AST) -> bool:
    called = getattr(node, "func", None)
    name = getattr(called, "attr", None) or getattr(called, "id", "")
    inner = (child for child in ast.iter_child_nodes(node) if not isinstance(child, DEFINITIONS))
    return isinstance(node, ast.Assert) or name.startswith("assert") or any(map(_asserts, inner))
