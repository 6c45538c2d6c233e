from pathlib import Path

from courses import answer, essay, graded, hand_in, make_course
from lms.downloads import grader

from grader.assignment.snapshot import released
from grader.course.config import Course
from grader.gradebook.outline import read_outline
from grader.record.marking.question import Question
from grader.record.marking.rubric import Item
from grader.record.transactions import transaction

OWN_WAY = """
def f(xs):
    seen, best = {}, None
    for position, x in enumerate(sorted(xs, reverse=True)):
        seen[x] = seen.get(x, 0) + position * 0 + 1
        if best is None or (seen[x], -x) > (seen[best], -best):
            best = x
    while len(seen) > 100 and not any(k < 0 for k in seen):
        seen.pop(max(seen))
    return [best][0]
"""
SOLVED = """
def f(xs):
    ### BEGIN SOLUTION
    counts = [(xs.count(x), -x) for x in set(xs)]
    if not counts:
        raise ValueError("empty")
    top = max(count for count, _ in counts)
    ties = sorted(-minus for count, minus in counts if count == top)
    return ties[0] if len(ties) else None
    ### END SOLUTION
"""
CELLS = [answer("f", SOLVED), graded("t", 1, "assert f([2, 1, 2]) == 2"), essay("why", 2, "So.")]
CONFIG = 'c.Deadlines.timezone = "Europe/Berlin"\nc.Grader.seed = "old"\n'


def question():
    course = Course.load()
    assignment = released(course, "hw")
    return Question(course, assignment, assignment.graded_cells[-1])


def test_a_new_term_has_the_teaching_and_none_of_the_students(tmp_path, monkeypatch):
    old = tmp_path / "ml-2030"
    pinned = (
        f'c.CourseDirectory.root = "{old}"\nc.CourseDirectory.db_url = "sqlite:///{old}/g.db"\n'
    )
    monkeypatch.chdir(make_course(old, CELLS, CONFIG + pinned))
    Path("source/hw.answers.py").write_text("# Known answers.\n")
    Path("term.toml").write_text(
        "slip_days = 2  # Be kind.\n[assignments.hw]\nopens = 2030-03-01\n"
    )
    grader("release", "hw", "--due", "2030-03-30 12:00")
    hand_in(old, "quirin7", {"f": OWN_WAY})
    grader("grade", "hw")
    grader("accommodate", "quirin7", "--days", 1)
    grader("export", "--out", "grades.csv")
    question().put_item(None, Item("mine", 2, "Names the tie"), "ta")
    for bad in (["inside"], [old], ["../test"], ["../new", "--days", -1]):
        grader("next-term", *bad, status=1)
    assert [path.name for path in tmp_path.iterdir()] == ["ml-2030"]

    grader("next-term", "../ml-2031", "--days", 371)
    monkeypatch.chdir(new := tmp_path / "ml-2031")
    assert not any(b"quirin7" in path.read_bytes() for path in new.rglob("*") if path.is_file())
    assert Path("source/hw.answers.py").exists() and "# Be kind." in Path("term.toml").read_text()
    course, gradebook = Course.load(), (old / "g.db").read_bytes()
    assert (course.root, course.course_id) == (new, "ml-2031")
    assert course.config.Grader.seed not in ("", "old")
    grader("release", "hw")
    assert "opens: 2031-03-07 00:00 CET\nhw due date: 2031-04-05 12:00 CEST" in grader("term")
    with transaction(course) as connection:
        rubric = question().rubric(connection, read_outline(connection, "hw"))
    assert [item.text for item in rubric.items] == ["Names the tie"]

    hand_in(new, "ann", {"f": OWN_WAY.replace("seen", "tally")})
    hand_in(new, "bob", {"f": SOLVED.replace("counts", "pairs")})
    hand_in(new, "cyd", {"f": "def f(xs):\n    return max(xs, key=xs.count)"})
    grader("grade", "hw")
    grader("report", "hw")
    page = Path("reports/hw.html").read_text()
    assert "<bdi>ann</bdi> and <bdi>quirin7 of ml-2030</bdi>" in page
    assert "<bdi>bob</bdi> and <bdi>the solution</bdi>" in page
    assert "<bdi>cyd</bdi> and" not in page and (old / "g.db").read_bytes() == gradebook
    old.rename(tmp_path / "archived")
    grader("report", "hw")
    assert "Not compared with ml-2030" in Path("reports/hw.html").read_text()
