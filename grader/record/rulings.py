"""Rulings: what a person said of one mistake, which then holds for all who make it."""

import hashlib
from collections.abc import Mapping

import msgspec

from grader.checks.verdict import Verdict, VerdictKind
from grader.gradebook import rubric_rows
from grader.gradebook.database import Connection
from grader.gradebook.entries import Entry, Mark, ScoreRow
from grader.gradebook.outline import Key, Outline
from grader.record.proof import own_result
from grader.record.result import CellScore

BY_MISTAKE = "by mistake: "
"""Before the author of a mark that a ruling gave. Any other mark takes precedence."""


class Ruling(msgspec.Struct, frozen=True):
    sentence: str
    score: float | None
    """In place of the automatic score, which it never lowers."""
    points: float
    """What the cell was worth then. The score counts only while it still is."""
    author: str


Rulings = Mapping[tuple[Key, str], Ruling]


def read_rulings(connection: Connection, outline: Outline) -> Rulings:
    rows = rubric_rows.read_rulings(connection, outline)
    return {place: msgspec.convert(data, Ruling) for place, data in rows.items()}


def mistake_of(score: CellScore) -> str:
    """Equal for answers that the tests see behave alike. Empty for a right or a blank one."""
    failed = [verdict for verdict in score.verdicts if not verdict.passed]
    if not failed or score.blank:
        return ""
    # Unrelated mistakes raise the same error, so with nothing else to go by the code must agree.
    passes = any(verdict.passed and verdict.weight for verdict in score.verdicts)
    is_telling = passes or any(verdict.kind is VerdictKind.WRONG_VALUE for verdict in failed)
    parts = [*map(_behaviour, score.verdicts), "" if is_telling else score.answer.split()]
    return hashlib.sha256(ascii(parts).encode()).hexdigest()[:16]


def _behaviour(verdict: Verdict) -> tuple[str, ...]:
    return verdict.name, verdict.fingerprint, verdict.detail * (verdict.kind is VerdictKind.ERROR)


def is_ruled(row: ScoreRow) -> bool:
    return bool(row.mark and row.mark.author.startswith(BY_MISTAKE) and not row.is_foreign)


def apply_rulings(entry: Entry, rulings: Rulings) -> None:
    """Give the marks that rulings give to this result, and take back those that they do not."""
    if not rulings and not any(map(is_ruled, entry.scores.values())):
        return
    if not (result := own_result(entry)):
        return
    answers = result.marked_on()
    for score in result.scores:
        row = entry.scores.get(score.key)
        if row is None or score.manual or (row.has_mark and not is_ruled(row)):
            continue
        ruling = rulings.get((score.key, mistake_of(score)))
        counts = ruling and ruling.points == score.points
        given = ruling.score if ruling and counts else None
        given = given if (given or 0) > (row.automatic or 0) else None
        if given is not None or row.has_mark:
            author = BY_MISTAKE + (ruling.author if ruling else "")
            mark = Mark(given, None, *answers[score.key], row.automatic, author)
            entry.scores[score.key] = ScoreRow(row.automatic, given, None, False, mark)
