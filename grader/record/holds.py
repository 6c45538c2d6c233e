"""Holds: which are open, how they are worded, and how a person's choice is recorded."""

import shlex
from collections.abc import Iterator
from dataclasses import replace

from grader.assignment.snapshot import Assignment
from grader.gradebook.entries import Entry, ScoreRow
from grader.record.new_results import file_result, nothing_handed_in
from grader.record.proof import Proof, decisions, has_every_cell, own_result
from grader.record.result import Hold, HoldKind, Result, Summary

DESCRIPTIONS = {
    HoldKind.NOTEBOOK: "several files could be {}.ipynb, and their answers differ",
    HoldKind.COURSE_FILE: "the student's own version of {} scores more than the course's",
    HoldKind.LIBRARY: "points were lost because this machine lacks the library {}",
    HoldKind.OVERRIDE: "the mark on {} is below its newer automatic score",
    HoldKind.FOLDER_GONE: "the work that was graded is no longer in submitted/",
    HoldKind.GROUP_WORK: "members of the group handed in different work",
    HoldKind.SLIP_DAYS: "the late penalty depends on the slip days that {} takes",
}


def describe(hold: Hold) -> str:
    return DESCRIPTIONS[hold.kind].format(hold.subject)


def as_lines(hold: Hold, name: str, student: str) -> Iterator[str]:
    """The hold for a terminal, with the command for each choice."""
    yield f"{student} is held: {describe(hold)}."
    for choice, earned in hold.choices.items():
        command = shlex.join(["grader", "settle", name, student, choice])
        yield f"  for {round(earned, 2):g} points: {command}"
    if hold.kind is HoldKind.LIBRARY:
        yield f"  or install {hold.subject} and grade again"
    if hold.kind is HoldKind.SLIP_DAYS:
        yield f"  collect and grade {hold.subject}"


def open_holds(
    assignment: Assignment,
    entry: Entry,
    result: Result | Summary | None,
    proof: Proof,
    earned: float,
) -> Iterator[Hold]:
    """Each with the points that the whole submission earns by each choice."""
    if proof is Proof.FOLDER_GONE:
        keep = {"keep": earned} if _can_be_kept(assignment, entry, result) else {}
        yield Hold(HoldKind.FOLDER_GONE, "", keep | {"missing": 0})
    if proof is not Proof.CURRENT or result is None:
        return
    decided = decisions(entry, result.attempt)
    for hold in result.holds:
        if hold.kind is HoldKind.GROUP_WORK and not (entry.work.rivals and len(hold.choices) > 1):
            continue
        rows = [entry.scores[key] for key in hold.cells]
        is_marked = rows and all(row.manual is not None and not row.is_outdated for row in rows)
        if decided.get((hold.kind, hold.subject)) not in hold.choices and not is_marked:
            rest = earned - next(iter(hold.choices.values()))
            yield replace(hold, choices={name: rest + own for name, own in hold.choices.items()})
    for key, row in entry.scores.items():
        if row.mark and (gain := _gain_without_mark(row)):
            choices = {"mark": earned, "automatic": earned + gain}
            yield Hold(HoldKind.OVERRIDE, key[1], choices, (key,))


def is_kept(assignment: Assignment, entry: Entry, result: Result | Summary | None) -> bool:
    """Whether a person chose to keep the grade of work whose folder is gone."""
    choice = decisions(entry, result.attempt if result else "").get((HoldKind.FOLDER_GONE, ""))
    return choice == "keep" and _can_be_kept(assignment, entry, result)


def decide(assignment: Assignment, entry: Entry, hold: Hold, choice: str, author: str) -> None:
    """A choice that the result was not made with leaves the work to be graded again."""
    result = own_result(entry)
    subject = [result.attempt if result else "", hold.kind.value, hold.subject]
    others = [each for each in entry.decisions if each[:3] != subject]
    entry.decisions = [*others, [*subject, choice]]
    if hold.kind is HoldKind.FOLDER_GONE and choice == "missing":
        file_result(entry, nothing_handed_in(assignment, entry.student), None)
    if hold.kind is HoldKind.OVERRIDE:
        row = entry.scores[hold.cells[0]]
        assert row.mark
        score = row.manual if choice == "mark" else None
        mark = row.mark._replace(score=score, automatic=row.automatic, author=author)
        entry.scores[hold.cells[0]] = row._replace(manual=score, mark=mark)


def _can_be_kept(assignment: Assignment, entry: Entry, result: Result | Summary | None) -> bool:
    return has_every_cell(assignment, entry) and (not result or result.release == assignment.digest)


def _gain_without_mark(row: ScoreRow) -> float:
    """A mark below the automatic score is meant, unless that score has risen since."""
    if not row.mark or row.manual is None or row.is_foreign or row.is_outdated:
        return 0
    has_risen = (row.automatic or 0) > (row.mark.automatic or 0) + 1e-6
    return max(0, (row.automatic or 0) - row.manual) if has_risen else 0
