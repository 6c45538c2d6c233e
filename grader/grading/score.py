"""From a run and the reference to the score of each graded cell."""

from collections.abc import Mapping
from dataclasses import dataclass

from grader.assignment.answers import Answer, answers_given
from grader.assignment.graded_cells import GradedCell, Key
from grader.checks.failure_messages import Reason, Why
from grader.checks.verdict import Verdict, share
from grader.grading.bench import Bench
from grader.grading.follow_through import follow_through
from grader.grading.notebook_run import Run
from grader.grading.reference import Reference
from grader.record.result import CellScore

TOLERANCE = 1e-9


@dataclass(frozen=True)
class Scored:
    run: Run
    scores: tuple[CellScore, ...]

    @property
    def earned(self) -> float:
        return sum(score.earned or 0 for score in self.scores)

    @property
    def losses(self) -> list[CellScore]:
        """The test cells that did not earn all of their points."""
        tests = (score for score in self.scores if not score.manual)
        return [score for score in tests if (score.earned or 0) < score.points - TOLERANCE]


def score_run(
    run: Run,
    reference: Reference,
    bench: Bench,
    follows: bool = False,
    known: Mapping[Key, CellScore] = {},
) -> Scored:
    """Judge the checks, give follow-through credit if `follows`, and turn verdicts into points.

    `known` has the scores of cells that the run left out, which follow-through may ask about.
    """
    answers = answers_given(run.plan.work, run.plan.assignment)
    scorable = (answers.keys() & reference.checks.keys()) - reference.faults.keys()
    expected = {c: reference.checks[c.key] for c in run.graded_cells if c.key in scorable}
    verdicts = run.judge.checks(expected, bench.comparer)
    if follows:
        blank = {key for key, answer in answers.items() if answer.is_blank}
        verdicts |= {key: list(score.verdicts) for key, score in known.items()}
        verdicts = follow_through(verdicts, {*blank, *known}, run, reference, bench)
    scores = (
        _score(cell, answers.get(cell.key), verdicts.get(cell.key), run, reference)
        for cell in run.graded_cells
    )
    return Scored(run, tuple(scores))


def _score(
    cell: GradedCell,
    answer: Answer | None,
    verdicts: list[Verdict] | None,
    run: Run,
    reference: Reference,
) -> CellScore:
    earned: float | None
    if answer is None:
        is_unreadable = cell.notebook in run.plan.work.unreadable
        why = Why.UNREADABLE_NOTEBOOK if is_unreadable else Why.NOT_HANDED_IN
        absent = Verdict("Tests").failed(Reason(why))
        earned, verdicts = 0, [] if cell.manual else [absent]
    elif cell.manual:
        earned = 0 if answer.is_untouched else None
    elif cell.key in reference.faults:
        earned = None
    elif verdicts is None:
        earned, verdict = run.judge.assert_test(cell, reference.reported_failures(cell.key))
        verdicts = [verdict]
    else:
        earned = share(cell.points, verdicts)
    return CellScore(
        notebook=cell.notebook,
        grade_id=cell.grade_id,
        title=cell.title,
        points=cell.points,
        earned=earned,
        manual=cell.manual,
        answer_ids=cell.answer_ids,
        answer=answer.text if answer else "",
        blank=answer.is_blank if answer else True,
        verdicts=tuple(verdicts or ()),
        pictures=answer.pictures if answer else "",
    )
