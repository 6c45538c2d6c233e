"""Tell which verdicts of an earlier result still stand after some checks have changed."""

from collections.abc import Collection, Mapping
from functools import cached_property

from grader.assignment.graded_cells import Key
from grader.grading.plan import Plan
from grader.grading.reference import Reference
from grader.grading.shortcuts.shortened_job import Shortcuts
from grader.grading.shortcuts.wording import Wording, digest_of
from grader.record.result import CellScore, Result, Status
from grader.repair.repaired_submission import RepairedSubmission

Ties = dict[Key, list[Key]]
"""For each cell with checks, the cells whose checks can make a difference to its own."""


class Regrader:
    def __init__(self, shortcuts: Shortcuts) -> None:
        self.shortcuts, self.assignment = shortcuts, shortcuts.assignment
        self.wording = Wording(self.assignment)

    @cached_property
    def _solutions_ties(self) -> Ties:
        return self.ties(self.assignment.answered({}))

    def ties(self, work: RepairedSubmission) -> Ties:
        plan, ties, earlier = Plan(self.assignment, work), Ties(), list[Key]()
        keys = [each.key for each in plan.cells.values()]
        for cells in plan.notebooks():
            own, keys = keys[: len(cells)], keys[len(cells) :]
            tests = [index for index, key in enumerate(own) if key in self.wording.checks]
            for test, seen in zip(
                tests, self.shortcuts.seen(cells, work.files, tests), strict=True
            ):
                ties[own[test]] = [*earlier, *(own[i] for i in tests if i in seen or i == test)]
            earlier += [own[index] for index in tests]  # They may have left files.
        return ties

    def grounds(self, ties: Ties) -> dict[Key, str]:
        """For each cell with checks, a digest of all that its verdicts depend on."""
        checks = self.wording.checks
        return {
            key: digest_of(
                self.wording.frame,
                [(each, checks[each]) for each in tied],
                [(each, checks[each]) for each in self._solutions_ties.get(key, ())],
            )
            for key, tied in ties.items()
        }

    def standing(self, earlier: Result, ties: Ties, reference: Reference) -> dict[Key, CellScore]:
        """The scores that need no run. `earlier` is of the same files on the same machine."""
        if earlier.flags or earlier.status not in (Status.GRADED, Status.REPAIRED):
            return {}  # A run of some cells would not show what was amiss in others.
        old = {score.key: score for score in earlier.scores}
        grounds = self.grounds(ties)
        changed = {key for key in grounds if key not in old or old[key].grounds != grounds[key]}
        if len(changed) == len(grounds) or reference.faults:
            return {}
        owners = _owners(reference, grounds)
        # Follow-through asks how the checks of the answers that it replaces have fared.
        due = changed | {
            key for key in grounds.keys() - changed if _failed(old[key]) and owners[key] & changed
        }
        # An assert test has no grounds, as it has run whatever checks stand above it.
        pending = [*due, *(s.key for s in earlier.scores if not s.manual and s.key not in grounds)]
        due.update(pending)
        for key in pending:
            tied = ties[key] if key in ties else list(ties)
            retried = [each for each in owners.get(key, ()) if each in old and _retried(old[each])]
            pending += (new := {*tied, *retried} - due)
            due |= new
        kept = tuple(old[key] for key in grounds.keys() - due)
        return {score.key: score for score in self.wording.reworded(kept)}


def _owners(reference: Reference, cells: Collection[Key]) -> Mapping[Key, set[Key]]:
    """For each cell, those that test the answers which its checks use."""
    uses = {
        key: {n for check in reference.checks.get(key, ()) for n in check.uses} for key in cells
    }
    return {
        key: {other for other, names in reference.names.items() if other != key and names & used}
        for key, used in uses.items()
    }


def _failed(score: CellScore) -> bool:
    return any(not verdict.passed or verdict.followed for verdict in score.verdicts)


def _retried(score: CellScore) -> bool:
    """If so, its verdicts no longer show how the first run went."""
    return any(verdict.followed or verdict.retried for verdict in score.verdicts)
