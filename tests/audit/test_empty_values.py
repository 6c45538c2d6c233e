import numpy as np
import pandas as pd
import pytest

from grader.audit.degenerate import KINDS
from grader.audit.empty_values import hollow


def test_function_keeps_the_shape_of_its_result():
    def solution(rows):
        return np.ones((rows, 2)), {"name": "setosa", "scores": pd.Series([3, 4], list("ab"))}

    table, rest = hollow(solution, "constant")(3)
    assert table.tolist() == [[0, 0]] * 3
    assert (rest["name"], rest["scores"].to_dict()) == ("", {"a": 0, "b": 0})
    assert len(np.unique(hollow(solution, "all different")(3)[0])) == 6
    assert hollow(solution, "empty")(3)[0].shape == (0, 2)
    assert np.isnan(hollow(solution, "NaN")(3)[0]).all()


def test_effects_of_the_solution_are_not_kept(capsys):
    def solution(items):
        items.sort()
        print(items)

    items = [2, 1]
    with pytest.raises(NotImplementedError):
        hollow(solution, "constant")(items)
    assert (items, capsys.readouterr().out) == ([2, 1], "")


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize("right", [0, 0.0, False, "", [], [0, 0], {"a": 0}, float("nan")])
def test_variable_never_stays_right_by_chance(right, kind):
    assert hollow(right, kind) != right
    assert repr(hollow(right, kind)) != repr(right)
