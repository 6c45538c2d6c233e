"""Turn a transcript into verdicts. What is compared, and how, comes from the reference alone."""

import hashlib
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from math import isnan
from pathlib import Path

import msgspec

from grader.assignment.graded_cells import GradedCell, Key
from grader.checks.cases.counterexample import smallest_example
from grader.checks.failure_messages import Reason, Why
from grader.checks.observation import Observation
from grader.checks.structure.constructs import Source, folder_reader
from grader.checks.verdict import Example, Mismatch, Verdict, decide
from grader.engine.host.engine import Engine
from grader.engine.job import Job, Limits
from grader.engine.transcript import Checked, Compared, Failure, Finished, Raised, Transcript
from grader.grading.disclosure import explain, in_full
from grader.grading.plan import Plan
from grader.notebook.file_cells import part_of

Pair = tuple[bytes, Observation]
REMEMBERED = 20_000
LONGEST_DETAIL = 4000
RULE_HUNG = Mismatch(Reason(Why.RULE_HUNG), "The rule hung.", "hung")


class Comparer:
    """Compares each distinct value once. Most of a class gives the same few."""

    def __init__(self, engine: Engine, limits: Limits) -> None:
        self.engine, self.limits = engine, limits
        self.known: dict[tuple[bytes, Observation], Mismatch | None] = {}

    def __call__(self, pairs: Sequence[Pair]) -> dict[Pair, Mismatch | None]:
        from grader.checks.compare.dispatch import compare, runs_code  # It loads NumPy.

        if len(self.known) > REMEMBERED:
            self.known = {}
        known = self.known
        keys = {pair: (hashlib.sha256(pair[0]).digest(), pair[1]) for pair in pairs}
        new = [pair for pair, key in keys.items() if key not in known]
        confined = [pair for pair in new if runs_code(pair[1])]
        transcript = self.engine.compare(confined, self.limits)
        for number, pair in enumerate(confined):
            said = [e.mismatch for e in transcript.cells[number] if isinstance(e, Compared)]
            known[keys[pair]] = said[0] if said else RULE_HUNG
        known.update({keys[pair]: compare(*pair) for pair in new if keys[pair] not in known})
        return {pair: known[key] for pair, key in keys.items()}


class Judge:
    """Gives the verdicts on the checks and the assert tests of one transcript."""

    def __init__(
        self, plan: Plan, transcript: Transcript, job: Job, is_public: bool = False
    ) -> None:
        self.is_public = is_public
        self.plan, self.transcript, self.job, self.limits = plan, transcript, job, job.limits

    def checks(
        self,
        expected: Mapping[GradedCell, Sequence[Checked]],
        comparer: Comparer,
    ) -> dict[Key, list[Verdict]]:
        matched = [
            (cell, reference, self._students_run(cell, reference))
            for cell, references in expected.items()
            for reference in references
        ]
        sources = {cell.key: self._source(cell) for cell in expected}
        paired = [_pairs(got, reference, sources[cell.key]) for cell, reference, got in matched]
        mismatches = comparer([pair for pairs in paired for pair in pairs]) if any(paired) else {}
        verdicts: dict[Key, list[Verdict]] = {cell.key: [] for cell in expected}
        for (cell, reference, got), pairs in zip(matched, paired, strict=True):
            found = [mismatches[pair] for pair in pairs]
            verdicts[cell.key].append(self._verdict(cell, reference, got, found))
        return verdicts

    def _source(self, test: GradedCell) -> Source:
        """The code above a test, as it was handed in."""
        cells = [
            each.cell.source
            for number, each in self.plan.cells.items()
            if each.notebook == test.notebook and not each.cell.is_test
            if number < self.plan.numbers[test.key] and not part_of(each.cell)
        ]
        given = self.plan.assignment.files
        if self.job.folder:
            return Source(cells, folder_reader(Path(self.job.folder)))
        return Source(cells, lambda name: self.job.files.get(name, given.get(name)))

    def _students_run(self, cell: GradedCell, reference: Checked) -> Checked | None:
        """What the student's run reported for this check, if it got that far."""
        events = self.transcript.cells[self.plan.numbers[cell.key]]
        found = [e for e in events if isinstance(e, Checked) and e.name == reference.name]
        if len(found) > 1:
            return msgspec.structs.replace(found[0], failure=Failure("tampered"))
        return found[0] if found else None

    def _verdict(
        self,
        cell: GradedCell,
        reference: Checked,
        got: Checked | None,
        mismatches: Sequence[Mismatch | None],
    ) -> Verdict:
        hidden = cell.hides(reference.name)
        verdict = Verdict(
            reference.name, weight=reference.weight, hidden=hidden, hint=reference.hint
        )
        if got is None:
            return self._failed(verdict, cell, self._failure(cell) or Failure("tampered"))
        if got.failure:
            verdict = self._failed(verdict, cell, got.failure)
        if got.failure and reference.cases:  # Unrelated mistakes seldom stop at the same case.
            verdict = replace(verdict, fingerprint=f"{verdict.fingerprint} {len(got.cases)}")
        if self.is_public and not got.forbidden:
            stopped = self._stopped(cell, got.failure) if got.failure else None
            example = smallest_example(reference.cases, got.cases, mismatches, stopped)
            verdict = replace(verdict, example=example)
        return decide(
            verdict,
            # The run could put any text here.
            forbidden=got.forbidden if got.forbidden in ("", *reference.forbid) else "a library",
            mismatches=mismatches,
            observed=len(got.observations),
            expected=len(reference.observations),
        )

    def _stopped(self, cell: GradedCell, failure: Failure) -> Example | None:
        cause = next(self._answer_failures(cell), None) if failure.kind == "NameError" else None
        reason, message = in_full(cause or failure, self.plan, self.limits)
        if reason.kind is Why.STUB:
            return None
        return Example("", replace(reason, in_answer_cell=cause is not None), message)

    def assert_test(self, cell: GradedCell, solutions_reports: int) -> tuple[float, Verdict]:
        """The points and the verdict of a test cell without checks.

        It fails if it raises, or reports more failures than it does on the solution. A test that
        ends in a number has set its own score, whatever it printed.
        """
        name = "Hidden tests" if cell.has_hidden else "Tests"
        verdict = Verdict(name, hidden=cell.has_hidden)
        if failure := self._failure(cell):
            return 0, self._failed(verdict, cell, failure)
        events = self.transcript.cells[self.plan.numbers[cell.key]]
        finished = next(event for event in events if isinstance(event, Finished))
        number, reports = finished.number, finished.reports
        if number is None and len(reports) > solutions_reports:
            return 0, verdict.failed(Reason(Why.REPORTED), "\n".join(reports)[:LONGEST_DETAIL])
        if number is None or number >= cell.points:
            return cell.points, verdict
        earned = 0 if isnan(number) else max(number, 0)
        reason = Reason(Why.PARTIAL_CREDIT if earned else Why.NO_CREDIT)
        return earned, verdict.failed(reason, f"score: {number}", f"earned {earned:g}")

    def _failure(self, cell: GradedCell) -> Failure | None:
        """Why the cell failed, if it did. To pass, it must have reported its end exactly once."""
        events = self.transcript.cells[self.plan.numbers[cell.key]]
        if raised := next((event for event in events if isinstance(event, Raised)), None):
            return raised.failure
        finishes = sum(isinstance(event, Finished) for event in events)
        if finishes == 1:
            return None
        return Failure("tampered" if finishes else self.transcript.abandoned or "crash")

    def _failed(self, verdict: Verdict, cell: GradedCell, failure: Failure) -> Verdict:
        reason, detail = explain(failure, self.plan, self.limits)
        if failure.kind == "NameError" and (cause := next(self._answer_failures(cell), None)):
            reason, in_answer = explain(cause, self.plan, self.limits)
            reason = replace(reason, in_answer_cell=reason.kind is not Why.STUB)
            failure, detail = cause, f"{detail}\nThe answer cell: {in_answer}"
        is_named = failure.cause == "error" and reason.kind is not Why.OTHER_ERROR
        return verdict.failed(reason, detail, fingerprint=failure.kind if is_named else "")

    def _answer_failures(self, cell: GradedCell) -> Iterator[Failure]:
        for grade_id in cell.answer_ids:
            events = self.transcript.cells[self.plan.numbers[cell.notebook, grade_id]]
            for event in events:
                if isinstance(event, Raised):
                    # A cell that does not compile leaves no frame that names it.
                    yield msgspec.structs.replace(
                        event.failure, cell=event.failure.cell or event.cell
                    )


def _pairs(got: Checked | None, reference: Checked, source: Source) -> list[Pair]:
    values = [each.value for each in got.observations] if got else []
    pairs = zip(values, reference.observations, strict=False)
    return [(source.observe(value, expected), expected) for value, expected in pairs]
