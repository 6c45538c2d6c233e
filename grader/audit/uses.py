"""Earlier answers that an answer builds on, and that its checks should name in `uses=`."""

from collections.abc import Iterator, Sequence

from grader.diagnosis.exercises import Exercise
from grader.diagnosis.known_answers import KnownAnswer
from grader.grading.reference import Reference
from grader.notebook.names import code_facts


def undeclared(
    exercises: Sequence[Exercise], right: Sequence[KnownAnswer], reference: Reference
) -> Iterator[tuple[Exercise, set[str]]]:
    """Where one slip would cost points twice, going by the solution and the known right answers."""
    relies_on: dict[Exercise, set[str]] = {}
    for exercise in exercises:
        codes = [exercise.solution, *(one.code for one in right if one.exercise == exercise)]
        read = {name for code in codes for name in code_facts([code]).needed}
        names: set[str] = set()
        for earlier, further in relies_on.items():
            is_apart = earlier.notebook == exercise.notebook and earlier.tests != exercise.tests
            if is_apart and (used := read & earlier.written_names):
                names |= used | further
        relies_on[exercise] = names
        keys = ((exercise.notebook, test) for test in exercise.tests)
        checks = [check for key in keys for check in reference.checks.get(key, ())]
        if checks and (missing := names.difference(*(check.uses for check in checks))):
            yield exercise, missing
