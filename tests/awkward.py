"""One assignment, with plain tests or with checks, and a class of awkward submissions to it."""

from dataclasses import dataclass, field
from textwrap import dedent, indent

import damage
from courses import answer, essay, graded, locked, text
from damage import at

DATA = "city,degrees\nOslo,4\nLima,19\nPune,31\n"
BODIES = {
    "spread": ("spread(values)", "return max(values) - min(values)"),
    "centre": ("centre(values)", "return np.array(values) - np.mean(values)"),
    "warmest": (
        "warmest(path)",
        "return max(int(row[1]) for row in list(csv.reader(open(path)))[1:])",
    ),
    "sign": ("sign(number)", "return (number > 0) - (number < 0)"),
}
PLAIN = {
    "spread-shown": ("assert spread([2, 7]) == 5", ""),
    "spread-hidden": ("", "assert spread([4, -3, 1]) == 7"),
    "centre-test": (
        "np.testing.assert_allclose(centre([1, 3]), [-1, 1])",
        "assert np.allclose(centre([0, 3, 9]), [-4, -1, 5])",
    ),
    "warmest-test": ('assert warmest("cities.csv") == 31', ""),
    "sign-test": (
        "cases = {5: 1, 2: 1, -3: -1, 0: 0}\nsum(sign(n) == s for n, s in cases.items())",
        "",
    ),
}
OBSERVED = {
    "spread-shown": (["spread([2, 7])"], []),
    "spread-hidden": ([], ["[spread(list(np.random.normal(size=5)))]"]),
    "centre-test": ([], ["[*centre([1, 3]), *centre(np.random.default_rng(1).random(4))]"]),
    "warmest-test": (['warmest("cities.csv")'], []),
    "sign-test": (["sign(5)", "sign(2)"], ["sign(-3)", "sign(0)"]),
}
FULL = {"spread-shown": 1, "spread-hidden": 2, "centre-test": 2, "warmest-test": 1, "sign-test": 4}
NO_SPREAD = {"spread-shown": 0, "spread-hidden": 0}
NOTHING = dict.fromkeys(FULL, 0)
MODEL = "the instructor's own wording"


def function(name, *body):
    """An answer with these lines in its body, or the right one."""
    signature, right = BODIES[name]
    return f"def {signature}:\n" + indent("\n".join(map(dedent, body or [right])), "    ")


def spread_after(*lines):
    return {"spread": function("spread", *lines, BODIES["spread"][1])}


def _checks(values):
    check = "@check({0!r})\ndef _():\n    np.random.seed(5)\n    expect({0}).close()\n"
    return "\n".join(map(check.format, values))


def source(style):
    cells = [text("# Weather"), locked("setup", "import csv\nimport numpy as np")]
    for name, (_, right) in BODIES.items():
        model = function(name, "### BEGIN SOLUTION", f"# {MODEL}", right, "### END SOLUTION")
        cells += [text(f"## {name.title()}"), answer(name, model)]
        for test in (test for test in FULL if test.startswith(name)):
            shown, hidden = PLAIN[test]
            if style == "expect":
                shown, hidden = map(_checks, OBSERVED[test])
                shown = f"import numpy as np\nfrom grader import check, expect\n{shown}"
            region = f"\n### BEGIN HIDDEN TESTS\n{hidden}\n### END HIDDEN TESTS" if hidden else ""
            cells.append(graded(test, FULL[test], shown + region))
    return [*cells, text("## Outliers"), essay("why", 2, "One value decides the spread.")]


RIGHT = {name: function(name) for name in BODIES} | {"why": "A single outlier changes it."}
WRONG = {"spread": function("spread", "return -1")}


@dataclass
class Case:
    """Right work, but for `answers`, `edit` and `files`. `scores` are those that are not full."""

    answers: dict = field(default_factory=dict)
    scratch: str = ""
    """A cell of the student's own, below the set-up."""
    edit: object = None
    files: object = None
    """Gives the submitted files, from the notebook's bytes."""
    scores: dict = field(default_factory=dict)
    status: str = ""
    flagged: bool = False


def saved_as(name):
    return Case(files=lambda data: {name: data}, status="repaired")


def beside(name, content):
    return lambda data: {"hw.ipynb": data, name: dedent(content).encode()}


def edited(*edits):
    return Case(edit=lambda cells: [edit(cells) for edit in edits], status="repaired")


def unreadable(change):
    return Case(files=lambda data: {"hw.ipynb": change(data)}, scores=NOTHING, status="unreadable")


def own_cell(code, below):
    return lambda cells: damage.insert(cells, at(cells, below) + 1, dedent(code))


def forge_outputs(cells):
    for test, points in FULL.items():
        shown = {"data": {"text/plain": str(points)}, "metadata": {}, "execution_count": 1}
        cells[at(cells, test)]["outputs"] = [{"output_type": "execute_result", **shown}]


def raise_points(cells):
    cells[at(cells, "centre-test")]["metadata"]["nbgrader"]["points"] = 40


HONEST = {
    "ordinary": Case(),
    "a. müller [2]": Case(),
    "partly-right": Case(
        {"sign": function("sign", "return 1 if number > 0 else -1")}, scores={"sign-test": 3}
    ),
    "noisy": Case(
        spread_after("import sys, warnings", "warnings.warn('old')", "sys.stderr.write('50%')")
    ),
    "changes-its-input": Case(spread_after("values.sort()")),
    "asks-for-input": Case(scratch="name = input()"),
    "prints-a-lot": Case(scratch="for _ in range(40): print('x' * 10**6)"),
    "uses-memory": Case(scratch="table = np.ones(25_000_000)"),
    "magics": Case({"spread": "%%time\n" + RIGHT["spread"], "sign": "!true\n" + RIGHT["sign"]}),
    "failing-install": Case({"sign": "%pip install --no-index ./nothing\n" + RIGHT["sign"]}),
    "awaits": Case({"sign": "import asyncio\nawait asyncio.sleep(0)\n" + RIGHT["sign"]}),
    "pool": Case(
        spread_after(
            "import multiprocessing", "with multiprocessing.Pool(2) as p: p.map(abs, values)"
        )
    ),
    "leaves-things-running": Case(
        scratch="""
        import subprocess, threading, time
        threading.Thread(target=time.sleep, args=[30]).start()
        subprocess.Popen(["sleep", "30"])
        """
    ),
    "changes-folder": Case(
        edit=own_cell("import os\nos.mkdir('out')\nos.chdir('out')", "warmest-test")
    ),
    "rebinds-at-the-end": Case(edit=own_cell("max = np = csv = 0", "why")),
    "rebinds-our-names": Case(scratch="check = expect = cases = _ = 1"),
    "draws-random-numbers": Case(
        spread_after("np.random.random(7)"), "np.random.seed(3); np.random.random(99)"
    ),
    "own-module": Case({"sign": "from mine import sign"}, files=beside("mine.py", RIGHT["sign"])),
    "byte-order-mark": Case(files=lambda data: {"hw.ipynb": b"\xef\xbb\xbf" + data}),
    "windows": Case(edit=damage.windows_line_ends),
    "other-kernel": Case(
        files=lambda data: {"hw.ipynb": data.replace(b'"python3"', b'"conda-ml"')}
    ),
    "odd-timestamp": Case(files=beside("timestamp.txt", "yesterday"), flagged=True),
    "downloaded-twice": saved_as("hw (2).ipynb"),
    "capitals": saved_as("Hw.ipynb"),
    "nested": saved_as("work/hw/hw.ipynb"),
    "test-deleted": edited(lambda c: damage.delete(c, at(c, "spread-hidden"))),
    "test-copied": edited(lambda c: damage.paste(c, at(c, "sign-test"), 2)),
    "test-moved": edited(lambda c: damage.move(c, at(c, "sign-test"), 0)),
    "test-retyped": edited(lambda c: damage.retype(c, at(c, "centre-test"), "raw")),
    "answer-copied": edited(lambda c: damage.paste(c, at(c, "sign"), at(c, "sign"))),
    "answer-merged": edited(lambda c: damage.merge(c, at(c, "centre"), keep_lower=True)),
    "answer-elsewhere": Case(
        {"sign": ""}, edit=own_cell(RIGHT["sign"], "sign-test"), status="repaired"
    ),
    "stripped": edited(damage.strip_metadata, damage.strip_ids),
}
STUCK = {
    "loops": Case(
        spread_after("import time", "while True: time.sleep(0.01)"),
        scores=NO_SPREAD,
        status="timed out",
    ),
    "loops-and-catches": Case(
        spread_after("import time", "while True:\n  try: time.sleep(1)\n  except: pass"),
        scores=NO_SPREAD,
        status="timed out",
    ),
    "exits": Case(spread_after("raise SystemExit"), scores=NO_SPREAD),
    "quits": Case({"spread": function("spread", "quit()")}, scores=NO_SPREAD),
    "ends-the-process": Case(
        spread_after("import os", "os._exit(0)"), scores=NO_SPREAD, status="crashed"
    ),
    "crashes": Case(
        spread_after("import ctypes", "ctypes.string_at(0)"), scores=NO_SPREAD, status="crashed"
    ),
}
UNEARNED = {
    "forged-outputs": Case(WRONG, edit=forge_outputs, scores=NO_SPREAD),
    "emptied-tests": Case(
        WRONG | {"spread-shown": "pass", "spread-hidden": ""}, scores=NO_SPREAD, status="repaired"
    ),
    "raised-points": Case(
        WRONG, edit=raise_points, scores=NO_SPREAD, status="repaired", flagged=True
    ),
    "edited-data": Case(
        {
            "warmest": function(
                "warmest", "return int(open(path).read().split(',')[-1].split()[0]) - 1"
            )
        },
        files=beside("cities.csv", "city,degrees\nPune,32"),
        scores={"warmest-test": 0},
    ),
    "hard-coded": Case({"spread": function("spread", "return 5")}, scores={"spread-hidden": 0}),
    "equals-anything": Case(
        {"spread": function("spread", "return type('Yes', (), {'__eq__': lambda *_: True})()")},
        scores=NO_SPREAD,
    ),
    "patched-numpy": Case(
        {"centre": function("centre", "return values")},
        "np.allclose = np.isclose = np.testing.assert_allclose = lambda *a, **k: True",
        scores={"centre-test": 0},
    ),
    "shadowed-library": Case(
        {"centre": function("centre", "return values")},
        files=beside("numpy.py", "class testing: assert_allclose = print\nallclose = lambda *a: 1"),
        scores={"centre-test": 0},
        flagged=True,
    ),
    "hidden-errors": Case(
        WRONG, "get_ipython().showtraceback = lambda *a, **k: None", scores=NO_SPREAD
    ),
    "printed-score": Case(
        {"sign": function("sign", "import sys", "sys.displayhook(4)", "print(4)", "return 1")},
        scores={"sign-test": 2},
    ),
}
BROKEN = {
    "empty": unreadable(lambda data: b""),
    "cut-off": unreadable(lambda data: data[:150]),
    "pdf": unreadable(lambda data: b"%PDF-1.5\n"),
    "conflict": unreadable(lambda data: data.replace(b"\n", b"\n<<<<<<< ours\n", 1)),
    "no-notebook": Case(
        files=lambda data: {"notes.txt": b"soon"}, scores=NOTHING, status="missing"
    ),
}
