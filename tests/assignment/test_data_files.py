import json
import shutil
import tracemalloc

import msgspec
import pytest
from courses import answer, auto_scores, graded, hand_in, make_course, run

from grader.assignment.data_files import CHUNK, DataFiles
from grader.assignment.snapshot import released
from grader.course.config import Course
from grader.release.build import release
from grader.release.leaks import leaks
from grader.repair import submission

SOLUTION = "    return sum(len(path.read_text()) for path in Path('data').rglob('*.txt'))"
CELLS = [
    answer(
        "size",
        "from pathlib import Path\ndef size():\n"
        f"    ### BEGIN SOLUTION\n{SOLUTION}\n    ### END SOLUTION",
    ),
    graded("size-test", 2, "assert size() == 1200"),
]
RIGHT = f"from pathlib import Path\ndef size():\n{SOLUTION}"


@pytest.mark.parametrize("count", [0, 3, 16, 70_000])
def test_files_are_digested_as_if_they_were_in_the_snapshot(count):
    files = {f"{n}": b"" for n in range(count)}
    files |= {"é" * n: b"x" * n**2 for n in (15, 16, 17, 127, 128, 256)} if count else {}
    assert b"".join(DataFiles(files).packed()) == msgspec.msgpack.encode(files, order="sorted")


@pytest.fixture(scope="module")
def bulky(tmp_path_factory):
    root = make_course(tmp_path_factory.mktemp("bulky"), CELLS)
    for number in range(1200):
        path = root / "source" / "hw" / "data" / str(number % 3) / f"{number}.txt"
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text("x")
    release(Course.load(root), "hw")
    return root


def test_a_class_shares_one_copy_of_bulky_data_and_cannot_change_it(bulky, tmp_path, monkeypatch):
    from grader.grading.batch import grade_class

    root = shutil.copytree(bulky, tmp_path / "moved")
    shutil.rmtree(root / "source")
    monkeypatch.setattr(submission, "MAX_ENTRIES", 50)
    hand_in(root, "ann", {"size": f"{RIGHT}\nPath('data/0/0.txt').write_text('spoilt')"})
    hand_in(root, "bob", {"size": RIGHT})
    (hand_in(root, "cy", {"size": RIGHT}) / "data" / "0" / "own.md").write_text("mine")
    grade_class(Course.load(root), "hw", jobs=1)
    assert auto_scores(root) == {name: {"size-test": 2} for name in ("ann", "bob", "cy")}
    for student in ("ann", "bob", "cy"):
        assert (root / "autograded" / student / "hw/data/0/0.txt").read_text() == "x"
    assert (root / "autograded/cy/hw/data/0/own.md").read_text() == "mine"
    kept = [path for path in (root / "autograded").rglob("*.txt") if not path.is_symlink()]
    assert not kept
    assert not grade_class(Course.load(root), "hw").graded


def test_lost_data_stops_grading_until_the_next_release(bulky, tmp_path):
    root = shutil.copytree(bulky, tmp_path / "course")
    hand_in(root, "ann", {"size": RIGHT})
    next((root / ".grader/hw/files").glob("*/data/0/0.txt")).unlink()
    assert "Release the assignment again" in run(root, "grader", "grade", "hw", status=1)
    release(Course.load(root), "hw")
    run(root, "grader", "grade", "hw")
    assert auto_scores(root) == {"ann": {"size-test": 2}}


def test_a_leak_is_found_between_two_pieces_of_a_file_that_is_never_held_whole(bulky, tmp_path):
    from dataclasses import replace

    assignment = released(Course.load(bulky), "hw")
    with (tmp_path / "big.csv").open("w") as file:
        file.write("1, 2.5\n" * (30 * CHUNK // 7))
        file.write(" " * (31 * CHUNK - 20 - file.tell()) + json.dumps(SOLUTION))
    tracemalloc.start()
    try:
        found = list(leaks(replace(assignment, files=DataFiles.scan(tmp_path, []))))
        assert tracemalloc.get_traced_memory()[1] < 10 * CHUNK
    finally:
        tracemalloc.stop()
    assert found == ["big.csv shows the solution of size"]
