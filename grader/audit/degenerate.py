"""Answers with the right names and shapes and no content, which must earn nothing."""

from collections.abc import Mapping, Sequence

from grader.diagnosis.exercises import Exercise
from grader.notebook.names import code_facts

KINDS = ("constant", "all different", "empty", "NaN")
IMPORT = "from grader.audit.empty_values import without_content as _emptied"


def degenerate(
    together: Sequence[Exercise], texts: Mapping[str, str], kind: str
) -> tuple[dict[str, str], set[str]]:
    """Answers without content for exercises that share tests, and the tests that read them."""
    looked_at = {test: code_facts([texts[test]]).read for test in together[0].tests}
    answers, tests = {}, set()
    for exercise in together:
        names = exercise.written_names & set().union(*looked_at.values())
        lines = [f"{name} = _emptied(globals().get({name!r}), {kind!r})" for name in sorted(names)]
        answers[exercise.grade_id] = "\n".join([exercise.solution, IMPORT, *lines])
        tests |= {test for test, read in looked_at.items() if read & names}
    return answers, tests
