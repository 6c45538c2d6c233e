import matplotlib
import numpy as np
import pandas as pd
import pytest
from checks.judging import judge, observe, run_body
from matplotlib.figure import Figure

from grader import expect
from grader.checks.rules import BrokenCheck

matplotlib.use("agg")
X, Y = np.array([2, 3, 5, 6, 8, 9]), np.array([90.0, 40, 20, 15, 12, 11])
GROUPS = np.array([0, 1, 0, 2, 1, 2])
TABLE = pd.DataFrame({"k": X, "cost": Y})


def drawn(*steps, xlabel="k", ylabel="cost"):
    axes = Figure().subplots()
    for step in steps:
        step(axes)
    axes.set(xlabel=xlabel, ylabel=ylabel)
    return axes


def line(axes):
    axes.plot(X, Y)


def per_group(axes):
    for group in (2, 0, 1):
        axes.plot(X[group == GROUPS], Y[group == GROUPS], "o")


@pytest.fixture(scope="module")
def reference():
    return drawn(line)


@pytest.mark.parametrize(
    "steps",
    [
        [lambda axes: axes.scatter(X[::-1], Y[::-1] + 0.004)],
        [per_group],
        [lambda axes: axes.errorbar(X, Y, yerr=3, capsize=2)],
        [lambda axes: axes.bar(X, Y)],
        [lambda axes: axes.plot(X.astype(str), Y)],
        [lambda axes: axes.semilogy(X, Y)],
        [lambda axes: TABLE.plot(x="k", y="cost", ax=axes)],
        [lambda axes: TABLE.plot.scatter(x="k", y="cost", c="cost", ax=axes)],
        [lambda axes: TABLE.plot.bar(x="k", y="cost", ax=axes)],
        [line, lambda axes: (axes.axvline(5), axes.plot([0, 9], [0, 90]), axes.scatter(4, 4))],
    ],
)
def test_the_same_data_passes_whichever_call_drew_it(steps, reference):
    assert judge(drawn(*steps, xlabel="Clusters"), reference, "plot") is None


@pytest.mark.parametrize(
    ("step", "words"),
    [
        (lambda axes: None, "Nothing is drawn"),
        (lambda axes: axes.plot(X, Y, visible=False), "Nothing is drawn"),
        (lambda axes: axes.plot(X, Y * np.nan), "Nothing is drawn"),
        (lambda axes: axes.plot(Y), "does not show"),
        (lambda axes: axes.plot(X[1:], Y[1:]), "does not show"),
        (lambda axes: axes.plot(X, Y * 1.05), "does not show"),
        (lambda axes: axes.plot(Y, X), "swapped"),
        (lambda axes: axes.scatter(*np.mgrid[:10, :100]), "more data"),
    ],
)
def test_other_data_fails(step, words, reference):
    assert words in str(judge(drawn(step), reference, "plot").reason)


def test_a_curve_may_be_drawn_through_other_points():
    def sigmoid(count, slope=1):
        z = np.linspace(-6, 6, count)
        return drawn(lambda axes: axes.plot(z, 1 / (1 + np.exp(-slope * z))))

    assert judge(sigmoid(50), sigmoid(200), "plot") is None
    assert judge(sigmoid(50, slope=1.3), sigmoid(200), "plot")


def test_axes_need_a_label_where_the_solution_has_one(reference):
    assert "The y axis has no label" in str(
        judge(drawn(line, ylabel=" "), reference, "plot").reason
    )
    assert "swapped" in str(judge(drawn(line, xlabel="Cost", ylabel="k"), reference, "plot").reason)
    assert judge(drawn(line, ylabel=""), reference, "plot", labels=False) is None
    assert judge(drawn(line, ylabel=""), drawn(line, ylabel=""), "plot") is None


def test_without_data_any_labelled_drawing_passes(reference):
    assert judge(drawn(lambda axes: axes.plot([1, 2])), reference, "plot", data=False) is None
    assert judge(drawn(), reference, "plot", data=False)


def test_colours_must_show_the_same_groups():
    reference = drawn(lambda axes: axes.scatter(X, Y, c=GROUPS))
    assert judge(drawn(per_group), reference, "plot", colours=True) is None
    for wrong in (line, lambda axes: axes.scatter(X, Y, c=np.sort(GROUPS))):
        assert "colours" in str(judge(drawn(wrong), reference, "plot", colours=True).reason)


def test_a_heat_map_is_compared_by_its_values():
    matrix = np.array([[109, 38], [40, 205]])
    reference = drawn(lambda axes: axes.imshow(matrix))
    mesh = drawn(lambda axes: axes.figure.colorbar(axes.pcolormesh(matrix)))
    assert judge(mesh.figure, reference, "plot") is None
    assert "transpose" in str(
        judge(drawn(lambda axes: axes.imshow(matrix.T)), reference, "plot").reason
    )


def test_anything_that_leads_to_the_axes_will_do(reference):
    axes = drawn(line)
    for value in (axes.figure, (axes.figure, axes), np.array([axes]), axes.lines[0]):
        assert judge(value, reference, "plot") is None
    assert "None, but should be a plot" in str(judge(None, reference, "plot").reason)


def test_every_panel_must_be_there_in_any_order():
    def panels(*heights):
        figure = Figure()
        for axes, y in zip(figure.subplots(len(heights), sharex=True), heights, strict=True):
            axes.plot(X, y)
        axes.set_xlabel("k")
        return figure

    reference = panels(Y, -Y)
    assert judge(panels(-Y, Y), reference, "plot") is None
    assert judge(panels(Y, Y), reference, "plot")
    assert "too few plots" in str(judge(drawn(line), reference, "plot").reason)


def test_an_empty_reference_is_refused():
    with pytest.raises(BrokenCheck, match="plot"):
        observe(drawn(), "plot", rules=True)


def test_a_check_does_not_inherit_the_last_ones_drawing():
    import matplotlib.pyplot as plt

    def body():
        plt.plot(X, Y)
        expect(plt).plot()

    assert run_body(body).observations == run_body(body).observations != ()


def test_an_author_can_require_dots_or_a_line(reference):
    def reason(step, solution):
        mismatch = judge(drawn(step), solution, "plot", style=True)
        return mismatch and str(mismatch.reason)

    dots, order = drawn(lambda axes: axes.scatter(X, Y)), [3, 0, 5, 1, 4, 2]
    assert reason(per_group, dots) is None
    assert "as dots" in reason(lambda axes: axes.plot(X, Y, "o-"), dots)
    assert "as dots" in reason(lambda axes: axes.bar(X, Y), dots)
    assert reason(lambda axes: axes.plot(X[::-1], Y[::-1], "o--"), reference) is None
    assert reason(lambda axes: (axes.scatter(X, Y), line(axes)), reference) is None
    assert "as a line" in reason(per_group, reference)
    assert "as a line" in reason(lambda axes: (per_group(axes), axes.plot(X[:2], Y[:2])), reference)
    assert "point to point" in reason(lambda axes: axes.step(X, Y), reference)
    assert "another order" in reason(lambda axes: axes.plot(X[order], Y[order]), reference)
    assert judge(drawn(per_group), reference, "plot", data=False, style=True)
