"""A small assignment, and what editors and stray keys do to a notebook.

A damage changes a list of cells, as JSON, in place.
"""

import copy
import json
from contextlib import suppress
from itertools import pairwise

from courses import KERNEL, answer, cell, essay, graded, locked, text

from grader.notebook.parse import read_notebook
from grader.repair.repaired_submission import repair
from grader.repair.submission import Submission

BLANK = "# YOUR CODE HERE\nraise NotImplementedError()"
INDENTED = "    # YOUR CODE HERE\n    raise NotImplementedError()"
RELEASE = [
    text("# Temperatures"),
    locked("setup", "import math\nREADINGS = [3, 9, 6, 14]"),
    text("## 1. Spread\n\nReturn the distance between the extremes."),
    answer("spread", f"def spread(values):\n{INDENTED}"),
    graded("spread-test", 1, "assert spread([2, 7]) == 5"),
    graded("spread-more", 2, "# More tests.\nassert spread(READINGS) == 11"),
    text("## 2. Warmest\n\nStore the highest reading in `result`."),
    answer("warmest", BLANK),
    graded("warmest-test", 1, "assert result == 14\ndel result"),
    text("## 3. Half\n\nStore half the spread, rounded up, in `result`."),
    answer("half", f"result = None\n{BLANK}"),
    graded("half-test", 1, "assert result == 6"),
    text("## 4. Fahrenheit\n\nConvert a reading."),
    answer("convert", f"FREEZING = 32\n\ndef fahrenheit(celsius):\n{INDENTED}"),
    graded("convert-test", 2, "boiling = fahrenheit(100)\nassert boiling == 212"),
    text("## 5. Outliers\n\nWhy is the spread a fragile measure?"),
    essay("why", 2, "YOUR ANSWER HERE"),
]
RIGHT = {
    "spread": "def spread(values):\n    low = min(values)\n\n    return max(values) - low",
    "warmest": "ordered = sorted(READINGS)\nresult = ordered[-1]",
    "half": "result = math.ceil(spread(READINGS) / 2)",
    "convert": "FREEZING = 32\n\ndef fahrenheit(celsius):\n    return celsius * 9 / 5 + FREEZING",
    "why": "One faulty reading decides it.\n\nThe quartiles would ignore that reading.",
}
FULL = {"spread-test": 1, "spread-more": 2, "warmest-test": 1, "half-test": 1, "convert-test": 2}


def grade_id(data):
    return data["metadata"].get("nbgrader", {}).get("grade_id")


def solved(answers=RIGHT, release=RELEASE):
    cells = [{"id": f"{n}-id", **data} for n, data in enumerate(copy.deepcopy(release))]
    for data in cells:
        data["source"] = answers.get(grade_id(data), "".join(data["source"]))
    return cells


def encode(cells, metadata=KERNEL):
    document = {"cells": cells, "metadata": metadata, "nbformat": 4, "nbformat_minor": 5}
    return json.dumps(document, indent=1).encode()


def repaired(cells, release=RELEASE):
    original = read_notebook(encode(solved({}, release)))
    work = repair(Submission({"hw.ipynb": encode(cells)}), {"hw": original})
    tagged = [each for each in work.notebooks["hw"].cells if "nbgrader" in each.metadata]
    assert sorted(each.grade_id for each in tagged) == sorted(original.by_grade_id())
    for each in tagged:
        released = original.by_grade_id()[each.grade_id]
        assert (each.cell_type, each.metadata) == (released.cell_type, released.metadata)
        assert each.is_answer or each.source == released.source
    return work


def earned(work):
    namespace, scores = {}, {}
    for each in work.notebooks["hw"].cells:
        try:
            exec(each.source if each.cell_type == "code" else "", namespace)
            scores[each.grade_id] = each.points
        except Exception:
            scores[each.grade_id] = 0
    return {
        each.grade_id: scores[each.grade_id] for each in work.notebooks["hw"].cells if each.is_test
    }


def source(work, grade_id):
    return work.notebooks["hw"].by_grade_id()[grade_id].source


def at(cells, name):
    return [grade_id(data) for data in cells].index(name)


def delete(cells, position):
    del cells[position]


def move(cells, position, to):
    cells.insert(to, cells.pop(position))


def paste(cells, position, to):
    cells.insert(to, {**copy.deepcopy(cells[position]), "id": f"pasted-{len(cells)}-{to}"})


def insert(cells, position, source, kind="code"):
    cells.insert(position, {**cell("", kind), "source": source})


def retype(cells, position, kind):
    kept = {key: value for key, value in cells[position].items() if key in ("id", "metadata")}
    cells[position] = {**cell("", kind), **kept, "source": cells[position]["source"]}


def merge(cells, position, keep_lower=False):
    """Merge a cell with the one below. The selected one keeps its type, id and metadata."""
    upper, lower = cells[position : position + 2]
    source = f"{upper['source']}\n\n{lower['source']}"
    cells[position : position + 2] = [{**(lower if keep_lower else upper), "source": source}]


def split(cells, position, line):
    """Split a cell as JupyterLab does: both halves have the metadata."""
    lines = cells[position]["source"].split("\n")
    paste(cells, position, position)
    cells[position]["source"] = "\n".join(lines[:line]).strip("\n")
    cells[position + 1]["source"] = "\n".join(lines[line:]).strip("\n")


def answer_elsewhere(cells, name, to, left=None):
    """Write an answer in a new cell, and leave `left` or the placeholder in its own."""
    own = cells[at(cells, name)]
    source = own["source"]
    own["source"] = RELEASE[at(RELEASE, name)]["source"] if left is None else left
    insert(cells, to, source, own["cell_type"])


def strip_metadata(cells):
    for data in cells:
        data["metadata"] = {}


def strip_ids(cells):
    for data in cells:
        data.pop("id", None)


def renumber(cells):
    for number, data in enumerate(cells):
        data["id"] = f"c{number}"


def windows_line_ends(cells):
    for data in cells:
        data["source"] = data["source"].replace("\n", "\r\n")


def at_random(cells, random, times, release=RELEASE):
    """Damage right work in ways that leave no doubt about what the student answered."""
    untouched = [data["id"] for data in cells]
    answers = [data["id"] for data in cells if data["metadata"].get("nbgrader", {}).get("solution")]
    blanks = {grade_id(data): "".join(data["source"]) for data in release}

    def pick(among):
        chosen = [n for n, data in enumerate(cells) if data.get("id") in among]
        chosen = [n for n in chosen if cells[n]["id"] in untouched]
        if not chosen:
            raise LookupError
        position = random.choice(chosen)
        untouched.remove(cells[position]["id"])
        return position

    def anywhere():
        inside_function = [n for n, data in enumerate(cells) if data["source"].startswith(" ")]
        return random.choice([n for n in range(len(cells) + 1) if n not in inside_function])

    def move_any():
        moving = cells.pop(pick(untouched))
        cells.insert(anywhere(), moving)

    def merge_any():
        upper = pick(below)
        if pick([below[cells[upper]["id"]]]) == upper + 1:
            merge(cells, upper, keep_lower=random.random() < 0.5)

    def split_answer():
        position = pick(answers)
        split(cells, position, random.randint(1, max(cells[position]["source"].count("\n"), 1)))

    def beside_answer(action):
        position = pick(answers)
        action(position, grade_id(cells[position]), position + random.randint(0, 1))

    def blank_copy(position, name, to):
        paste(cells, position, to)
        cells[to]["source"] = blanks[name]

    below = dict(pairwise(untouched))
    given = [name for name in untouched if name not in answers]
    damages = [
        lambda: delete(cells, pick(given)),
        move_any,
        lambda: paste(cells, pick(given), anywhere()),
        lambda: retype(cells, pick(untouched), random.choice(["code", "markdown", "raw"])),
        lambda: cells[pick(given)].update(source=random.choice(["", "pass"])),
        lambda: insert(cells, anywhere(), random.choice(["", "print(1 / 0)", "note = 'later'"])),
        lambda: beside_answer(lambda position, _, to: paste(cells, position, to)),
        lambda: beside_answer(lambda _, name, to: answer_elsewhere(cells, name, to, blanks[name])),
        lambda: beside_answer(blank_copy),
        merge_any,
        split_answer,
    ]
    for damage in random.choices(damages, k=times):
        with suppress(LookupError):
            damage()
    for damage in (strip_metadata, random.choice([strip_ids, renumber]), windows_line_ends):
        if random.random() < 0.3:
            damage(cells)
