"""Mark one question: read its rubric and sheets, and change them without overwriting anybody."""

import re
from collections import Counter
from collections.abc import Callable, Collection, Iterator
from dataclasses import dataclass
from math import isfinite

import msgspec
from msgspec.structs import replace

from grader.assignment.answers import answers_given
from grader.assignment.graded_cells import GradedCell
from grader.assignment.snapshot import Assignment
from grader.course.config import Course
from grader.errors import GraderError
from grader.gradebook import rubric_rows
from grader.gradebook.database import Connection
from grader.gradebook.entries import Entry
from grader.gradebook.outline import Outline
from grader.record.actions import marks
from grader.record.evidence.submitted_work import load_work
from grader.record.marking.marking_sheet import Answered, LineComment, Marking, Sheet
from grader.record.marking.rubric import Item, Rubric, from_scheme
from grader.record.proof import own_result
from grader.record.rulings import apply_rulings, read_rulings
from grader.record.transactions import Edit, editing

MOST_ITEMS = 50
MOST_POINTS = 10_000


class Conflict(GraderError):
    """What was to be changed is no longer what the marker saw."""


@dataclass(frozen=True)
class Question:
    course: Course
    assignment: Assignment
    cell: GradedCell

    def rubric(self, connection: Connection, outline: Outline) -> Rubric:
        """It follows the source's marking scheme until it is first used or changed."""
        stored = rubric_rows.read_rubrics(connection, outline).get(self.cell.key)
        return (
            msgspec.convert(stored, Rubric) if stored else from_scheme(self.assignment, self.cell)
        )

    def sheets(
        self, connection: Connection, outline: Outline, students: Collection[str] | None = None
    ) -> dict[str, Sheet]:
        rows = rubric_rows.read_sheets(connection, outline, self.cell.key, students)
        return {student: msgspec.convert(data, Sheet) for (_, student), data in rows.items()}

    def answered(self, connection: Connection, outline: Outline, entry: Entry) -> Answered:
        result = own_result(entry)
        digest = result.marked_on().get(self.cell.key, ("", 0))[0] if result else ""
        sheet = self.sheets(connection, outline, [entry.student]).get(entry.student, Sheet())
        return Answered(self.cell, entry, digest, sheet, self.rubric(connection, outline))

    def text(self, entry: Entry) -> str:
        """The student's answer. Of work that stock nbgrader graded, it is read from the files."""
        if result := own_result(entry):
            return next((each.answer for each in result.scores if each.key == self.cell.key), "")
        work = load_work(self.course, self.assignment, entry.student)
        given = answers_given(work, self.assignment).get(self.cell.key)
        return given.text if given else ""

    def used_comments(self, connection: Connection, outline: Outline) -> list[tuple[str, int]]:
        """Each paragraph that anybody has written on this question, the most used first."""
        cell = self.cell
        places = [(cell.notebook, each) for each in (*cell.answer_ids, cell.grade_id)]
        texts = rubric_rows.comments_on(connection, outline, places)
        texts += [
            c.text for sheet in self.sheets(connection, outline).values() for c in sheet.lines
        ]
        return Counter(part for text in texts for part in _paragraphs(text)).most_common()

    def save(self, student: str, version: str, wanted: Marking, author: str) -> Answered:
        """`version` is that of what the marker saw. Sending the same save twice does no harm."""
        with marks.marking(self.course, self.assignment, student, author) as (edit, entry):
            now = self.answered(edit.connection, edit.outline, entry)
            wanted = self._checked(wanted, now)
            if version == now.version:
                self._fill_in(edit, now, wanted)
            elif wanted != now.marking or not now.is_answer_of(version):
                raise Conflict(_what_changed(now, version))
            return self.answered(edit.connection, edit.outline, entry)

    def _checked(self, wanted: Marking, now: Answered) -> Marking:
        _require_points(wanted.adjustment)
        code = re.split(r"\r\n|\r|\n", self.text(now.entry)) if wanted.lines else []
        lines = {each.line: each.text.strip() for each in wanted.lines if each.text.strip()}
        items = tuple(item.id for item in now.rubric.items if item.id in wanted.items)
        return Marking(
            wanted.is_marked,
            items if wanted.is_marked else (),
            float(wanted.adjustment) if wanted.is_marked else 0.0,
            wanted.comment.strip(),
            tuple(
                LineComment(n, lines[n], code[n - 1]) for n in sorted(lines) if 0 < n <= len(code)
            ),
        )

    def _fill_in(self, edit: Edit, now: Answered, new: Marking) -> None:
        key, entry, old, row = self.cell.key, now.entry, now.marking, now.row
        sheet = now.sheet
        if (new.is_marked, new.items, new.adjustment) != (old.is_marked, old.items, old.adjustment):
            score = now.rubric.score(self.cell, row.automatic, new.items, new.adjustment)
            given = score if new.is_marked else None
            marks.set_mark(edit, entry, key, given, row.extra_credit if new.is_marked else None)
            apply_rulings(entry, read_rulings(edit.connection, edit.outline))
            sheet = Sheet(now.digest, given, new.items, new.adjustment, old.lines)
            rubric_rows.save_rubric(
                edit.connection, edit.outline, key, msgspec.to_builtins(now.rubric)
            )
            texts = (
                "; ".join(item.text for item in now.rubric.having(m.items)) for m in (old, new)
            )
            edit.log("rubric items", next(texts), next(texts), entry.student, edit.cell_name(key))
        if new.lines != old.lines:
            sheet = sheet if sheet.answer == now.digest else Sheet(now.digest)
            sheet = replace(sheet, lines=new.lines)
            self._log_lines(edit, entry.student, old.lines, new.lines)
        if new.comment != old.comment:
            marks.set_comment(self.assignment, entry, key, new.comment)
        if sheet != now.sheet:
            for member in entry.group.members if entry.group else [entry.student]:
                self._save_sheet(edit, member, sheet)

    def put_item(self, seen: Item | None, new: Item, author: str) -> int:
        """Add an item or replace the one that was `seen`. Returns how many scores changed."""
        _require_points(new.points)
        if not new.text.strip():
            raise GraderError("the item has no words.\nSay what it is given for.")

        def change(edit: Edit, rubric: Rubric) -> Rubric:
            old = next((item for item in rubric.items if item.id == new.id), None)
            if old not in (seen, new):
                raise Conflict("somebody else has changed this item.\nLook at it, and try again.")
            if not old and sum(not item.is_removed for item in rubric.items) >= MOST_ITEMS:
                raise GraderError(f"a rubric holds {MOST_ITEMS} items.\nRemove one first.")
            edit.log("rubric", _worded(old), _worded(new), cell=edit.cell_name(self.cell.key))
            items = tuple(new if item is old else item for item in rubric.items)
            return replace(rubric, items=items if old else (*items, new))

        return self._change_rubric(change, author, new.id)

    def start_from(self, from_full: bool, author: str) -> int:
        def change(edit: Edit, rubric: Rubric) -> Rubric:
            old, new = ("full points" if each else "0" for each in (rubric.from_full, from_full))
            edit.log("start of the rubric", old, new, cell=edit.cell_name(self.cell.key))
            return replace(rubric, from_full=from_full)

        return self._change_rubric(change, author, "")

    def _change_rubric(
        self, change: Callable[[Edit, Rubric], Rubric], author: str, item: str
    ) -> int:
        key, moved = self.cell.key, 0
        with editing(self.course, self.assignment.name, author) as edit:
            old = self.rubric(edit.connection, edit.outline)
            new = change(edit, old)
            rubric_rows.save_rubric(edit.connection, edit.outline, key, msgspec.to_builtins(new))
            sheets = self.sheets(edit.connection, edit.outline)
            # A score that was typed with no item is meant as it stands.
            having = [
                student
                for student, sheet in sheets.items()
                if (item in sheet.items if item else sheet.items or not sheet.adjustment)
            ]
            for entry in edit.entries(having):
                sheet, row = sheets[entry.student], entry.scores.get(key)
                if not row or not row.mark or not sheet.explains(row):
                    continue  # That includes a partner of somebody who has had the change.
                texts = ("; ".join(map(_worded, one.having(sheet.items))) for one in (old, new))
                edit.log(
                    "rubric items", next(texts), next(texts), entry.student, edit.cell_name(key)
                )
                score = new.score(self.cell, row.mark.automatic, sheet.items, sheet.adjustment)
                if score != row.manual:
                    entry.scores[key] = row._replace(
                        manual=score, mark=row.mark._replace(score=score)
                    )
                    for member in entry.group.members if entry.group else [entry.student]:
                        self._save_sheet(edit, member, replace(sheet, score=score))
                    moved += 1
        return moved

    def reword(self, old: str, new: str, author: str) -> None:
        """Change a comment for everybody who has it."""
        cell = self.cell
        places = [(cell.notebook, each) for each in (*cell.answer_ids, cell.grade_id)]

        def changed(text: str) -> str:
            parts = list(_paragraphs(text))
            is_there = old in parts
            return "\n\n".join(new if each == old else each for each in parts) if is_there else text

        if not new.strip():
            raise GraderError("the comment has no words.\nSay what it should be.")
        with editing(self.course, self.assignment.name, author) as edit:
            for entry in edit.entries():
                for place in entry.comments.keys() & places:
                    entry.comments[place] = changed(entry.comments[place])
            for student, sheet in self.sheets(edit.connection, edit.outline).items():
                lines = tuple(replace(each, text=changed(each.text)) for each in sheet.lines)
                if lines != sheet.lines:
                    self._log_lines(edit, student, sheet.lines, lines)
                    self._save_sheet(edit, student, replace(sheet, lines=lines))

    def _save_sheet(self, edit: Edit, student: str, sheet: Sheet) -> None:
        data = msgspec.to_builtins(sheet)
        rubric_rows.save_sheet(edit.connection, edit.outline, self.cell.key, student, data)

    def _log_lines(
        self, edit: Edit, student: str, old: Collection[LineComment], new: Collection[LineComment]
    ) -> None:
        before, after = ({each.line: each.text for each in lines} for lines in (old, new))
        for line in sorted({*before, *after}):
            texts = before.get(line), after.get(line)
            edit.log(f"comment on line {line}", *texts, student, edit.cell_name(self.cell.key))


def _paragraphs(text: str) -> Iterator[str]:
    return filter(None, (part.strip() for part in re.split(r"\n\s*\n", text)))


def _worded(item: Item | None) -> str:
    return f"{item.points:+g} {item.text}" if item and not item.is_removed else ""


def _require_points(points: float) -> None:
    if not isfinite(points) or abs(points) > MOST_POINTS:
        raise GraderError(f"{points:g} points are not possible.\nGive a smaller number.")


def _what_changed(now: Answered, version: str) -> str:
    if not now.is_answer_of(version):
        return "this answer, or its points, changed while you looked at it.\nMark it as it is now."
    who = now.row.mark.author if now.row.mark else "Somebody else"
    return f"{who} marked this answer meanwhile, and that mark stands.\nChange it if you disagree."
