"""Whose each folder of a Moodle group assignment is.

A folder has the group's id, which the worksheet lacks, and its name, of which Moodle drops a part.
"""

import html
import re
import unicodedata
from collections import Counter, defaultdict
from collections.abc import Callable, Mapping, Sequence

from grader.course.roster.identity import run_together
from grader.course.roster.sheet import Sheet, SheetEntry
from grader.lms.download.layouts import Sender
from grader.lms.download.ledger import LedgerEntry

NO_TEAM = re.compile(
    r"|-|default group|standard-?gruppe|.*(not a member of|member of more than|keine[rm]? gruppe"
    r"|mehr als eine[rm] gruppe|mehreren gruppen).*",
    re.IGNORECASE,
)
"""Moodle's words for students without a group. They count as one only if they hand work in."""

Teams = dict[str, list[str]]


def listed_teams(sheet: Sheet, rows: Mapping[str, SheetEntry]) -> Teams:
    """The members by the group's name. Only a group assignment's worksheet has any."""
    column, found = sheet.table.column("group", "gruppe"), defaultdict(list)
    for student, entry in rows.items():
        if name := html.unescape(entry.row.get(column)):
            found[name].append(student)
    return dict(found)


def fitting_teams(
    senders: Sequence[Sender],
    teams: Teams,
    rows: Mapping[str, SheetEntry],
    ledger: Mapping[str, LedgerEntry],
) -> dict[Sender, list[str]]:
    """The names of the groups that each folder may be. Several mean that it cannot be told."""
    found: dict[Sender, list[str]] = {}
    keys: tuple[Callable[[str], str], ...] = (_as_folder, run_together)
    for key in keys:
        by_key, taken = defaultdict(list), {name for names in found.values() for name in names}
        for name in teams.keys() - taken:
            by_key[key(name)].append(name)
        for sender in senders:
            if not found.get(sender):
                found[sender] = sorted(by_key[key(re.sub("(amp|lt|gt|quot);", "", sender.label))])
                found[sender] = found[sender] or sorted(by_key[key(sender.label)])
    for sender, names in found.items():
        if len(names) > 1:
            active = [name for name in names if any(rows[each].has_time for each in teams[name])]
            number = sender.participant
            known = [
                name
                for name in names
                if all(ledger.get(each, LedgerEntry()).folder == number for each in teams[name])
            ]
            found[sender] = known if number and len(known) == 1 else active or names
    certain = Counter(names[0] for names in found.values() if len(names) == 1)
    for sender, names in found.items():
        if len(names) > 1:
            found[sender] = [name for name in names if name not in certain] or names
    claims = Counter(names[0] for names in found.values() if len(names) == 1)
    return {
        sender: names * claims[names[0]] if len(names) == 1 else names
        for sender, names in found.items()
    }


def _as_folder(name: str) -> str:
    text = re.sub(r"[\x00-\x1f&<>\"`|':\\/]", "", unicodedata.normalize("NFC", name))
    return " ".join(text.replace("_", " ").split())
