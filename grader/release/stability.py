"""Drop the generated cases on which right answers may differ."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace

from grader.assignment.graded_cells import Key
from grader.checks import rules
from grader.checks.cases.pools import Pools
from grader.checks.failure_messages import Why
from grader.checks.observation import Observation
from grader.diagnosis.exercises import solved_but
from grader.diagnosis.known_answers import KnownAnswer
from grader.engine.host.parallel import in_parallel
from grader.engine.transcript import Checked
from grader.grading.bench import Bench
from grader.grading.notebook_run import Options, Run, run_work
from grader.grading.reference import read_reference

LEAST_KEPT = 0.5
MOST_DISPUTED = 0.25
"""A right answer that differs on more of a check's cases than this points to a mistake."""


@dataclass
class Stability:
    pools: Pools
    notes: list[str] = field(default_factory=list)
    faults: list[str] = field(default_factory=list)


@dataclass(frozen=True)
class _Trial:
    cause: str
    options: Options
    answer: KnownAnswer | None = None


def stable_cases(bench: Bench, known: Sequence[KnownAnswer]) -> Stability:
    """Run both pools on the solution, on it with noise and other seeds, and on right answers."""
    assignment = bench.assignment
    both = Pools(assignment.pools.seed, examples=True)
    tests = [cell.grade_id for cell in assignment.graded_cells if not cell.manual]
    usual = Options(only=tests, pools=both, timeout=3 * bench.limits.seconds)
    trials = [_Trial("", replace(usual, is_reference=True))]
    for seed, noise in (1, 1), (2, -1):
        options = replace(usual, seed=seed, pools=replace(both, noise=noise))
        trials.append(_Trial("the result jumps with rounding or with the random seed", options))
    trials += [
        _Trial(f"the right answer at {a.place} differs", replace(usual, only=a.exercise.tests), a)
        for a in known
        if a.kind == "right"
    ]

    def run(trial: _Trial) -> Run:
        work = assignment.answered({})
        if answer := trial.answer:
            exercise = answer.exercise
            work = solved_but(assignment, exercise.notebook, {exercise.grade_id: answer.code})
        return run_work(work, bench, trial.options)

    solution, *runs = in_parallel(run, trials, bench.jobs, in_order=True)
    reference = read_reference(solution)
    result, dropped = Stability(assignment.pools), defaultdict[str, set[int]](set)
    for key, checks in reference.checks.items():
        for check in (each for each in checks if each.cases):
            if check.failure:
                result.faults.append(_failure(key, check))
                continue
            causes: dict[int, str] = {}
            for trial, tried in zip(trials[1:], runs, strict=True):
                differing = set(_differing(check, key, tried, bench)) - causes.keys()
                if not trial.answer or len(differing) <= MOST_DISPUTED * len(check.cases):
                    causes |= dict.fromkeys(differing, trial.cause)
            dropped[check.identity] |= {*causes, *_scoring_in_disguise(check)}
            _report(result, key, check, causes)
    kept_out = {identity: tuple(sorted(each)) for identity, each in dropped.items() if each}
    return replace(result, pools=replace(assignment.pools, dropped=kept_out))


def _by_case(check: Checked) -> dict[int, tuple[Observation, ...]]:
    ends = [case.start for case in check.cases[1:]] + [len(check.observations)]
    spans = zip(check.cases, ends, strict=False)
    return {case.number: check.observations[case.start : end] for case, end in spans}


def _differing(check: Checked, key: Key, tried: Run, bench: Bench) -> Iterator[int]:
    """The cases with other values. An error, a changed argument or a loop is no chance."""
    found = [e for e in tried.events(key) if isinstance(e, Checked) and e.name == check.name]
    got, expected = _by_case(found[0]) if found else {}, _by_case(check)
    pairs = {
        number: [
            (a.value, b)
            for a, b in zip(observed, expected.get(number, ()), strict=False)
            if not isinstance(rules.loads(b.rule)[1], rules.Written)
        ]
        for number, observed in got.items()
    }
    mismatches = bench.comparer([pair for each in pairs.values() for pair in each])
    for number, compared in pairs.items():
        wrong = filter(None, map(mismatches.get, compared))
        if any(each.reason.kind is not Why.CHANGED_ARGUMENT for each in wrong):
            yield number


def _scoring_in_disguise(check: Checked) -> set[int]:
    """The examples that happen to be scoring cases too, as the smallest inputs often are."""
    secret = {text for case in check.cases if case.number >= 0 for _, text in case.calls}
    examples = (case for case in check.cases if case.number < 0)
    return {case.number for case in examples if any(text in secret for _, text in case.calls)}


def _failure(key: Key, check: Checked) -> str:
    assert check.failure
    calls = " ".join(" ".join(text for _, text in check.cases[-1].calls[-1:]).split())
    said = " ".join((check.failure.text or check.failure.cause).split())
    on = f" on {calls[:500]}" if calls else ""
    return f"on the solution, in {key[1]}, {check.name!r} fails{on} with {said}"


def _report(result: Stability, key: Key, check: Checked, causes: dict[int, str]) -> None:
    total = sum(case.number >= 0 for case in check.cases)
    lost = [cause for number, cause in causes.items() if number >= 0]
    said = (
        f"{len(lost)} of the {total} cases of {check.name!r} in {key[1]} were dropped: "
        + "; ".join(sorted(set(lost)))
    )
    if total - len(lost) < LEAST_KEPT * total:
        result.faults.append(f"{said}. Draw inputs with one right result, or use a wider rule")
    elif lost:
        result.notes.append(said)
