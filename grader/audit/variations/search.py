"""Find work that has full marks and yet differs from the solution. No score depends on this."""

import hashlib
import time
from collections import Counter
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import lru_cache
from textwrap import indent

from grader.assignment.snapshot import Assignment, with_sources
from grader.audit.variations.lab import Difference, Lab
from grader.audit.variations.probe import Description
from grader.diagnosis.exercises import Exercise
from grader.engine.host.parallel import in_parallel
from grader.notebook.names import code_facts
from grader.record.result import CellScore
from grader.repair.repaired_submission import RepairedSubmission

FEWEST_TO_OUTVOTE = 4
LONGEST_CALL = 6000
Differences = dict[str, Difference]
"""By the name of the case."""


@dataclass(frozen=True)
class WeakSpot:
    """An input that no test has, and the answers with full marks that get it wrong alike."""

    exercise: Exercise
    summary: str
    call: str
    difference: str
    """Of the first of the authors."""
    check: str
    """A test to paste, which tells them from the solution."""
    authors: list[str]


@dataclass
class Evidence:
    """What has been tried so far. It can be stored, and added to."""

    inputs: str = ""
    tried: dict[str, Differences] = field(default_factory=dict)
    """By the digest of an answer."""
    cases: dict[str, Description] = field(default_factory=dict)
    """Those on which some answer differs."""
    unvaried: set[str] = field(default_factory=set)
    """The labels of the answers for which no case could be made."""


Answers = Mapping[Exercise, str]
"""The digest of each of somebody's answers that has full marks."""


def full_marks(
    scores: Iterable[CellScore], work: RepairedSubmission, among: Iterable[Exercise]
) -> Answers:
    passed = {s.key for s in scores if s.verdicts and all(v.passed for v in s.verdicts)}
    return {
        one: _digest(one, work)
        for one in among
        if all((one.notebook, test) in passed for test in one.tests)
    }


def gather(
    lab: Lab,
    evidence: Evidence,
    authors: Iterable[str],
    answers_of: Callable[[str], tuple[RepairedSubmission, Answers]],
    deadline: float,
) -> None:
    """Try the answers that are new to `evidence`. No run begins after the deadline."""

    def examine(author: str) -> None:
        if time.monotonic() > deadline:
            return
        work, answers = answers_of(author)
        new = [one for one, digest in answers.items() if digest not in evidence.tried]
        for one, found in own_differences(lab, work, new).items():
            evidence.cases.update({name: lab.described[name] for name in found})
            evidence.tried[answers[one]] = found

    for _ in in_parallel(examine, authors, lab.bench.jobs, in_order=False):
        pass
    evidence.unvaried = {one.label for one in lab.exercises if not lab.reference.get(one.label)}


def own_differences(
    lab: Lab, work: RepairedSubmission, among: Sequence[Exercise]
) -> dict[Exercise, Differences]:
    """Without those that go away once the earlier answers that it uses are the solution's."""
    found = lab.differences(work, among)
    for one in [each for each, differences in found.items() if differences]:
        notebook = work.notebooks[one.notebook]
        cells, used = notebook.by_grade_id(), _used_cells(one, work)
        solved = lab.assignment.solution[one.notebook].by_grade_id()
        # The student's text stays, for the sake of their imports and their own small functions.
        mended = {
            key: f"{cell.source}\n{solved[key].source}"
            for key, cell in cells.items()
            if cell.is_answer and key != one.grade_id and cell.source in used
            if cell.source != solved[key].source
        }
        if mended:
            notebooks = work.notebooks | {one.notebook: with_sources(notebook, mended)}
            again = lab.differences(replace(work, notebooks=notebooks), [one]).get(one, {})
            # If it now fails the tests' own calls, it does not fit the solution's versions.
            fits = all(lab.described[name].kind or d.is_of_arguments for name, d in again.items())
            found[one] = {name: d for name, d in again.items() if fits and name in found[one]}
    return found


def weak_spots(
    assignment: Assignment, evidence: Evidence, answers: Mapping[str, Answers]
) -> list[WeakSpot]:
    """The fewest inputs that show every answer that differs, from `answers` by author."""
    by_exercise: dict[Exercise, dict[str, str]] = {}
    for author, own in answers.items():
        for one, digest in own.items():
            if digest in evidence.tried:
                by_exercise.setdefault(one, {})[author] = digest
    spots = []
    for one, digests in by_exercise.items():
        distinct = set(digests.values())
        against = Counter(name for digest in distinct for name in evidence.tried[digest])
        # Where most of a class is against the solution, the task has left the result open.
        is_open = {
            n for n, c in against.items() if c >= FEWEST_TO_OUTVOTE and 2 * c > len(distinct)
        }
        left = {author: evidence.tried[digest] for author, digest in digests.items()}
        while groups := _groups(left, is_open, evidence):
            (name, _), authors = min(
                groups.items(),
                key=lambda item: (-len(item[1]), len(evidence.cases[item[0][0]].call)),
            )
            difference = left[authors[0]][name]
            spots.append(spot(assignment, one, evidence.cases[name], difference, authors))
            left = {author: found for author, found in left.items() if author not in authors}
    return sorted(spots, key=lambda each: -len(each.authors))


def spot(
    assignment: Assignment,
    exercise: Exercise,
    case: Description,
    difference: Difference,
    authors: list[str],
) -> WeakSpot:
    kind = case.kind or "a test's own input"
    if case.assertion and not assignment.has_checks and not difference.is_of_arguments:
        lines = [case.assertion]
    else:
        title = "Leaves its arguments alone" if difference.is_of_arguments else f"Works with {kind}"
        body = indent(case.check, "    ")
        lines = [
            "from grader import call, check, expect",
            "",
            f"@check({title!r})",
            "def _():",
            body,
        ]
    libraries = {"np": "numpy", "pd": "pandas", "plt": "matplotlib.pyplot"}
    read = code_facts(["\n".join(lines)]).read
    imports = [f"import {module} as {name}" for name, module in libraries.items() if name in read]
    check = "\n".join([*imports, *lines])
    verb = "changes its arguments" if difference.is_of_arguments else f"differs with {kind}"
    return WeakSpot(exercise, verb, case.call, difference.text, check, authors)


def _groups(
    left: Mapping[str, Differences], is_open: set[str], evidence: Evidence
) -> dict[tuple[str, str], list[str]]:
    groups: dict[tuple[str, str], list[str]] = {}
    for author, found in left.items():
        for name, difference in found.items():
            is_left_open = name in is_open and not difference.is_of_arguments
            if not is_left_open and len(evidence.cases[name].call) <= LONGEST_CALL:
                groups.setdefault((name, difference.fingerprint), []).append(author)
    return groups


def _used_cells(exercise: Exercise, work: RepairedSubmission) -> list[str]:
    """The answer, and the student's cells that it builds on."""
    notebook = work.notebooks[exercise.notebook]
    others = [c.source for c in notebook.cells if c.cell_type == "code" and not c.is_locked]
    used = [notebook.by_grade_id()[exercise.grade_id].source]
    for text in used:
        needed = _names(text)[0]
        used += [each for each in others if each not in used and needed & _names(each)[1]]
    return used


@lru_cache(maxsize=512)
def _names(cell: str) -> tuple[set[str], set[str]]:
    """Those that it needs, and those that it writes."""
    facts = code_facts([cell])
    return facts.needed, facts.written


def _digest(exercise: Exercise, work: RepairedSubmission) -> str:
    modules = sorted((path, data) for path, data in work.files.items() if path.endswith(".py"))
    state = exercise.label, _used_cells(exercise, work), modules
    return hashlib.sha256(ascii(state).encode()).hexdigest()[:32]
