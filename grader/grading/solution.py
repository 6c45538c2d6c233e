"""The one run of the solution: it gives the reference, and shows whether grading still works."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property

from grader.assignment.graded_cells import Key
from grader.engine.transcript import Finished
from grader.errors import GraderError
from grader.grading.bench import Bench
from grader.grading.notebook_run import Options, Run, run_work
from grader.grading.reference import Reference, read_reference, to_capture
from grader.grading.score import TOLERANCE, Scored, score_run

DENIAL = "PermissionError"
MOST_NAMED = 5


@dataclass(frozen=True)
class Solution:
    scored: Scored
    """For a course without a solution this is the blank notebook, and none of it is scored."""
    reference: Reference

    @cached_property
    def scores(self) -> dict[Key, float]:
        """The points of each test cell, and for other code cells 1 if they ran without error."""
        run = self.scored.run
        if not run.plan.assignment.solution:
            return {}
        ran = {(each.notebook, each.label): 1.0 for each in run.plan.cells.values()}
        ran |= {(each.notebook, each.label): 0 for each, _ in run.failures()}
        return ran | {each.key: each.earned or 0 for each in self.scored.scores if not each.manual}

    @cached_property
    def paces(self) -> dict[str, float]:
        """The seconds that each cell took, by its text. Empty for a course without a solution."""
        run, paces = self.scored.run, dict[str, float]()
        cells = (cell for notebook in run.job.notebooks for cell in notebook)
        for number, cell in enumerate(cells if run.plan.assignment.solution else (), 1):
            ends = (each for each in run.transcript.cells[number] if isinstance(each, Finished))
            paces[cell.source] = sum(each.seconds for each in ends)
        return paces

    def require_as_good_as(self, before: Mapping[Key, float] | None) -> None:
        """Raise if the solution does worse than `before`, its `scores` when it was last sound."""
        name, now = self.scored.run.plan.assignment.name, self.scores
        most = {each.key: each.points for each in self.scored.scores if not each.manual}
        if before is None:  # Checks without a reference would wipe out the scores they once gave.
            before = {key: most[key] for key in self.reference.faults if key in most}
        worse = [
            f"- {key[1]} in {key[0]}.ipynb: {self._why(key)}\n"
            for key, score in now.items()
            if score < min(before.get(key, 0), most.get(key, 1)) - TOLERANCE
        ]
        if worse:
            more = f"- and {len(worse) - MOST_NAMED} more cells\n" * (len(worse) > MOST_NAMED)
            raise GraderError(
                f"the solution of {name} no longer works, so no score was changed:\n"
                f"{''.join(worse[:MOST_NAMED])}{more}"
                "Restore the library or the data that changed, or mend the source and run "
                f"`grader release {name}`.\nTo accept the solution as it is, release with --force."
            )

    def _why(self, key: Key) -> str:
        failures = self.scored.run.failures()
        said = [f.text or f.cause for cell, f in failures if (cell.notebook, cell.label) == key]
        verdicts = [v for each in self.scored.scores if each.key == key for v in each.verdicts]
        said += [
            verdict.detail or str(verdict.reason) for verdict in verdicts if not verdict.passed
        ]
        return " ".join(next(iter(said), self.reference.faults.get(key, "")).split())[:300]

    def require_sandbox_to_allow(self, run: Run) -> None:
        """Raise if the sandbox denied a student something that it costs the solution points too."""
        if _denial(run) and self.scored.losses and (denial := _denial(self.scored.run)):
            raise GraderError(
                f"the solution of {run.plan.assignment.name} itself fails in the sandbox: "
                f"{denial}\n"
                "Put the data that it needs beside the notebook, or name its folder in "
                "c.Grader.readable.\nIf it must have the network, grade with --no-sandbox."
            )


def run_solution(bench: Bench) -> Solution:
    assignment = bench.assignment
    work = assignment.answered({}, solved=bool(assignment.solution))
    options = Options(
        runs_every_cell=True, is_reference=assignment.has_checks, capture=to_capture(assignment)
    )
    run = run_work(work, bench, options)
    reference = read_reference(run) if assignment.solution else Reference()
    scored = score_run(run, reference, bench) if assignment.solution else Scored(run, ())
    return Solution(scored, reference)


def _denial(run: Run) -> str:
    denied = (failure for _, failure in run.failures() if failure.kind == DENIAL)
    return next((failure.text.partition("\n")[0][:200] for failure in denied), "")
