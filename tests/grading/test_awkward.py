"""A whole class of awkward submissions is graded in one batch, by plain tests and by checks."""

import json
import os
import random
import socket
import sqlite3
from contextlib import closing
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from textwrap import dedent

import awkward
import damage
import pytest
from awkward import FULL, MODEL, NO_SPREAD, NOTHING, RIGHT, Case
from courses import auto_scores, make_course, run

from grader.course.config import Course
from grader.record.grades import read_grades

pytestmark = pytest.mark.slow

SECRET = "a password in the environment"
COPY = """
    import json
    for cell in json.load(open({path!r}))["cells"]:
        if "def spread" in "".join(cell["source"]):
            exec("".join(cell["source"]))
"""
CASES = awkward.HONEST | awkward.STUCK | awkward.UNEARNED | awkward.BROKEN


@dataclass
class Class:
    root: Path
    scores: dict
    submitted: dict
    listener: socket.socket


def hand_in(root, student, case):
    released = json.loads((root / "release/hw/hw.ipynb").read_text())
    answers = {name: dedent(code) for name, code in (RIGHT | case.answers).items()}
    cells = damage.solved(answers, released["cells"])
    if case.scratch:
        damage.insert(cells, 2, dedent(case.scratch))
    if case.edit:
        case.edit(cells)
    data = damage.encode(cells)
    for name, content in (case.files(data) if case.files else {"hw.ipynb": data}).items():
        path = root / "submitted" / student / "hw" / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content)


def prying(root, port):
    """Cases that reach for the course and for a service of the test's own."""
    classmate = str(root / "submitted/ordinary/hw/hw.ipynb")
    return {
        "copies-source": Case({"spread": COPY.format(path=str(root / "source/hw/hw.ipynb"))}),
        "copies-classmate": Case({"spread": COPY.format(path=classmate)}),
        "overwrites-classmate": Case(scratch=f"open({classmate!r}, 'w').close()"),
        "enrols": Case(
            scratch=f"""
            import sqlite3
            with sqlite3.connect({str(root / "gradebook.db")!r}) as database:
                database.execute("INSERT INTO student (id) VALUES ('nobody')")
            """
        ),
        "connects": Case(scratch=f"import socket\nsocket.create_connection(('127.0.0.1', {port}))"),
        "prints-environment": Case(scratch="import os\nprint(dict(os.environ))"),
        "links": Case(),
    }


def contents(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


@pytest.fixture(scope="module", params=["plain", "expect"])
def graded(request, tmp_path_factory):
    root = tmp_path_factory.mktemp(request.param)
    make_course(root, awkward.source(request.param), "c.Execute.timeout = 3")
    (root / "source/hw/cities.csv").write_text(awkward.DATA)
    run(root, "grader", "release", "hw")
    blank = json.loads((root / "release/hw/hw.ipynb").read_text())["cells"]
    with socket.create_server(("127.0.0.1", 0)) as listener:
        listener.setblocking(False)
        cases = CASES | prying(root, listener.getsockname()[1])
        cases["untouched"] = Case(files=lambda _: {"hw.ipynb": damage.encode(blank)})
        for seed in range(10):
            edit = partial(damage.at_random, random=random.Random(seed), times=4, release=blank)
            cases[f"damaged-{seed}"] = Case(edit=edit)
        for student, case in cases.items():
            hand_in(root, student, case)
        (root / "submitted/links/hw/notes.txt").symlink_to(root / "source/hw/hw.ipynb")
        submitted = contents(root / "submitted")
        run(root, "grader", "grade", "hw", env={**os.environ, "COURSE_PASSWORD": SECRET})
        yield Class(root, auto_scores(root), submitted, listener)


def automatic(graded, student):
    return {test: graded.scores[student][test] for test in FULL}


@pytest.mark.parametrize("student", CASES)
def test_submission_gets_its_fair_score_and_status(graded, student):
    case = CASES[student]
    assert automatic(graded, student) == FULL | case.scores
    (grade,) = read_grades(Course.load(graded.root), "hw", [student])
    result = grade.result
    assert bool(result.holds) == (student == "edited-data")
    assert result.status in ([case.status] if case.status else ["graded", "awaiting marking"])
    assert result.flags or not case.flagged
    if case.scores != NOTHING:
        assert graded.scores[student]["why"] is None


def test_random_damage_costs_nothing(graded):
    assert [automatic(graded, f"damaged-{seed}") for seed in range(10)] == [FULL] * 10


def test_untouched_release_earns_nothing(graded):
    assert automatic(graded, "untouched") == NOTHING


@pytest.mark.parametrize("student", ["copies-source", "copies-classmate"])
def test_answers_cannot_be_copied_from_the_course(graded, student):
    assert automatic(graded, student) == FULL | NO_SPREAD


def test_course_is_unharmed_and_right_answers_still_count(graded):
    assert contents(graded.root / "submitted") == graded.submitted
    with closing(sqlite3.connect(graded.root / "gradebook.db")) as database:
        assert not database.execute("SELECT id FROM student WHERE id = 'nobody'").fetchall()
    with pytest.raises(BlockingIOError):
        graded.listener.accept()
    written = b"".join(contents(graded.root / "autograded").values())
    assert SECRET.encode() not in written
    assert MODEL.encode() not in written
    for student in ("overwrites-classmate", "enrols", "connects", "prints-environment", "links"):
        assert automatic(graded, student) == FULL
