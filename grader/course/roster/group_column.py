"""The groups that a roster names, however people type them."""

import re
import unicodedata
from collections import Counter, defaultdict
from collections.abc import Mapping
from dataclasses import dataclass, field

from grader.course.roster.sheet import Sheet, SheetEntry
from grader.errors import GraderError

HEADERS = (
    "group name|group|team name|team|groups|teams|group number|group no|group nr|team number"
    "|team no|team nr|project group|project team|gruppenname|gruppe|gruppen|gruppennummer"
    "|gruppen nr|abgabegruppe|projektgruppe|pair|group id|team id"
)
NO_GROUP = re.compile(
    r"[\W_]*|#?n/?a|n\.a\.?|na[nt]|null|none|no|(no|without) (group|team)|ungrouped|unassigned"
    r"|tb[ad]|solo|alone|single|individual(ly)?|keine?( gruppe| team)?|ohne( gruppe| team)?"
    r"|allein|alleine|einzeln|einzelabgabe|k\. ?a\.?|offen"
)
BROKEN = re.compile(r"#(DIV/0!|[A-Z]{3,}[!?])|Err:\d+")
DITTO = ('"', "''", "〃", "ditto", "dito", "dto.")
LEAD_IN = re.compile(r"^(?:(?:group|gruppe|team|grp|gr|g|t|nr|no)(?![^\W\d_])|[\s#.:_-])+(?=.)")


@dataclass
class ListedGroups:
    members: dict[str, list[str]] = field(default_factory=dict)
    """By the group's name, in its commonest spelling."""
    remarks: list[str] = field(default_factory=list)


def group_key(name: str) -> str:
    """The same for "Team 01", "team1" and "1", but not for "1/2" and "12", or "C++" and "C#"."""
    text = " ".join(unicodedata.normalize("NFKC", name).casefold().split())
    text = "".join(char for char in text if unicodedata.category(char) != "Cf").strip("'\"")
    text = re.sub(r"^(\d+)[.,]0{0,2}$", r"\1", LEAD_IN.sub("", text))
    text = re.sub(r"(?<![\d.,])0+(?=\d)", "", text)
    return re.sub(r"(?<!\d)[ _-]+|[ _-]+(?![\d _-])", "", text) or text


def listed_groups(sheet: Sheet, rows: Mapping[str, SheetEntry], assignment: str) -> ListedGroups:
    """`rows` are by student. A column for this assignment goes before a general one."""
    table, headers = sheet.table, HEADERS.split("|")
    own = [f"{a} {b}" for each in headers for a, b in ((assignment, each), (each, assignment))]
    if (column := table.column(*own, *headers)) is None:
        raise GraderError(
            f"{table.path} has no column of groups.\n"
            f'Call it "group", or "{assignment} group" if it is for this assignment only.'
        )
    students = {(entry.person, entry.participant): student for student, entry in rows.items()}
    names: dict[str, tuple[str, int]] = {}
    above = ""
    for entry in sheet.entries:
        name, line = entry.row.get(column), entry.row.line
        name = above = above if name.casefold() in DITTO else name
        if BROKEN.fullmatch(name):
            raise GraderError(
                f"line {line} of {table.path} has {name} for a group.\nMend the formula there."
            )
        if not NO_GROUP.fullmatch(name.casefold()):
            student = students[entry.person, entry.participant]
            first, first_line = names.setdefault(student, (name, line))
            if group_key(first) != group_key(name):
                raise GraderError(
                    f"lines {first_line} and {line} of {table.path} put {student} in two groups, "
                    f"{first[:50]!r} and {name[:50]!r}.\nKeep one of them."
                )
    return _gathered(sheet, {student: name for student, (name, _) in names.items()})


def _gathered(sheet: Sheet, names: Mapping[str, str]) -> ListedGroups:
    by_key, found = defaultdict[str, list[str]](list), ListedGroups()
    for student, name in names.items():
        by_key[group_key(name)].append(student)
    sizes = {key: len(members) for key, members in by_key.items()}
    if sizes.pop("0", 0) > max(sizes.values(), default=1):
        raise GraderError(
            f"the largest group of {sheet.table.path} is called 0, which may mean no group.\n"
            "Leave those cells empty, or give the group another name."
        )
    if all(len(members) == 1 for members in by_key.values()):
        raise GraderError(
            f"no two students of {sheet.table.path} are in the same group.\n"
            "Write the group's name in the row of each member, and merge no cells."
        )
    for members in by_key.values():
        (name, _), *others = Counter(names[student] for student in members).most_common()
        found.members[name] = members
        if others:
            spellings = " and ".join(repr(other) for other, _ in others)
            found.remarks.append(f"{spellings} read as {name!r}")
        if len(members) == 1:
            found.remarks.append(f"{members[0]} is the only one in {name!r}")
    return found
