"""Random notebooks whose cells affect each other in every way that a shortcut could overlook."""

from random import Random

from courses import answer, cell, graded, locked

SETUP = """
import random
import numpy as np
from pathlib import Path
a = [1]
b = [2]
c = [3]
n = 1
rng = np.random.default_rng(1)
"""
MORE_SETUP = [
    "",
    "a.append(random.randrange(99))",
    "b = a",
    "Path('made.txt').write_text('s')\nhere = Path.cwd()",
    "log = open('made.txt', 'a')",
]
# {x} and {y} stand for lists, and {f} for an answer above.
EFFECTS = [
    "{x}.append(7)",
    "{x} = {y}",
    "{x} = list({y})",
    "box = {{'k': {x}}}\nbox['k'].append(4)",
    "held = [{x}]",
    "held[0].append(5)",
    "for item in ({x}, {y}):\n    item.append(0)",
    "[({x} := [k]) for k in (8,)]",
    "del {x}",
    "n += 1",
    "{x} = [random.randrange(99)]",
    "random.random(), np.random.rand()",
    "{x} = [int(np.random.randint(99))]",
    "rng.random()",
    "Path('made.txt').write_text(str({x}))",
    "np.savetxt('made.txt', [len({x})])",
    "np.set_printoptions(precision=2)",
    "{f}({x})",
    "{f}([])",
    "later = lambda: {x}.append(6)",
    "later()",
    "g = {f}",
    "g([])",
    "print(len({x}))",
    "1 / 0\n{x} = [0]",
]
UNBOUNDED = ["exec('{x}.append(9)')", "globals()['{x}'] = [9]", "%time {x}.append(9)"]
BODIES = [
    "return len(items)",
    "return len(items) + 1",
    "items.append(1)\n    return len(items)",
    "return len(items) + len({x})",
    "{x}.append(1)\n    return len(items)",
    "global n\n    n += 1\n    return n",
    "return len(items) + n",
    "return {f}(items)",
    "return {f}(items) + 1",
    "seen.append(1)\n    return len(seen)",
    "return int(rng.integers(99))",
    "Path('made.txt').write_text('f')\n    return len(items)",
]
VALUES = [
    "{g}([0])",
    "{g}([0, 0])",
    "{g}({x})",
    "{g}([0]), {x}",
    "{g}([0]), n",
    "{g}([0]), open('made.txt').read()",
    "{g}([0]), str(np.array([1 / 3]))",
    "{g}([0]), int(rng.integers(99))",
]
QUESTIONS = 4


def _filled(text, dice, number):
    earlier = f"f{dice.randrange(number)}" if number else "len"
    return text.format(x=dice.choice("abc"), y=dice.choice("abc"), f=earlier, g=f"f{number}")


def function(dice, number):
    body = _filled(dice.choice(BODIES[:2] * 2 + BODIES), dice, number)
    return f"def f{number}(items{', seen=[]' * ('seen' in body)}):\n    {body}"


def checks(dice, number):
    text = "from grader import check, expect\n"
    for name in "pq":
        value = _filled(dice.choice(VALUES[:2] * 2 + VALUES), dice, number)
        uses = [f"f{each}" for each in range(number)]
        words = f"weight={dice.randint(1, 3)}, hint='{dice.random()}'"
        body = f"try:\n        got = {value}\n    except (NameError, OSError):\n        got = None"
        text += f"@check('{name}', uses={uses}, {words})\ndef _():\n    {body}\n"
        text += "    expect(got).equal()\n"
    return text


def effect(dice, number):
    text = _filled(dice.choice(UNBOUNDED if dice.random() < 0.03 else EFFECTS), dice, number)
    return cell(text) | {"metadata": {"tags": ["raises-exception"]}}


def source(seed, with_asserts=False):
    dice = Random(seed)
    cells = [locked("setup", SETUP + dice.choice(MORE_SETUP))]
    for number in range(QUESTIONS):
        cells.append(answer(f"f{number}", function(dice, number)))
        cells += [effect(dice, number + 1) for _ in range(dice.randrange(3))]
        value = _filled(dice.choice([*VALUES, "{g}([0]), random.random()"]), dice, number)
        is_assert = with_asserts and dice.random() < 0.25
        test = f"hash(str([{value}])) % 999" if is_assert else checks(dice, number)
        cells.append(graded(f"t{number}", 6, test))
        cells += [effect(dice, number + 1) for _ in range(dice.randrange(3))]
    return cells


def answers(seed):
    """Some of the answers replaced, and some of those with a statement that has an effect."""
    dice, given = Random(seed), {}
    for number in dice.sample(range(QUESTIONS), dice.randint(1, 2)):
        extra = "".join(effect(dice, number + 1)["source"] for _ in range(dice.random() < 0.3))
        given[f"f{number}"] = f"{function(dice, number)}\n{extra}"
    return given


def changed(cells, seed):
    """The same notebook with other checks in one cell."""
    dice = Random(seed)
    number = dice.randrange(QUESTIONS)
    new = graded(f"t{number}", 6, checks(dice, number))
    return [new if each["metadata"] == new["metadata"] else each for each in cells]
