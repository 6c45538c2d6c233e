"""Find the points that a run lost because this machine lacks a library that it imports."""

import ast
import re
from collections.abc import Collection, Iterator

from grader.assignment.graded_cells import Key
from grader.engine.transcript import Failure
from grader.errors import GraderError
from grader.grading.bench import Bench
from grader.grading.notebook_run import Run
from grader.grading.plan import Located
from grader.grading.score import Scored
from grader.notebook.names import code_facts, parse
from grader.record.result import Hold, HoldKind

NO_MODULE = re.compile(r"No module named '([\w.]+)'")
NO_NAME = re.compile(r"name '(\w+)' is not defined")
MOST_LIBRARIES = 20


def require_libraries(solution: Scored, bench: Bench) -> None:
    """Raise if the instructor's cells import a missing library, or the solution needs one."""
    assignment = bench.assignment
    text = "\n".join(cell.source for each in assignment.release.values() for cell in each.cells)
    missing = set(bench.engine.libraries()[1])
    if "sys.path" in text:  # Only the run can tell what the notebook's own search path finds.
        missing &= {_missing_module(failure) for _, failure in solution.run.failures()}
    missing |= _costs(solution).keys()
    # A module that the notebook names as a file is one for the student to write.
    if names := sorted(name for name in missing if f"{name}.py" not in text):
        raise GraderError(
            f"{assignment.name} imports {', '.join(names)}, which is not installed.\n"
            "Install it beside grader, and run the command again."
        )


def library_holds(scored: Scored, installed: Collection[str]) -> Iterator[Hold]:
    """A module that is missing from one of the `installed` libraries is the student's mistake."""
    for module, cells in _costs(scored).items():
        if module.partition(".")[0] not in installed:
            yield Hold(HoldKind.LIBRARY, module, {"accept": scored.earned}, cells)


def _costs(scored: Scored) -> dict[str, tuple[Key, ...]]:
    """The test cells that lost points to each missing module."""
    run, lost = scored.run, [score.key for score in scored.losses]
    failed = {_missing_module(failure) for _, failure in run.failures()} - {""}
    if not failed or not lost:
        return {}
    # The run's own words could spell out a hidden input, so the name must be in the source.
    imports = code_facts(_source(run, each) for each in run.plan.cells.values()).imports
    modules = [name for name in sorted(failed) if any(_is_within(each, name) for each in imports)]
    affected = {module: _affected_tests(run, module) for module in modules[:MOST_LIBRARIES]}
    costs = {name: tuple(key for key in lost if key in tests) for name, tests in affected.items()}
    return {module: cells for module, cells in costs.items() if cells}


def _source(run: Run, located: Located) -> str:
    return run.plan.assignment.text(located.notebook, located.cell)


def _missing_module(failure: Failure) -> str:
    found = failure.kind == "ModuleNotFoundError" and NO_MODULE.search(failure.text)
    return found[1] if found else ""


def _affected_tests(run: Run, module: str) -> set[Key]:
    """Follow the failed import down the notebook, through the names that it left undefined."""
    undefined: set[str] = set()
    stale: set[str] = set()  # Variables that kept an older value, or were made from such a one.
    affected, has_star = set[Key](), False
    failures = list(run.failures())

    def is_due_to_it(failure: Failure) -> bool:
        name = failure.kind == "NameError" and NO_NAME.search(failure.text)
        return _missing_module(failure) == module or bool(
            name and (has_star or name[1] in undefined)
        )

    for located in run.plan.cells.values():
        own = [failure for each, failure in failures if each is located]
        source = _source(run, located)
        if located.cell.is_test:
            if any(map(is_due_to_it, own)) or stale & code_facts([source]).mentioned:
                affected.add(located.key)
            continue
        tree, is_cut_short = parse(source), False
        for statement in tree.body if tree else ():
            facts = code_facts([ast.unparse(statement)])
            bound = facts.names | {name for name, _ in facts.imported}
            imports = [name for name in facts.imports if _is_within(name, module)]
            has_star |= any(name.endswith("*") for name in imports)
            lines = range(statement.lineno, (statement.end_lineno or 0) + 1)
            has_failed = any(is_due_to_it(failure) and failure.line in lines for failure in own)
            is_cut_short |= any(
                f.kind == "NameError" and is_due_to_it(f) and f.line <= lines[-1] for f in own
            )
            undefined |= bound if imports or is_cut_short else set()
            if has_failed or (not facts.defined and facts.mentioned & (undefined | stale)):
                stale |= facts.assigned
            else:
                stale -= bound
    return affected


def _is_within(name: str, module: str) -> bool:
    return f"{name}.".startswith(f"{module}.")
