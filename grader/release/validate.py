"""Try an assignment on its solution and on the blank notebook before it is released."""

import ast
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

from grader.assignment.snapshot import Assignment
from grader.checks import visible_references
from grader.engine.job import Job
from grader.grading.pipeline import Examiner
from grader.grading.plan import Plan
from grader.grading.reference import Reference, read_reference
from grader.notebook.names import DEFINITIONS, parse
from grader.record.result import Result


def vet(examiner: Examiner) -> tuple[list[str], bytes | None]:
    """The faults, and the file of visible references if the assignment has checks."""
    assignment = examiner.assignment

    def grade(solved: bool) -> Result:
        # The reference is made under another seed, so the solution is tested against itself.
        work = assignment.answered({}, solved)
        return examiner.grade(work, seed=visible_references.SEED + 1, follow_through=False).result

    with ThreadPoolExecutor(1) as beside:
        as_released = beside.submit(_as_released, examiner)
        solution, blank = examiner.map(grade, [True, False])
    shown = as_released.result()
    reference = examiner.reference
    faults = [f"on the solution, in {key[1]}, {why}" for key, why in reference.faults.items()]
    faults += [
        f"without its hidden part, in {key[1]}, {why}"
        for key, why in shown.faults.items()
        if key not in reference.faults
    ]
    faults += [*_lost(solution), *_unearned(blank, reference), *_loose(assignment, reference)]
    references = {
        check.identity: check.observations
        for checks in shown.checks.values()
        for check in checks
        if not check.failure
    }
    return faults, visible_references.dumps(references) if reference.checks else None


def _as_released(examiner: Examiner) -> Reference:
    """What the solution gives in the tests that students get."""
    whole = examiner.assignment
    if not whole.has_checks:
        return Reference()
    tests = {
        name: {key: cell.source for key, cell in notebook.by_grade_id().items()}
        for name, notebook in whole.release.items()
    }
    public = replace(whole, tests=tests)
    plan = Plan(public, public.answered({}))
    job = Job(
        plan.notebooks(),
        {},
        examiner.limits,
        visible_references.SEED,
        is_reference=True,
        draws=False,
    )
    return read_reference(public, plan, examiner.run(job))


def _lost(solution: Result) -> Iterator[str]:
    for score in solution.scores:
        for verdict in score.verdicts:
            if not verdict.passed:
                why = " ".join((verdict.detail or str(verdict.reason)).split())
                yield f"the solution fails {verdict.name!r} in {score.grade_id}: {why}"


def _unearned(blank: Result, reference: Reference) -> Iterator[str]:
    for score in blank.scores:
        passed = {verdict.name for verdict in score.verdicts if verdict.passed}
        if score.earned:
            how = ", ".join(map(repr, sorted(passed))) or "its partial credit"
            yield f"the blank notebook earns {score.earned:g} in {score.grade_id}, by {how}"
        for check in reference.checks.get((score.notebook, score.grade_id), ()):
            if check.name in passed and not check.observations:
                yield f"the check {check.name!r} in {score.grade_id} is empty"


def _loose(assignment: Assignment, reference: Reference) -> Iterator[str]:
    for notebook, grade_id in reference.checks:
        tree = parse(assignment.tests[notebook][grade_id])
        outside = [node for node in tree.body if not isinstance(node, DEFINITIONS)] if tree else []
        if any(map(_asserts, outside)):
            yield f"{grade_id} has an assert outside its checks, where it carries no points"


def _asserts(node: ast.AST) -> bool:
    called = getattr(node, "func", None)
    name = getattr(called, "attr", None) or getattr(called, "id", "")
    inner = (child for child in ast.iter_child_nodes(node) if not isinstance(child, DEFINITIONS))
    return isinstance(node, ast.Assert) or name.startswith("assert") or any(map(_asserts, inner))
