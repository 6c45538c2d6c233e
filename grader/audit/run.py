"""Test an assignment's tests, by grading work whose worth is known."""

import time
from collections.abc import Callable, Collection, Iterable, Sequence
from itertools import groupby, product, takewhile

from grader.assignment.snapshot import Assignment
from grader.audit import equivalents
from grader.audit.blind_spots import find_blind_spots
from grader.audit.degenerate import KINDS, degenerate
from grader.audit.findings import Audit, Finding, Tally, Trial
from grader.audit.mutants import Mutant, mutants
from grader.audit.titles import question_titles
from grader.audit.uses import undeclared
from grader.course.config import Course
from grader.diagnosis.exercises import Exercise, exercises, solved_but
from grader.diagnosis.known_answers import KnownAnswer, answers_file, read_answers
from grader.diagnosis.mistakes import Mistakes, try_right_answer, try_wrong_answer
from grader.grading.doubts.flags import flags
from grader.grading.notebook_run import Options
from grader.grading.pipeline import Pipeline, open_pipeline
from grader.grading.score import Scored
from grader.notebook.names import code_facts
from grader.record.result import CellScore
from grader.release.build import from_source
from grader.repair.repaired_submission import RepairedSubmission

SEEDS = (0, 1, 2)
Progress = Callable[[str], None]


def audit(
    course: Course, name: str, jobs: int | None = None, progress: Progress = lambda _: None
) -> Audit:
    """Audit the assignment as it is now in source/."""
    assignment = from_source(course, name)
    known = read_answers(course, assignment)
    with open_pipeline(course, assignment, jobs, sandbox="if available") as pipeline:
        auditor = Auditor(assignment, pipeline, progress)
        if not auditor.try_solution_and_blank():
            auditor.audit.notes.append("Nothing else is tried until the solution earns everything.")
            return auditor.audit
        right = [answer for answer in known if answer.kind == "right"]
        auditor.try_right(right)
        auditor.note_undeclared_uses(right)
        auditor.try_wrong([answer for answer in known if answer.kind == "wrong"])
        auditor.time_solution()
        auditor.try_degenerate()
        auditor.try_mutants([answer for answer in known if answer.kind == "equivalent"])
        progress("Varying the tests' inputs")
        find_blind_spots(course, pipeline, known, auditor.audit)
    if not known:
        auditor.audit.notes.append(f"No known answers: {answers_file(course, name).name} has none.")
    return auditor.audit


class Auditor:
    def __init__(self, assignment: Assignment, pipeline: Pipeline, progress: Progress) -> None:
        self.assignment, self.pipeline, self.progress = assignment, pipeline, progress
        self.exercises = exercises(assignment)
        # Naming every test spares each trial the cells after the last of them.
        self.tests = tuple(one.grade_id for one in assignment.graded_cells if not one.manual)
        self.audit = Audit(assignment.name)
        self.patience: dict[Exercise, float] = {}
        """Seconds after which a changed answer is taken to loop for ever."""
        self.titles = question_titles(assignment)
        self.audit.questions = {self._title(one): Tally() for one in self.exercises}

    def try_solution_and_blank(self) -> bool:
        """Whether the solution earns everything, without which no other trial says anything."""

        def grade(trial: tuple[Trial, int]) -> Scored:
            work = self.assignment.answered({}, solved=trial[0] is Trial.SOLUTION)
            return self.pipeline.score(work, Options(only=self.tests, seed=trial[1]))

        self.progress("Trying the solution and the blank notebook")
        trials = list(product((Trial.SOLUTION, Trial.BLANK), SEEDS))
        faults: dict[tuple[Trial, str], list[list[str]]] = {}
        for (trial, _), result in zip(trials, self.pipeline.map(grade, trials), strict=True):
            for question, scores in self._by_question(result.scores).items():
                details = _losses(scores) if trial is Trial.SOLUTION else _gains(scores)
                self.audit.questions.setdefault(question, Tally()).count(trial, not details)
                if details:
                    faults.setdefault((trial, question), []).append(
                        [*details, *flags(result.run, self.pipeline.solution)]
                    )
        for (trial, question), runs in faults.items():
            problem = "The solution loses" if trial is Trial.SOLUTION else "A blank notebook earns"
            when = f" under {len(runs)} of {len(SEEDS)} seeds" if len(runs) < len(SEEDS) else ""
            finding = Finding(question, f"{problem} points{when}.", tuple(runs[0]))
            self.audit.findings.append(finding)
        if not self.audit.questions:
            self.audit.notes.append("It has no test cells, so there is nothing to audit.")
        return all(trial is Trial.BLANK for trial, _ in faults)

    def time_solution(self) -> None:
        def patience(exercise: Exercise) -> float:
            start = time.monotonic()
            self.pipeline.score(self.assignment.answered({}), Options(only=exercise.tests))
            return 1 + 4 * (time.monotonic() - start)

        seconds = self.pipeline.map(patience, self.exercises)
        self.patience = dict(zip(self.exercises, seconds, strict=True))

    def try_right(self, answers: Sequence[KnownAnswer]) -> None:
        def grade(answer: KnownAnswer) -> Scored:
            return try_right_answer(self.pipeline, answer)

        self.progress(f"Trying {len(answers)} right answers")
        for answer, result in zip(answers, self.pipeline.map(grade, answers), strict=True):
            losses = _losses(result.scores)
            problem = f"The right answer at {answer.place} loses points."
            self._record(answer.exercise, Trial.RIGHT, not losses, problem, losses)

    def note_undeclared_uses(self, right: Sequence[KnownAnswer]) -> None:
        if self.pipeline.bench.follows_through:
            reference = self.pipeline.solution.reference
            self.audit.notes += [
                f"A right answer to {exercise.label} builds on {', '.join(sorted(names))}, which "
                "its checks do not name in uses=. One slip there would cost points twice."
                for exercise, names in undeclared(self.exercises, right, reference)
            ]

    def try_wrong(self, answers: Sequence[KnownAnswer]) -> None:
        def grade(answer: KnownAnswer) -> list[CellScore]:
            return try_wrong_answer(self.pipeline, answer)

        self.progress(f"Trying {len(answers)} wrong answers")
        tried = list(zip(answers, self.pipeline.map(grade, answers), strict=True))
        mistakes = Mistakes.of(tried)
        for answer, scores in tried:
            loses = bool(_losses(scores))
            problem = f"The wrong answer at {answer.place} earns full marks."
            self._record(
                answer.exercise, Trial.WRONG, loses, problem, [answer.sentence], answer.code
            )
            if loses and not mistakes.diagnose(scores):
                self.audit.notes.append(
                    f"The mistake at {answer.place} cannot be named to students: it gives the "
                    "tests no values that set it apart from other mistakes."
                )

    def try_degenerate(self) -> None:
        def grade(trial: tuple[list[Exercise], str]) -> list[CellScore]:
            together, kind = trial
            notebook = together[0].notebook
            answers, tests = degenerate(together, self.assignment.tests[notebook], kind)
            if not tests:
                return []
            work = solved_but(self.assignment, notebook, answers)
            timeout = self.patience[together[0]]
            options = Options(only=tests, timeout=timeout, follow_through=False)
            return [
                one for one in self.pipeline.score(work, options).scores if one.notebook == notebook
            ]

        self.progress("Trying degenerate answers")
        groups = groupby(self.exercises, lambda one: (one.notebook, one.tests))
        trials = list(product([list(together) for _, together in groups], KINDS))
        for (together, kind), scores in zip(trials, self.pipeline.map(grade, trials), strict=True):
            if scores:
                gains = _gains(scores)
                problem = f"An answer that is {kind} earns points."
                self._record(together[-1], Trial.DEGENERATE, not gains, problem, gains)

    def try_mutants(self, excuses: Sequence[KnownAnswer]) -> None:
        def survives(trial: tuple[Exercise, Mutant]) -> bool:
            exercise, mutant = trial
            work = self._work(exercise, mutant.code)
            is_excused = any(equivalents.covers(excuse, exercise, mutant) for excuse in excuses)
            # A busy machine must not time an excused mutant out, and so make its excuse stale.
            first = [] if is_excused else [(exercise.tests, self.patience[exercise])]
            for only, timeout in [*first, (self.tests, None)]:
                options = Options(only=only, timeout=timeout, fail_fast=True, follow_through=False)
                scored = self.pipeline.score(work, options)
                failed = [s for s in scored.scores if not all(v.passed for v in s.verdicts)]
                is_practice = not any(points[exercise.notebook, test] for test in exercise.tests)
                if scored.losses or (failed and is_practice):
                    return False
                unscored.update([trial] if failed else [])
            return True

        points, unscored = self.assignment.points, set[tuple[Exercise, Mutant]]()
        trials = [
            (one, mutant)
            for one in self.exercises
            for mutant in mutants(one.solution, one.given, self._variables(one))
        ]
        self.progress(f"Trying {len(trials)} mutants")
        survivors = []
        for trial, survived in zip(trials, self.pipeline.map(survives, trials), strict=True):
            self.audit.questions[self._title(trial[0])].count(Trial.MUTANT, not survived)
            survivors += [trial] if survived else []
        self._explain(survivors, unscored, excuses)

    def _explain(
        self,
        survivors: Sequence[tuple[Exercise, Mutant]],
        unscored: Collection[tuple[Exercise, Mutant]],
        excuses: Sequence[KnownAnswer],
    ) -> None:
        """The `unscored` survivors fail a test or a check that carries no points."""
        for exercise, mutant in survivors:
            question = self._title(exercise)
            if any(equivalents.covers(excuse, exercise, mutant) for excuse in excuses):
                self.audit.questions[question].equivalent += 1
            else:
                who = "Only a test without points" if (exercise, mutant) in unscored else "No test"
                problem = f"{who} notices this change to line {mutant.line} of {exercise.label}."
                block = equivalents.as_excuse(exercise, mutant)
                work = exercise, mutant.code
                self.audit.findings.append(Finding(question, problem, (), mutant, block, work))
        for excuse in excuses:
            if lines := equivalents.unused_lines(excuse, survivors):
                problem = f"The excuse at {excuse.place} is stale: no survivor has this line."
                finding = Finding(self._title(excuse.exercise), problem, tuple(lines))
                self.audit.findings.append(finding)

    def _variables(self, exercise: Exercise) -> set[str]:
        cells = self.assignment.solution[exercise.notebook].cells
        above = takewhile(lambda cell: cell.grade_id != exercise.grade_id, cells)
        codes = [cell.source for cell in above if cell.cell_type == "code" and not cell.is_test]
        return set(code_facts(codes).written)

    def _work(self, exercise: Exercise, code: str) -> RepairedSubmission:
        return solved_but(self.assignment, exercise.notebook, {exercise.grade_id: code})

    def _by_question(self, scores: Iterable[CellScore]) -> dict[str, list[CellScore]]:
        questions: dict[str, list[CellScore]] = {}
        for score in scores:
            questions.setdefault(self.titles[score.notebook, score.grade_id], []).append(score)
        return questions

    def _title(self, exercise: Exercise) -> str:
        return self.titles[exercise.notebook, exercise.grade_id]

    def _record(
        self,
        exercise: Exercise,
        trial: Trial,
        good: bool,
        problem: str,
        details: Sequence[str],
        code: str = "",
    ) -> None:
        question = self._title(exercise)
        self.audit.questions[question].count(trial, good)
        if not good:
            work = (exercise, code) if code else None
            self.audit.findings.append(Finding(question, problem, tuple(details), work=work))


def _losses(scores: Iterable[CellScore]) -> list[str]:
    losses = []
    for score in scores:
        if (score.earned or 0) < score.points - 1e-9:
            failed = [verdict for verdict in score.verdicts if not verdict.passed]
            lines = [f"{score.grade_id}: {v.name}: {v.reason} {v.detail}".strip() for v in failed]
            losses += lines or [f"{score.grade_id}: {score.earned or 0:g} of {score.points:g}"]
    return losses


def _gains(scores: Iterable[CellScore]) -> list[str]:
    gains = []
    for score in scores:
        if score.earned:
            passed = [verdict for verdict in score.verdicts if verdict.passed and verdict.weight]
            lines = [f"{score.grade_id}: passes {verdict.name!r}" for verdict in passed]
            gains += lines or [f"{score.grade_id}: {score.earned:g} of {score.points:g}"]
    return gains
