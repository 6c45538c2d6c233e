from random import Random

from grader.demo.restyle import restyle

TRICKY = '''
import math
scale = 10

def f(values, power=2):
    """Uses total and count."""
    total, count = 0, 0
    for value in values:
        total = total + abs(value) ** power
        count += 1
    if not count: return math.nan
    shown = round(total / count, 3)
    squares = [scale * scale for scale in values]
    pick = lambda total: total + count
    label = f"{shown:>8}" + str(eval("squares"))
    return sorted(squares)[0] * scale + pick(1), label.strip().upper()
'''


def run(code):
    names = {}
    exec(code, names)
    return names["f"]([1, -2, 3], power=3), set(names)


def test_restyled_code_differs_and_behaves_the_same():
    styles = {restyle(TRICKY, Random(seed)) for seed in range(100)}
    assert len(styles) > 80
    assert all(run(style) == run(TRICKY) for style in styles)
