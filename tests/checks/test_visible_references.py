"""Students keep the file that was released to them, so each earlier format must go on working."""

from pathlib import Path

import pytest
from checks import format_1_cells as old
from checks.judging import run_cells

from grader.checks import visible_references
from grader.checks.compare.dispatch import compare

TEST = """from grader import check, expect
@check("Halves")
def _():
    expect([half(3), {"a": half(1)}], "halves").close()
    expect(half(-4)).satisfies(lambda got, reference: got * reference > 0)
"""


@pytest.mark.parametrize(("divisor", "accepted"), [(2, [True, True]), (-2, [False, False])])
def test_a_file_of_format_1_still_judges(divisor, accepted):
    data = Path(__file__).with_name("visible-checks-format-1.json").read_bytes()
    [(check, run)] = run_cells(f"half = lambda x: x / {divisor}", TEST)
    pairs = zip(run.observations, visible_references.load(data)[check.identity], strict=True)
    assert [compare(got.value, reference) is None for got, reference in pairs] == accepted


def test_plots_and_dataclasses_of_format_1_get_the_verdicts_that_they_got():
    data = Path(__file__).with_name("visible-checks-format-1-plots.json").read_bytes()
    references = visible_references.load(data)
    passed = [
        [
            check.name
            for check, run in run_cells(old.SETUP, f"answer = {answer}", old.TEST)
            if not compare(run.observations[0].value, references[check.identity][0])
        ]
        for answer in old.ANSWERS
    ]
    # As version 0.1 judged them.
    assert passed == [
        ["bars"],
        ["line"],
        ["stem"],
        ["box"],
        ["heat"],
        ["point"],
        ["bars"],
        [],
        ["line"],
        [],
        ["heat"],
        [],
        ["point"],
        [],
    ]
