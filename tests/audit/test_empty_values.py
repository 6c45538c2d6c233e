import numpy as np
import pandas as pd
import pytest

from grader.audit.degenerate import KINDS
from grader.audit.empty_values import without_content


def test_function_keeps_the_shape_of_its_result():
    def solution(rows):
        return np.ones((rows, 2)), {"name": "setosa", "scores": pd.Series([3, 4], list("ab"))}

    table, rest = without_content(solution, "constant")(3)
    assert table.tolist() == [[0, 0]] * 3
    assert (rest["name"], rest["scores"].to_dict()) == ("", {"a": 0, "b": 0})
    assert len(np.unique(without_content(solution, "all different")(3)[0])) == 6
    assert without_content(solution, "empty")(3)[0].shape == (0, 2)
    assert np.isnan(without_content(solution, "NaN")(3)[0]).all()


def test_effects_of_the_solution_are_not_kept(capsys):
    def solution(items):
        items.sort()
        print(items)

    items = [2, 1]
    with pytest.raises(NotImplementedError):
        without_content(solution, "constant")(items)
    assert (items, capsys.readouterr().out) == ([2, 1], "")


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize("right", [0, 0.0, False, "", [], [0, 0], {"a": 0}, float("nan")])
def test_variable_never_stays_right_by_chance(right, kind):
    assert without_content(right, kind) != right
    assert repr(without_content(right, kind)) != repr(right)
