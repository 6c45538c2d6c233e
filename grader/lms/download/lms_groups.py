"""Bring the record's groups in line with a download or a roster."""

from collections import defaultdict
from collections.abc import Collection, Mapping
from dataclasses import dataclass, field

from msgspec.structs import replace

from grader.course.config import Course
from grader.course.submitted_folder import withdraw_submission
from grader.gradebook.memberships import Group, Origin
from grader.lms.download.archives import may_be_work
from grader.lms.download.layouts import Download, Sender, Upload
from grader.lms.download.ledger import LedgerEntry
from grader.lms.download.match_students import Matches
from grader.lms.download.moodle_teams import NO_TEAM, Teams


@dataclass
class StatedGroups:
    groups: list[Group] = field(default_factory=list)
    alone: set[str] = field(default_factory=set)

    @classmethod
    def among(
        cls, students: Collection[str], members: Mapping[str, list[str]], origin: Origin
    ) -> "StatedGroups":
        """Those of `students` whom no group lists are alone."""
        groups = [Group(name, tuple(sorted(own)), origin) for name, own in members.items()]
        return cls(groups, {*students}.difference(*members.values()))

    def moving(self, present: Mapping[str, Group]) -> set[str]:
        """Whose partners would change."""
        new = {each: group.members for group in self.groups for each in group.members}
        new |= {each: (each,) for each in self.alone}
        old = {each: present[each].members if each in present else (each,) for each in new}
        return {member for each in new if new[each] != old[each] for member in old[each]}


def from_moodle(teams: Teams, students: Collection[str], matches: Matches) -> StatedGroups:
    with_work = {*matches.teams.values()}
    real = {
        name: own for name, own in teams.items() if name in with_work or not NO_TEAM.fullmatch(name)
    }
    return StatedGroups.among(students, real, "LMS")


def from_ilias(matches: Matches, present: Mapping[str, Group]) -> StatedGroups:
    """A team's folder shows only the members who uploaded something, so nobody is taken out."""
    teams = defaultdict[str, list[str]](list)
    for sender, students in matches.students.items():
        if sender.team:
            teams[sender.team] += students
    new = {
        name: [*{*own}]
        for name, own in teams.items()
        if len({present[each].name if each in present else (each,) for each in own}) > 1
    }
    return StatedGroups.among((), new, "LMS")


def pooled_uploads(download: Download) -> dict[Sender, list[Upload]]:
    """An ILIAS team's files are one submission. It goes to each member who uploaded a notebook."""
    pooled, teams = dict(download.uploads), defaultdict(list)
    for sender in pooled:
        teams[sender.team].append(sender)
    for members in (members for team, members in teams.items() if team):
        everything = [upload for member in members for upload in download.uploads[member]]
        authors = [m for m in members if any(may_be_work(u.item) for u in download.uploads[m])]
        for member in members if authors else ():
            own = download.uploads[member]
            paths = {upload.parts for upload in own}
            others = [upload for upload in everything if upload.parts not in paths]
            pooled[member] = [*others, *own] if member in authors else []
    return pooled


def withdraw_old_copies(
    course: Course,
    name: str,
    listed: Teams,
    students: Collection[str],
    ledger: dict[str, LedgerEntry],
) -> list[str]:
    """Take the old group's work from those who moved, lest it pass for their new group's."""
    teams = dict.fromkeys(students, "") | {s: team for team, own in listed.items() for s in own}
    said = []
    for student, team in teams.items():
        last = ledger.get(student, LedgerEntry())
        if last.team in ("", team):
            continue
        mates = (teams.get(each, team) for each, own in ledger.items() if own.team == last.team)
        is_renamed = team and last.team not in listed and all(each == team for each in mates)
        if not is_renamed:
            withdraw_submission(course, name, student)
            said.append((student, f"{student} has left {last.team}, and no longer has its work"))
    for student, _ in said:
        ledger[student] = replace(ledger[student], digest="", team="", folder="")
    return [line for _, line in said]
