"""A small course with a file exchange, and students who use the panel without a browser."""

import json
import re
import time
from html import unescape

from courses import answer, cell, essay, graded, make_course, text
from hub.people import PLUG_IN

from grader.course.config import Course
from grader.course.lock import lock
from grader.exchange import operations
from grader.grading.batch import grade_class
from grader.panel.actions import perform
from grader.panel.cards import Cards
from grader.panel.catalogue import Catalogue
from grader.panel.jobs import Jobs
from grader.release.build import release


def question(number, name, body, points):
    solution = f"def {name}(x):\n    ### BEGIN SOLUTION\n    return {body}\n    ### END SOLUTION"
    checks = f"""
        from grader import check, expect

        @check("{name.title()} of two")
        def _():
            expect({name}(2)).equal()

        ### BEGIN HIDDEN TESTS
        @check("{name.title()} of another number")
        def _():
            expect({name}(7919)).equal()
        ### END HIDDEN TESTS
    """
    return [
        text(f"## {number}. {name.title()}"),
        answer(name, solution),
        graded(f"{name}-tests", points, checks),
    ]


CELLS = [
    text("# Arithmetic\nWrite each function, then run the cell below it."),
    *question(1, "double", "2 * x", 4),
    *question(2, "cube", "x**3", 6),
    text("## 3. Why"),
    essay("why", 5, "### BEGIN SOLUTION\nBecause.\n### END SOLUTION"),
]
DOUBLE, CUBE = "def double(x):\n    return x + x", "def cube(x):\n    return x * x * x"
RIGHT = {"double": DOUBLE, "cube": CUBE, "why": "It follows from the definition."}
ONLY_FOR_TWO = "def double(x):\n    return x * x"


def make_campus(top):
    config = f'c.Exchange.root = "{top}/exchange"\nc.Deadlines.percent_per_day = 10\n{PLUG_IN}'
    course = Course.load(make_course(top / "course", CELLS, config))
    publish(course)
    return course


def publish(course):
    release(course, "hw")
    operations.publish_release(course, "hw")


def grade(course):
    with lock(course, "hw"):
        operations.collect(course, "hw")
    grade_class(course, "hw", jobs=1)
    operations.after_grading(course, "hw")


def fill_in(path, answers, *, save_as=None, add=()):
    notebook = json.loads(path.read_text())
    for data in notebook["cells"]:
        if (grade_id := data["metadata"].get("nbgrader", {}).get("grade_id")) in answers:
            data["source"] = answers[grade_id]
    notebook["cells"] += [cell(source) for source in add]
    (save_as or path).write_text(json.dumps(notebook, indent=1))


def words(html):
    visible = re.sub(r"<style>.*?</style>|<[^>]+>", " ", html, flags=re.DOTALL)
    return " ".join(unescape(visible).split())


class Panel:
    """The server's half of the panel, for a student whose home is `home`."""

    def __init__(self, home, settings):
        home.mkdir(parents=True, exist_ok=True)
        config = f'c.Exchange.cache = "{home}/.cache"\n{settings}\n{PLUG_IN}'
        (home / "nbgrader_config.py").write_text(config)
        self.home, self.notebook = home, home / "hw" / "hw.ipynb"
        self.cards = Cards(Catalogue(home), Jobs())

    def start(self, action, **fields):
        fields = {"course": "test", "assignment": "hw", **fields, "action": action}
        return perform(self.cards.catalogue, self.cards.jobs, fields)

    def press(self, action, **fields):
        return finished(self.start(action, **fields))

    def accept(self, question, **typed):
        assert question.accept, words(question.html)
        return self.press(**{**question.fields, **typed})

    def submit(self):
        """Agree to whatever is said, and return the receipt's dialog in words."""
        done = self.accept(self.press("submit").question).question
        assert done.title == "Submitted", words(done.html)
        return words(done.html)

    def text(self):
        self.cards.catalogue.forget()
        return words(self.cards.view()["html"])


def finished(job):
    while not job.outcome:
        time.sleep(0.02)
    return job.outcome
