"""Excuses for surviving mutants that behave like the solution: a reason and the changed lines."""

from collections.abc import Sequence

from grader.audit.mutants import Mutant
from grader.diagnosis.exercises import Exercise
from grader.diagnosis.known_answers import UNEXPLAINED, KnownAnswer, as_block


def as_excuse(exercise: Exercise, mutant: Mutant) -> str:
    comments = "\n".join(f"# {line}" for line in _bare(mutant.after))
    return as_block(exercise.label, comments, UNEXPLAINED, "equivalent")


def covers(excuse: KnownAnswer, exercise: Exercise, mutant: Mutant) -> bool:
    return excuse.exercise == exercise and _text(mutant.after) in _text(excuse.code.split("\n"))


def unused_lines(excuse: KnownAnswer, survivors: Sequence[tuple[Exercise, Mutant]]) -> list[str]:
    """The lines of an excuse that fit no survivor, as the solution or the tests have changed."""
    covered = [mutant for exercise, mutant in survivors if covers(excuse, exercise, mutant)]
    used = {line for mutant in covered for line in _bare(mutant.after)}
    return [line for line in _bare(excuse.code.split("\n")) if line not in used]


def _bare(lines: Sequence[str]) -> list[str]:
    return [bare for line in lines if (bare := line.lstrip("# \t").rstrip())]


def _text(lines: Sequence[str]) -> str:
    return "\n".join(["", *_bare(lines), ""])
