"""Answers with the right names and shapes and no content, which must earn nothing."""

import ast
from collections.abc import Mapping, Sequence

from grader.audit.exercises import Exercise
from grader.audit.syntax import Code, bound_names, read_names

KINDS = ("constant", "all different", "empty", "NaN")
IMPORT = "from grader.audit.hollowing import hollow as _hollow"


def degenerate(
    together: Sequence[Exercise], texts: Mapping[str, str], kind: str
) -> tuple[dict[str, str], set[str]]:
    """Hollow answers to exercises that share their tests, and the tests that look at them."""
    looked_at = {test: read_names(texts[test]) for test in together[0].tests}
    answers, tests = {}, set()
    for exercise in together:
        names = _written_names(exercise) & set().union(*looked_at.values())
        lines = [f"{name} = _hollow(globals().get({name!r}), {kind!r})" for name in sorted(names)]
        answers[exercise.grade_id] = "\n".join([exercise.solution, IMPORT, *lines])
        tests |= {test for test, read in looked_at.items() if read & names}
    return answers, tests


def _written_names(exercise: Exercise) -> set[str]:
    given = {ast.dump(statement) for statement in Code(exercise.given).tree.body}
    written = [part for part in Code(exercise.solution).tree.body if ast.dump(part) not in given]
    return {name for statement in written for name in bound_names(statement)}
