"""Cells whose references version 0.1 wrote to visible-checks-format-1-plots.json."""

SETUP = """
import dataclasses
from matplotlib.figure import Figure
def drawn(method, *arguments, **options):
    axes = Figure().subplots()
    getattr(axes, method)(*arguments, **options)
    return axes
@dataclasses.dataclass
class Point:
    x: float
    double = property(lambda self: 2 * self.x)
"""
SOLUTIONS = {
    "bars": "drawn('bar', ['a', 'b'], [1, 5])",
    "line": "drawn('plot', [1, 2, 4], [3, 1, 2])",
    "stem": "drawn('plot', ['a', 'a'], [0, 2])",
    "box": "drawn('boxplot', [[1, 2, 3, 4, 20], [2, 3, 5]])",
    "heat": "drawn('imshow', [[1, 2], [3, 4]])",
    "point": "Point(1)",
}
TEST = "from grader import check, expect\n" + "".join(
    f"@check({name!r})\ndef _():\n    expect(answer).{'equal' if name == 'point' else 'plot'}()\n"
    for name in SOLUTIONS
)
ANSWERS = [
    *SOLUTIONS.values(),
    "drawn('bar', [0, 1], [1, 5])",
    "drawn('bar', ['b', 'a'], [5, 1])",
    "drawn('scatter', [4, 2, 1], [2, 1, 3])",
    "drawn('boxplot', [[1, 2, 3, 4, 20], [2, 4, 5]])",
    "drawn('pcolormesh', [[1, 2], [3, 4]])",
    "drawn('imshow', [[1, 3], [2, 4]])",
    "{'x': 1.0}",
    "Point(2)",
]
