"""Name a student's mistake: it is a known wrong answer if it gives the tests the same values."""

import hashlib
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import msgspec

from grader.assignment import file_format
from grader.assignment.snapshot import Assignment
from grader.checks.verdict import VerdictKind
from grader.course.config import Course
from grader.course.environment import libraries_digest
from grader.diagnosis.exercises import solved_but
from grader.diagnosis.known_answers import KnownAnswer, read_answers
from grader.files import write_whole
from grader.grading.notebook_run import Options
from grader.grading.pipeline import Pipeline, open_pipeline
from grader.grading.score import Scored
from grader.notebook.names import code_facts
from grader.record.result import CellScore

SIGNATURE_FORMAT = 2


@dataclass(frozen=True)
class Mistakes:
    sentences: dict[str, list[str]]
    """What is said of each known wrong answer that has a signature."""
    inputs: str = ""

    @classmethod
    def of(
        cls, tried: Iterable[tuple[KnownAnswer, list[CellScore]]], inputs: str = ""
    ) -> "Mistakes":
        sentences: dict[str, list[str]] = {}
        for answer, scores in tried:
            for score in filter(is_telling, scores):
                sentences.setdefault(_signature(score), []).append(answer.sentence)
        return cls(sentences, inputs)

    def diagnose(self, scores: Sequence[CellScore]) -> dict[tuple[str, str], str]:
        """A sentence for each of one student's test cells whose mistake is beyond doubt."""
        named = {}
        for position, score in enumerate(scores):
            said = set(self.sentences.get(_signature(score), ()))
            if len(said) == 1 and not score.blank and not _may_inherit(score, scores[:position]):
                named[score.notebook, score.grade_id] = said.pop()
        return named


def known_mistakes(course: Course, assignment: Assignment) -> Mistakes:
    """The released assignment's mistakes. Their answers are run once, and again after a change."""
    wrong = [answer for answer in read_answers(course, assignment) if answer.kind == "wrong"]
    if not wrong or not assignment.solution:
        return Mistakes({})
    written = [(answer.exercise.label, answer.sentence, answer.code) for answer in wrong]
    state = [SIGNATURE_FORMAT, assignment.digest, written, libraries_digest()]
    inputs = hashlib.sha256(msgspec.json.encode(state)).hexdigest()
    cache = course.private(assignment.name) / "mistakes"
    if (saved := file_format.load(cache, Mistakes)) and saved.inputs == inputs:
        return saved
    with open_pipeline(course, assignment, sandbox="if available") as pipeline:
        scores = pipeline.map(lambda one: try_wrong_answer(pipeline, one), wrong)
        mistakes = Mistakes.of(zip(wrong, scores, strict=True), inputs)
    write_whole(cache, file_format.dumps(mistakes))
    return mistakes


def stored_mistakes(course: Course, name: str) -> Mistakes:
    """As they were last worked out, for a caller that must not wait for a run."""
    return file_format.load(course.private(name) / "mistakes", Mistakes) or Mistakes({})


def try_right_answer(pipeline: Pipeline, answer: KnownAnswer) -> Scored:
    """The scores of all tests, in an otherwise solved notebook."""
    assignment, exercise = pipeline.bench.assignment, answer.exercise
    work = solved_but(assignment, exercise.notebook, {exercise.grade_id: answer.code})
    # Naming every test spares the run the cells after the last of them.
    tests = [cell.grade_id for cell in assignment.graded_cells if not cell.manual]
    return pipeline.score(work, Options(only=tests, follow_through=False))


def try_wrong_answer(pipeline: Pipeline, answer: KnownAnswer) -> list[CellScore]:
    """The scores of its own tests, in an otherwise solved notebook."""
    notebook, tests = answer.exercise.notebook, answer.exercise.tests
    work = solved_but(pipeline.bench.assignment, notebook, {answer.exercise.grade_id: answer.code})
    scores = pipeline.score(work, Options(only=tests, follow_through=False)).scores
    return [score for score in scores if score.notebook == notebook]


def _signature(score: CellScore) -> str:
    return " ".join([score.notebook, score.grade_id, *score.fingerprint])


def is_telling(score: CellScore) -> bool:
    """An error says little unless other checks pass, as unrelated mistakes raise it too."""
    failed = [verdict for verdict in score.verdicts if not verdict.passed]
    if any(verdict.kind is not VerdictKind.ERROR for verdict in failed):
        return True
    return bool(failed) and any(verdict.passed and verdict.weight for verdict in score.verdicts)


def _may_inherit(score: CellScore, earlier: Sequence[CellScore]) -> bool:
    """Whether the answer uses a failed earlier one that follow-through did not stand in for."""
    replaced = {name for verdict in score.verdicts for name in verdict.retried}
    used = code_facts([score.answer]).needed - replaced
    for other in reversed(earlier):
        if other.notebook != score.notebook or other.answer_ids == score.answer_ids:
            continue
        facts = code_facts([other.answer])
        if used & facts.written:
            if any(not verdict.passed for verdict in other.verdicts):
                return True
            used |= facts.needed - replaced
    return False
