"""Pick the smallest example that an answer fails."""

from collections.abc import Sequence
from dataclasses import replace

from grader.checks.observation import Case
from grader.checks.verdict import Example, Mismatch, agreed_reason

LONGEST_CODE = 20_000


def smallest_example(
    cases: Sequence[Case],
    reached: Sequence[Case],
    mismatches: Sequence[Mismatch | None],
    stopped: Example | None,
) -> Example | None:
    """Of the solution's `cases`, given those that the answer's run has `reached`.

    `stopped` is the error that ended that run after its last value, if one did.
    The run must have seen no secret, since its values and messages are shown. A check without
    cases gives an example without code.
    """
    found: list[Example] = []
    starts = [case.start for case in cases] or [0]
    for position, start in enumerate(starts):
        # Past this point, values would be held against those of another case.
        if cases and [case[:2] for case in reached[position : position + 1]] != [
            cases[position][:2]
        ]:
            break
        is_last = position + 1 == len(starts)
        end = len(mismatches) + 1 if is_last else starts[position + 1]
        wrong = [(at, each) for at, each in enumerate(mismatches[start:end], start) if each]
        if wrong:
            at, first = wrong[0]
            example = Example("", agreed_reason(first, mismatches), first.detail)
        elif stopped and start <= len(mismatches) < end:
            at, example = len(mismatches), stopped
        else:
            continue
        calls = [text for place, text in cases[position].calls if place <= at] if cases else []
        if calls or not cases:
            found.append(replace(example, code="\n".join(calls)))
    smallest = min(found, key=lambda example: len(example.code), default=None)
    return smallest if smallest and len(smallest.code) <= LONGEST_CODE else None
