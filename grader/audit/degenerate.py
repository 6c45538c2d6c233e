"""Answers with the right names and shapes and no content, which must earn nothing."""

from collections.abc import Mapping, Sequence

from grader.diagnosis.exercises import Exercise
from grader.notebook.syntax import read_names

KINDS = ("constant", "all different", "empty", "NaN")
IMPORT = "from grader.audit.empty_values import hollow as _hollow"


def degenerate(
    together: Sequence[Exercise], texts: Mapping[str, str], kind: str
) -> tuple[dict[str, str], set[str]]:
    """Hollow answers to exercises that share their tests, and the tests that look at them."""
    looked_at = {test: read_names(texts[test]) for test in together[0].tests}
    answers, tests = {}, set()
    for exercise in together:
        names = exercise.written_names & set().union(*looked_at.values())
        lines = [f"{name} = _hollow(globals().get({name!r}), {kind!r})" for name in sorted(names)]
        answers[exercise.grade_id] = "\n".join([exercise.solution, IMPORT, *lines])
        tests |= {test for test, read in looked_at.items() if read & names}
    return answers, tests
