import matplotlib
import numpy as np
import pandas as pd
import pytest
from checks.judging import judge, observe, seeded
from courses import library
from hypothesis import given, settings
from hypothesis import strategies as st
from matplotlib.figure import Figure

matplotlib.use("agg")
# Seaborn and pandas pass matplotlib arguments that it has since renamed.
pytestmark = pytest.mark.filterwarnings("ignore::matplotlib.MatplotlibDeprecationWarning")
RANDOM = np.random.default_rng(0)
TABLE = pd.DataFrame(
    {
        "day": ["Wed", "Mon", "Tue"] * 20,
        "size": [8, 4, 6] * 20,
        "shift": ["late"] * 30 + ["early"] * 30,
        "sales": RANDOM.lognormal(size=60),
    }
)
MEANS = TABLE.groupby("day")["sales"].mean()
BY_SHIFT = TABLE.pivot_table("sales", "day", "shift")


def drawn(step):
    axes = Figure().subplots()
    step(axes)
    axes.set(xlabel="x", ylabel="y")
    return axes


def reason(step, solution, **options):
    mismatch = judge(drawn(step), drawn(solution), "plot", **options)
    return str(mismatch.reason) if mismatch else "passes"


def bars(labels, heights):
    return lambda axes: axes.bar(labels, heights)


@settings(seeded, max_examples=15)
@given(st.permutations(range(4)), st.permutations(range(4)))
def test_bars_pass_in_any_order_exactly_when_each_keeps_its_label(labels, heights):
    names, values = np.array(["a", "ab", "B", "b"]), np.array([1, 5, 2, 9])
    found = reason(bars(names[labels], values[heights]), bars(names, values))
    assert (found == "passes") == (labels == heights)


@pytest.mark.parametrize(
    ("step", "words"),
    [
        (bars(["Tuesday", "MON", "wed (n=20)"], MEANS.iloc[[1, 0, 2]]), "passes"),
        (lambda axes: MEANS[::-1].plot.bar(ax=axes), "passes"),
        (lambda axes: axes.bar([1, 3, 5], MEANS, tick_label=MEANS.index), "passes"),
        (lambda axes: [axes.bar(day, mean) for day, mean in MEANS[::-1].items()], "passes"),
        (bars(["Mon", "Tue", "Thu"], MEANS), "categories are missing"),
        (bars(["Mon", "Tue"], MEANS[:2]), "categories are missing"),
        (bars([*MEANS.index, "All"], [*MEANS, 1]), "more data"),
        (bars(range(3), MEANS), "no labels"),
        (lambda axes: MEANS.plot.barh(ax=axes), "swapped"),
    ],
)
def test_labels_may_be_spelt_freely_but_must_name_the_categories(step, words):
    assert words in reason(step, bars(MEANS.index, MEANS))


def test_codes_may_be_given_names_and_labels_may_be_waived():
    coded = pd.Series([3, 7])
    assert reason(bars(["No", "Yes"], [3, 7]), lambda axes: coded.plot.bar(ax=axes)) == "passes"
    assert reason(bars(range(3), MEANS), bars(MEANS.index, MEANS), labels=False) == "passes"


@pytest.mark.parametrize("column", ["day", "size"])
def test_seaborns_random_error_bars_do_not_count(column):
    seaborn = library("seaborn")
    means = TABLE.groupby(column)["sales"].mean()

    def default(axes, **options):
        seaborn.barplot(TABLE, x=column, y="sales", ax=axes, **options)

    assert observe(drawn(default), "plot", rules=True) == observe(
        drawn(default), "plot", rules=True
    )
    for right in (default, lambda axes: default(axes, capsize=0.1), bars(means.index, means)):
        assert reason(right, default, style=True) == reason(default, right) == "passes"
    assert "expected data" in reason(lambda axes: default(axes, estimator="median"), default)


def test_grouped_bars_are_matched_by_category_and_legend():
    seaborn = library("seaborn")

    def solution(axes):
        seaborn.barplot(TABLE, x="day", y="sales", hue="shift", ax=axes)

    swapped = BY_SHIFT.set_axis(["late", "early"], axis=1)
    assert reason(lambda axes: BY_SHIFT.plot.bar(ax=axes), solution) == "passes"
    assert reason(lambda axes: swapped.plot.bar(ax=axes), solution) != "passes"


@pytest.mark.parametrize("column", ["day", "size"])
def test_boxes_are_their_five_numbers_whoever_draws_them(column):
    seaborn = library("seaborn")
    groups = dict(iter(TABLE.groupby(column)["sales"]))

    def plain(labels, **options):
        return lambda axes: axes.boxplot(list(groups.values()), tick_labels=labels, **options)

    right = [
        lambda axes: TABLE.boxplot("sales", by=column, ax=axes),
        lambda axes: seaborn.boxplot(TABLE, x=column, y="sales", hue=column, ax=axes),
        plain(list(groups), notch=True, showmeans=True, showcaps=False, widths=0.9),
    ]
    for step in right:
        assert reason(step, right[0], style=True) == reason(right[0], right[1]) == "passes"
    assert "expected data" in reason(plain(list(groups)[::-1]), right[0])
    assert "expected data" in reason(plain(list(groups), whis=(0, 100)), right[0])


def test_grouped_boxes_are_matched_by_category_and_legend():
    seaborn = library("seaborn")

    def boxes(table, **options):
        return lambda ax: seaborn.boxplot(table, y="day", x="sales", hue="shift", ax=ax, **options)

    swapped = TABLE.assign(shift=TABLE["shift"].to_numpy()[::-1])
    assert reason(boxes(TABLE[::-1], gap=0.2), boxes(TABLE)) == "passes"
    assert reason(boxes(swapped), boxes(TABLE)) != "passes"


def test_the_cells_of_a_heat_map_are_matched_by_their_labels():
    seaborn = library("seaborn")

    def heat(table):
        return lambda axes: seaborn.heatmap(table, ax=axes)

    def image(axes):
        axes.imshow(BY_SHIFT[::-1])
        axes.set_xticks(range(2), BY_SHIFT.columns)
        axes.set_yticks(range(3), BY_SHIFT.index[::-1])

    assert reason(heat(BY_SHIFT.iloc[[1, 2, 0], ::-1]), heat(BY_SHIFT)) == "passes"
    assert reason(image, heat(BY_SHIFT)) == "passes"
    assert reason(heat(BY_SHIFT.set_axis(["Tue", "Mon", "Wed"])), heat(BY_SHIFT)) != "passes"
    assert "no labels" in reason(lambda axes: axes.imshow(BY_SHIFT), heat(BY_SHIFT))


def test_plotly_figures_are_read_like_any_other():
    express, objects = library("plotly.express"), library("plotly.graph_objects")
    means = MEANS.reset_index()
    pairs = [
        (express.bar(means[::-1], x="day", y="sales"), bars(MEANS.index, MEANS)),
        (express.histogram(TABLE, x="day", y="sales", histfunc="avg"), bars(MEANS.index, MEANS)),
        (express.box(TABLE, x="day", y="sales"), lambda ax: TABLE.boxplot("sales", "day", ax=ax)),
        (express.line(x=[1, 2, 4], y=[3, 1, 2]), lambda axes: axes.plot([1, 2, 4], [3, 1, 2])),
    ]
    for figure, step in pairs:
        assert judge(figure, drawn(step), "plot", style=True) is None
        assert judge(drawn(step), figure, "plot", style=True) is None
    dots = express.scatter(TABLE, x="size", y="sales", color="shift")
    plain = objects.Figure(objects.Scatter(x=TABLE["size"], y=TABLE["sales"], mode="markers"))
    assert judge(plain, dots, "plot", labels=False) is None
    assert "no labels" in str(judge(plain, dots, "plot").reason)
    assert "colours" in str(judge(plain, dots, "plot", colours=True).reason)
    assert judge(express.imshow(BY_SHIFT[::-1]), express.imshow(BY_SHIFT), "plot") is None
    assert judge(express.imshow(BY_SHIFT * 2), express.imshow(BY_SHIFT), "plot")
    assert judge(express.bar(x=MEANS.index[::-1], y=MEANS), pairs[0][0], "plot")


def test_bars_of_one_height_are_still_compared_closely():
    assert "expected data" in reason(bars(["a", "b"], [5, 5.2]), bars(["a", "b"], [5, 5]))
