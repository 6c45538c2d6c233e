"""Doubts about which of a student's files count. Each is a hold only if it changes the grade."""

from collections.abc import Callable, Iterator
from dataclasses import replace
from math import isclose

from grader.assignment.answers import answers_given, own_code
from grader.assignment.snapshot import Assignment
from grader.grading.bench import Bench
from grader.grading.plan import edited_files
from grader.grading.score import TOLERANCE, Scored
from grader.notebook.document import Notebook
from grader.record.result import CellScore, Decisions, Hold, HoldKind
from grader.repair.repaired_submission import RepairedSubmission

MOST_RIVALS = 4
"""How many other versions of a notebook are run."""
Attempt = Callable[[Decisions], Scored]
"""Scores the submission under some decisions."""


def chosen_notebooks(decisions: Decisions) -> dict[str, str]:
    return {name: path for (kind, name), path in decisions.items() if kind is HoldKind.NOTEBOOK}


def keeps_edits(decisions: Decisions, work: RepairedSubmission, bench: Bench) -> bool:
    return decisions.get((HoldKind.COURSE_FILE, _edited(work, bench))) == "student"


def has_rivals(work: RepairedSubmission, bench: Bench) -> bool:
    return bool(_edited(work, bench)) or any(len(each) > 1 for each in work.versions.values())


def notebook_holds(scored: Scored, decisions: Decisions, attempt: Attempt) -> Iterator[Hold]:
    """Another version of a notebook has an answer that scores, or would be marked, differently."""
    work, assignment = scored.run.plan.work, scored.run.plan.assignment
    for name, versions in work.versions.items():
        key, graded, best = (HoldKind.NOTEBOOK, name), work.paths[name], next(iter(versions))
        paths = _distinct(work, name, assignment)[: 1 + MOST_RIVALS]
        tried = {graded: scored}
        tried |= {path: attempt({**decisions, key: path}) for path in paths if path != graded}
        choices = {
            path: other.earned
            for path, other in tried.items()
            if path in (graded, best) or any(map(_disagrees, tried[best].scores, other.scores))
        }
        if len(choices) > 1:
            yield Hold(*key, choices)


def course_file_holds(
    scored: Scored, decisions: Decisions, attempt: Attempt, bench: Bench
) -> Iterator[Hold]:
    """The student's version of the course's files would score more."""
    work = scored.run.plan.work
    key = HoldKind.COURSE_FILE, _edited(work, bench)
    if keeps_edits(decisions, work, bench):
        other = attempt({**decisions, key: "course"})
        yield Hold(*key, {"student": scored.earned, "course": other.earned})
    elif key[1] and scored.losses:
        other = attempt({**decisions, key: "student"})
        if other.earned > scored.earned + TOLERANCE:
            yield Hold(*key, {"course": scored.earned, "student": other.earned})


def _edited(work: RepairedSubmission, bench: Bench) -> str:
    """Edited files are decided together, as one may need another. This names them all."""
    return ", ".join(edited_files(bench.assignment, work, bench.editable))


def _distinct(work: RepairedSubmission, name: str, assignment: Assignment) -> list[str]:
    """The best match, and the versions with something that no better match has."""

    def writing(notebook: Notebook) -> set[object]:
        version = replace(work, notebooks={name: notebook})
        answers = answers_given(version, assignment).items()
        given = {
            (key, each.text.strip(), each.pictures) for key, each in answers if not each.is_blank
        }
        return {*given, *own_code(version, assignment)}

    if len(work.versions[name]) == 1:
        return list(work.versions[name])
    kept: dict[str, set[object]] = {}
    for path, notebook in work.versions[name].items():
        written = writing(notebook)
        if not any(written <= other for other in kept.values()):
            kept[path] = written
    return list(kept)


def _disagrees(first: CellScore, other: CellScore) -> bool:
    is_new = (
        bool(other.answer.strip())
        and not other.blank
        and (other.answer.split() != first.answer.split() or other.pictures != first.pictures)
    )
    if other.manual:
        return is_new
    before, after = first.earned or 0, other.earned or 0
    return not isclose(before, after, abs_tol=TOLERANCE) and (is_new or after > before)
