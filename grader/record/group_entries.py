"""Keep the entries of a group's members alike.

Each member has an entry with the group's result and marks, so that nbgrader shows everyone's score.
Only deadlines and adjustments are a member's own.
"""

from collections.abc import Collection, Iterator, Mapping, Sequence
from contextlib import contextmanager
from copy import copy

from grader.course.config import Course
from grader.gradebook.database import Connection
from grader.gradebook.entries import Entry, Mark, ScoreRow, read_entries
from grader.gradebook.memberships import groups_in
from grader.gradebook.outline import Key, Outline
from grader.record.evidence.group_work import find_work
from grader.record.evidence.submitted_work import is_attempt
from grader.record.proof import own_result
from grader.record.result import Summary

SHARED = ("submitted", "result", "stamp", "decisions", "scores", "comments", "unanswered")
DISPUTED = "disputed"
"""In the place of an answer's digest, so that the mark fits no answer."""
Foreign = Mapping[str, Collection[Key]]
"""By student, the cells whose marks were changed through nbgrader."""


def read_united(
    course: Course, connection: Connection, outline: Outline, students: Collection[str]
) -> dict[str, Entry]:
    """The entries of `students`, with all that was entered for any of their partners."""
    entries = read_with_partners(course, connection, outline, students)
    unite(course, outline.name, entries, foreign_cells(entries))
    return {student: entries[student] for student in students}


def read_with_partners(
    course: Course,
    connection: Connection,
    outline: Outline,
    students: Collection[str],
    *,
    lock: bool = False,
) -> dict[str, Entry]:
    """As they are stored, and each with its group and the group's work."""
    known = groups_in(connection, outline.name)
    groups = dict.fromkeys(known[student] for student in students if student in known)
    everyone = dict.fromkeys([*students, *(each for group in groups for each in group.members)])
    entries = read_entries(connection, outline, list(everyone), lock=lock)
    for group in groups:
        members = [entries[member] for member in group.members]
        work = find_work(course, outline.name, group, members)
        for entry in members:
            entry.group, entry.work = group, work
    return entries


def foreign_cells(entries: Mapping[str, Entry]) -> Foreign:
    return {
        student: [key for key, row in entry.scores.items() if row.is_foreign]
        for student, entry in entries.items()
        if entry.group
    }


@contextmanager
def sharing(entry: Entry, entries: Mapping[str, Entry]) -> Iterator[None]:
    """Give the partners what the block changes in the entry."""
    partners = _peers(entry, entries)
    before = _shared_part(entry) if partners else None
    yield
    if partners and _shared_part(entry) != before:
        _hand_on(entry, partners)


def unite(course: Course, name: str, entries: Mapping[str, Entry], foreign: Foreign) -> None:
    """Entries differ after a group has changed, or one member was marked through nbgrader."""
    done: set[str] = set()
    for entry in entries.values():
        if entry.group and entry.student not in done:
            members = [entry, *_peers(entry, entries)]
            done.update(member.student for member in members)
            if any(_differ(entry, other) for other in members[1:]):
                members.sort(key=lambda member: member.student)
                _merge(members, _on_own_work(course, name, members), foreign)


def _merge(members: list[Entry], sources: list[Entry], foreign: Foreign) -> None:
    if not sources:
        return
    base = sources[0]
    for key, basis in _answers(base).items():
        if key in base.scores:
            base.scores[key] = _agreed(
                base.scores[key], list(_marked(sources, key, basis, foreign))
            )
    alike = [source for source in sources if _answers(source) == _answers(base)]
    for key in {key for source in alike for key in source.comments} - base.comments.keys():
        texts = (source.comments[key] for source in alike if key in source.comments)
        base.comments[key] = "\n\n".join(dict.fromkeys(texts))
    base.decisions += [d for each in sources[1:] for d in each.decisions if d not in base.decisions]
    _hand_on(base, [member for member in members if member is not base])


def _on_own_work(course: Course, name: str, members: list[Entry]) -> list[Entry]:
    """Those with scores, best fitting first. Scores brought from another group do not count."""
    sender, ids = members[0].work.sender, {member.student for member in members}
    scored = [member for member in members if member.scores]
    if not sender or all(_has_same_result(each, members[0]) for each in members):
        return sorted(scored, key=lambda member: member.student != sender)
    ranks = {}
    for member in scored:
        result = Summary.decode(member.result)
        author = result.student if result else member.student
        fits = bool(result and is_attempt(course, name, sender, result.attempt, ""))
        if fits or author in ids or member.student == sender:
            ranks[member.student] = fits, author in ids, member.student == sender
    found = [member for member in scored if member.student in ranks]
    return sorted(found, key=lambda member: ranks[member.student], reverse=True)


def _answers(entry: Entry) -> Mapping[Key, tuple[str, float] | None]:
    return result.marked_on() if (result := own_result(entry)) else dict.fromkeys(entry.scores)


def _marked(
    sources: list[Entry], key: Key, basis: tuple[str, float] | None, foreign: Foreign
) -> Iterator[ScoreRow]:
    """The rows whose marks are about the answer that counts. Those from nbgrader are the newest."""
    alike = [each for each in sources if key in each.scores and _has_same_result(each, sources[0])]
    if newest := [each.scores[key] for each in alike if key in foreign[each.student]]:
        yield from newest
        return
    for source in sources:
        row = source.scores.get(key)
        fits = source in alike or (row and row.mark and (row.mark.answer, row.mark.points) == basis)
        if fits and row and row.has_mark and not row.is_outdated:
            yield row


def _agreed(row: ScoreRow, marked: list[ScoreRow]) -> ScoreRow:
    """Marks that differ go back to a person."""
    if not marked:
        return row
    first = marked[0]._replace(automatic=row.automatic)
    if len({(each.manual, each.extra_credit) for each in marked}) == 1:
        return first
    first = next(each for each in marked if each.has_mark)._replace(automatic=row.automatic)
    mark = Mark(first.manual, first.extra_credit, DISPUTED, 0, row.automatic, "")
    return first._replace(needs_manual_grade=True, mark=mark)


def _differ(one: Entry, other: Entry) -> bool:
    return any(getattr(one, field) != getattr(other, field) for field in SHARED)


def _has_same_result(one: Entry, other: Entry) -> bool:
    return one.result == other.result and bool(one.scores) == bool(other.scores)


def _shared_part(entry: Entry) -> list[object]:
    return [copy(getattr(entry, field)) for field in SHARED]


def _hand_on(entry: Entry, partners: Sequence[Entry]) -> None:
    for partner in partners:
        for field, value in zip(SHARED, _shared_part(entry), strict=True):
            setattr(partner, field, value)


def _peers(entry: Entry, entries: Mapping[str, Entry]) -> list[Entry]:
    """The partners who share the entry. Without work, scores brought from elsewhere stay apart."""
    partners = (
        [entries[each] for each in entry.group.partners(entry.student)] if entry.group else []
    )
    return [each for each in partners if entry.work.sender or _has_same_result(each, entry)]
