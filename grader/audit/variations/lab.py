"""The cases of one assignment, with the solution's results, and any notebook's run on them."""

import re
import threading
from collections import Counter
from collections.abc import Collection, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace

import msgspec

from grader.assignment.snapshot import Assignment, with_sources
from grader.audit.variations.probe import Description
from grader.checks import rules
from grader.checks.observation import Observation
from grader.course.config import Course
from grader.diagnosis.exercises import Exercise, exercises, solved_but
from grader.diagnosis.known_answers import KnownAnswer
from grader.engine.host.parallel import in_parallel
from grader.engine.job import CodeCell, Job
from grader.engine.transcript import Captured, Checked
from grader.grading.bench import Bench, Sandboxing, open_bench
from grader.grading.plan import Plan, job_files, own_files
from grader.notebook.file_cells import answer_files, part_of
from grader.notebook.names import code_facts
from grader.notebook.python_file import module_name
from grader.notebook.syntax import words
from grader.repair.repaired_submission import RepairedSubmission

TAP = "from grader.audit.variations.tap import tap as _tap"
PROBE = "from grader.audit.variations.probe import probe as _probe"
CASES = "_varied_cases"
LEEWAY = re.compile(r"\.(satisfies|at_most|at_least|same_partition|same_rows)\(")
"""A test with one of these allows more than one result."""
LOOSE = rules.Close(1e-3, 1e-4)
LADDER = (None, LOOSE, rules.SameRows(LOOSE), rules.SamePartition(1.0))
"""Ever looser rules for a result, from the one that it was recorded with."""
SHAKES = (("rounded up", 1), ("rounded down", 2), ("untied", 0), ("reversed", 0))
"""Each with a random seed."""
LONGEST_RUN = 60
Runs = dict[str, dict[str, Checked]]
"""By the answer's label and the case's name."""


@dataclass(frozen=True)
class Difference:
    text: str
    fingerprint: str
    is_of_arguments: bool = False


class Lab:
    def __init__(self, assignment: Assignment, bench: Bench, known: Sequence[KnownAnswer]) -> None:
        self.assignment, self.bench = assignment, bench
        self.exercises = functions_to_vary(assignment)
        self.cases = self._make_cases()
        self.reference: Runs = {}
        self.described: dict[str, Description] = {}
        self.right = [answer for answer in known if answer.kind == "right"]
        self.vetted: set[str] = set()
        self.inexact: set[Exercise] = set()
        """Where a known right answer is not close to the solution on the tests' own calls."""
        self.vetting = threading.Lock()
        self._run_solution()

    def differences(
        self, work: RepairedSubmission, among: Collection[Exercise]
    ) -> dict[Exercise, dict[str, Difference]]:
        """The cases on which each answer is unlike the solution, if its run got that far."""
        wanted = [one for one in among if self.reference.get(one.label)]
        runs = self._run(work, wanted) if wanted else {}
        suspects = {one: self._compare(one, runs.get(one.label, {}), None) for one in wanted}
        with self.vetting:
            self._vet(suspects)
        reached = [one for one in among if runs.get(one.label) or one not in wanted]
        return {one: self._judge(one, runs.get(one.label, {})) for one in reached}

    def _make_cases(self) -> dict[str, bytes]:
        """By notebook. They stay pickled, since only a sandbox ever opens them."""
        notebooks = dict(self.assignment.solution)
        for one, names in self.exercises.items():
            watch = f"{one.solution}\n{TAP}\n_tap.watch(globals(), {one.label!r}, {names!r})"
            notebooks[one.notebook] = with_sources(notebooks[one.notebook], {one.grade_id: watch})
        plan = Plan(self.assignment, RepairedSubmission(notebooks))
        ending = CodeCell(f"{TAP}\n{CASES} = _tap.cases()"), CodeCell("pass", capture=(CASES,))
        cells = [(*each, *ending) for each in plan.notebooks()]
        job = replace(self._job(plan, cells), pools=self.assignment.pools, runs_every_cell=True)
        transcript = self.bench.execute(replace(job, limits=self.bench.limits))
        found, number = {}, 0
        titles = dict.fromkeys(each.notebook for each in plan.cells.values())
        for name, each in zip(titles, cells, strict=True):
            number += len(each)
            for event in transcript.cells[number]:
                if isinstance(event, Captured):
                    found[name] = event.value
        return found

    def _run_solution(self) -> None:
        manner = "describe" if self.assignment.has_checks else "describe with asserts"
        for label, checks in self._run(
            self.assignment.answered({}), self.exercises, manner
        ).items():
            self.reference[label] = {name: c for name, c in checks.items() if not c.failure}
            for name, check in self.reference[label].items():
                self.described[name] = msgspec.json.decode(check.hint, type=Description)

    def _vet(self, suspects: Mapping[Exercise, Collection[str]]) -> None:
        """Drop the cases on which right answers may differ. Most are never in question."""
        names, among = set[str](), []
        for one, differing in suspects.items():
            if not self.vetted.issuperset(differing):
                cases = self.reference[one.label]
                own = {name for name in cases if not self.described[name].kind}
                names |= {*differing, *own} if self.vetted.isdisjoint(cases) else {*cases}
                among.append(one)
        solved = self.assignment.answered({})
        trials = [(solved, among, manner, seed) for manner, seed in SHAKES if among]
        trials += [
            (solved_but(self.assignment, e.notebook, {e.grade_id: one.code}), [e], "", 0)
            for one in self.right
            if (e := one.exercise) in among
        ]
        jobs, dropped, inexact = self.bench.jobs, set[str](), set[Exercise]()
        runs = in_parallel(lambda trial: self._run(*trial, names), trials, jobs, in_order=True)
        for (_, tried, manner, _), run in zip(trials, runs, strict=True):
            for one in tried:
                got = run.get(one.label, {})
                dropped |= self._disputed(one, got, manner)
                if not manner and self._is_inexact(one, got):
                    inexact.add(one)
                if manner:  # A run that was cut short vouches for nothing that it did not reach.
                    dropped |= names.intersection(self.reference[one.label]) - got.keys()
        self.vetted |= names
        self.inexact |= inexact
        self.reference = {
            label: {name: check for name, check in checks.items() if name not in dropped}
            for label, checks in self.reference.items()
        }

    def _disputed(self, exercise: Exercise, got: Mapping[str, Checked], manner: str) -> set[str]:
        if not manner:
            return set(self._judge(exercise, got))
        differing = set(self._compare(exercise, got, None))
        if manner.startswith("rounded"):
            # A function that is random on most of the tests' calls agrees elsewhere by luck.
            cases = self.reference[exercise.label]
            votes = Counter[str]()
            for name in (each for each in cases if not self.described[each].kind):
                votes[name.split()[0]] += 1 if name in differing else -1
            return differing | {name for name in cases if votes[name.split()[0]] > 0}
        # If this changes a result that a test looks at, the task says how ties and order go.
        pinned = {name.split()[0] for name in differing if not self.described[name].kind}
        if manner == "untied" and self._has_leeway(exercise):
            pinned = set()
        return {name for name in differing if name.split()[0] not in pinned}

    def _judge(self, exercise: Exercise, got: Mapping[str, Checked]) -> dict[str, Difference]:
        """By the strictest rule that the answer meets on the tests' own calls, which it passed."""
        texts = self.assignment.tests[exercise.notebook]
        # Any two lists of distinct numbers make the same partition, so it must be asked for.
        may_relabel = any("same_partition" in texts[test] for test in exercise.tests)
        ladder = LADDER if may_relabel or not self.assignment.has_checks else LADDER[:-1]
        for rule in ladder[exercise in self.inexact :]:
            found = self._compare(exercise, got, rule)
            if all(self.described[name].kind or d.is_of_arguments for name, d in found.items()):
                return found
        found = self._compare(exercise, got, LOOSE)
        if self._has_leeway(exercise):
            return {n: d for n, d in found.items() if d.is_of_arguments or got[n].failure}
        return found

    def _is_inexact(self, exercise: Exercise, got: Mapping[str, Checked]) -> bool:
        return not all(self.described[name].kind for name in self._compare(exercise, got, None))

    def _has_leeway(self, exercise: Exercise) -> bool:
        texts = self.assignment.tests[exercise.notebook]
        return any(LEEWAY.search(texts[test]) for test in exercise.tests)

    def _compare(
        self, exercise: Exercise, got: Mapping[str, Checked], rule: rules.Rule | None
    ) -> dict[str, Difference]:
        found = {}
        for name, expected in self.reference.get(exercise.label, {}).items():
            if not (run := got.get(name)):
                continue
            if run.failure:
                if run.failure.cause == "error":  # The limits of a busy machine are no evidence.
                    found[name] = Difference(run.failure.text.partition("\n")[0], run.failure.kind)
                continue
            values = (each.value for each in run.observations)
            ruled = (_ruled(each, rule) for each in expected.observations)
            pairs = list(zip(values, ruled, strict=False))
            mismatches = self.bench.comparer(pairs)
            # `call` records the changed arguments first, and a wrong value says more.
            for place, pair in enumerate(pairs):
                if wrong := mismatches[pair]:
                    found[name] = Difference(wrong.detail, wrong.fingerprint, not place)
        return found

    def _run(
        self,
        work: RepairedSubmission,
        among: Collection[Exercise],
        manner: str = "",
        seed: int = 0,
        only: Collection[str] | None = None,
    ) -> Runs:
        """The notebooks without their checks, and with the cases after each answer's tests."""
        plan = Plan(self.assignment, work)
        after: dict[int, list[Exercise]] = {}
        for one in among:
            if one.notebook in self.cases and (one.notebook, one.tests[-1]) in plan.numbers:
                after.setdefault(plan.numbers[one.notebook, one.tests[-1]], []).append(one)
        ends = {plan.cells[number].key: frozenset[str]() for number in after}
        notebooks, labels, number, count = list[list[CodeCell]](), {}, 0, 0
        for cells in plan.notebooks(ends):
            notebooks.append([])
            for cell in cells:
                number, count = number + 1, count + 1
                notebooks[-1].append(cell)
                for one in after.get(number, ()):
                    count += 1
                    labels[count] = one.label
                    notebooks[-1].append(self._probe(one, manner, only))
        job = replace(self._job(plan, notebooks), seed=seed, is_reference="describe" in manner)
        events = self.bench.execute(job).cells
        return {
            label: {event.name: event for event in events[at] if isinstance(event, Checked)}
            for at, label in labels.items()
        }

    def _probe(self, exercise: Exercise, manner: str, only: Collection[str] | None) -> CodeCell:
        part = part_of(self.assignment.release[exercise.notebook].by_grade_id()[exercise.grade_id])
        lines = [PROBE, *([f"import {module_name(part.path)} as _home"] if part else [])]
        for name in self.exercises[exercise]:
            own = f"{CASES}.get({f'{exercise.label} {name}'!r}, [])"
            lines.append(f"_probe({'_home.' * bool(part)}{name}, {name!r}, {own}, {manner!r})")
        cases = {CASES: self.cases[exercise.notebook]}
        checks = None if only is None else frozenset(only)
        return CodeCell("\n".join(lines), is_test=True, checks=checks, replace=cases)

    def _job(self, plan: Plan, notebooks: Sequence[Sequence[CodeCell]]) -> Job:
        bench, work = self.bench, plan.work
        own = own_files(self.assignment, work, bench.editable) | answer_files(
            work.notebooks.values()
        )
        files, _ = job_files(self.assignment, work, own, bench.libraries)
        limits = replace(bench.limits, total_seconds=min(bench.limits.total_seconds, LONGEST_RUN))
        return Job(tuple(map(tuple, notebooks)), files, limits, draws=False)


def functions_to_vary(assignment: Assignment) -> dict[Exercise, list[str]]:
    """The answers that define a function which their tests name, with those names."""
    found = {}
    for one in exercises(assignment) if assignment.solution else ():
        part = part_of(assignment.release[one.notebook].by_grade_id()[one.grade_id])
        tests = code_facts(assignment.tests[one.notebook][test] for test in one.tests)
        names = one.written_names & {*tests.read, *tests.mentioned, *tests.called}
        if (
            names
            and words(one.solution) & {"def", "lambda"}
            and (not part or part.kind == "module")
        ):
            found[one] = sorted(names)
    return found


@contextmanager
def open_lab(
    course: Course,
    assignment: Assignment,
    known: Sequence[KnownAnswer],
    jobs: int | None = None,
    sandbox: Sandboxing = "required",
) -> Iterator[Lab]:
    # A plain course's bench runs checks only once a test imports this package.
    tests = {
        name: {grade_id: f"{text}\n{TAP}" for grade_id, text in texts.items()}
        for name, texts in assignment.tests.items()
    }
    prepared = assignment if assignment.has_checks else replace(assignment, tests=tests)
    with open_bench(course, prepared, jobs, sandbox) as bench:
        yield Lab(assignment, bench, known)


def _ruled(observation: Observation, rule: rules.Rule | None) -> Observation:
    if rule and isinstance(rules.loads(observation.rule)[1], rules.Close):
        return observation._replace(rule=rules.dumps("", rule))
    return observation
