"""Follow-through credit: one slip costs points once."""

from collections import defaultdict
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field, replace

from grader.assignment.graded_cells import GradedCell, Key
from grader.checks.failure_messages import Reason, Why
from grader.checks.verdict import Verdict
from grader.engine.transcript import Checked
from grader.grading.reference import Reference


@dataclass
class Retry:
    """One more run, with the reference's version of some names."""

    variables: dict[Key, dict[str, bytes]] = field(default_factory=dict)
    checks: dict[GradedCell, list[Checked]] = field(default_factory=dict)

    @property
    def names(self) -> tuple[str, ...]:
        return tuple(sorted(name for names in self.variables.values() for name in names))


def retries(
    questions: Sequence[GradedCell],
    names: Mapping[Key, set[str]],
    reference: Reference,
    verdicts: Mapping[Key, Sequence[Verdict]],
    blank: Collection[Key],
) -> list[Retry]:
    """Checks that need the same names share a run. No other check sees those names replaced."""
    by_need: defaultdict[frozenset[tuple[Key, str]], Retry] = defaultdict(Retry)
    makers: dict[tuple[str, str], list[GradedCell]] = {}
    for question in questions:
        key = question.key
        for name in names.get(key, ()):
            earlier = makers.get((question.notebook, name), [])
            same_answer = [each for each in earlier if each.answer_ids == question.answer_ids]
            makers[question.notebook, name] = [*same_answer, question]
        if key in blank or key not in verdicts:
            continue
        for check, verdict in zip(reference.checks[key], verdicts[key], strict=True):
            if verdict.passed:
                continue
            need = frozenset(
                (owners[0].key, name)
                for name in set(check.uses) - names[key]
                if (owners := makers.get((question.notebook, name)))
                and name in reference.variables.get(owners[0].key, ())
                and not all(each.passed for o in owners for each in verdicts.get(o.key, ()))
            )
            if need:
                by_need[need].checks.setdefault(question, []).append(check)
    for need, retry in by_need.items():
        for key, name in need:
            retry.variables.setdefault(key, {})[name] = reference.variables[key][name]
    return list(by_need.values())


def merged(first: Verdict, second: Verdict, names: tuple[str, ...]) -> Verdict:
    """The verdict after a retry.

    The second run had reference values in reach, and could spell them out by how it fails. So the
    student learns only whether it passed, or failed just as the first one did.
    """
    if second.passed:
        return replace(second, followed=names)
    still_fails = Reason(Why.STILL_FAILS, (" and ".join(f"`{name}`" for name in names),))
    reason = first.reason if second.reason == first.reason else still_fails
    return replace(second, reason=reason, detail=first.detail, retried=names)
