"""Grade on arrival."""

import shutil
from datetime import UTC, datetime

from courses import hand_in
from serving import eventually, serving

from grader.course.config import Course
from grader.exchange import folders
from grader.record.grades import read_grades

RIGHT = {"double": "def double(x): return 2 * x", "square": "def square(x): return x * x"}


def submit(root, student, answers):
    """Put an attempt in the exchange whole, and return its place there."""
    (root.parent / "home" / "release").mkdir(parents=True, exist_ok=True)
    shutil.copytree(root / "release", root.parent / "home" / "release", dirs_exist_ok=True)
    folder, now = hand_in(root.parent / "home", student, answers), datetime.now(UTC)
    (folder / "timestamp.txt").write_text(stamp := f"{now:%Y-%m-%d %H:%M:%S.%f} UTC")
    return folder.rename(folders.prepare(Course.load(root)) / f"inbound/{student}+hw+{stamp}")


def finals(root):
    return {g.student: g.total for g in read_grades(Course.load(root), "hw") if g.final}


def test_work_is_graded_as_it_comes_unless_it_would_replace_a_published_grade(root):
    with (root / "nbgrader_config.py").open("a") as config:
        config.write(f'\nc.Exchange.root = "{root.parent}/exchange"\nc.Execute.timeout = 600\n')
    attempts = root / ".grader" / "hw" / "attempts"
    submit(root, "ann", {"double": RIGHT["double"]})
    with serving(root) as staff:
        eventually(lambda: finals(root) == {"ann": 3})
        staff.run("a/hw/publish")
        entry = submit(root, "ann", RIGHT)
        eventually(lambda: len(list(attempts.glob("ann/[!.]*"))) == 2)
        shutil.rmtree(entry)
        assert "after their grade was published: ann" in staff.page("a/hw")
        assert "ann" in staff.submit("a/hw/collect", 409)["confirm"]
        assert finals(root) == {"ann": 3}
        staff.run("a/hw/collect", confirmed="yes")

        submit(root, "bob", {"double": "import time; time.sleep(500)"})
        eventually((root / "submitted" / "bob" / "hw").is_dir)
        submit(root, "cat", RIGHT)
        eventually(lambda: finals(root) == {"ann": 8, "cat": 8})
