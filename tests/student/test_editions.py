"""A release that changes after it was fetched."""

import json
import shutil

import pytest
from courses import make_course, text
from student.campus import CELLS, RIGHT, fill_in, publish, question


@pytest.mark.parametrize("knows_what_was_fetched", [True, False])
def test_updating_keeps_answers_and_own_cells(course, ann, knows_what_was_fetched):
    fill_in(ann.notebook, RIGHT, add=["scratch = 1"])
    if not knows_what_was_fetched:
        shutil.rmtree(ann.home / ".cache/test/.fetched")
    assert "staff have changed" not in ann.text()
    config = (course.root / "nbgrader_config.py").read_text()
    changed = json.loads(json.dumps(CELLS).replace("(2)", "(3)"))
    make_course(course.root, [*changed, text("A new part."), *question(4, "half", "x / 2", 1)])
    (course.root / "nbgrader_config.py").write_text(config)
    (course.root / "source/hw/data.csv").write_text("1,2\n")
    publish(course)
    assert "staff have changed" in ann.text()

    before = ann.notebook.read_bytes()
    assert ann.press("update").reload == "hw"
    sources = [cell["source"] for cell in json.loads(ann.notebook.read_text())["cells"]]
    assert {*RIGHT.values(), "scratch = 1", "A new part."} <= set(sources)
    assert len(sources) == len(CELLS) + 5 and "double(3)" in "".join(sources)
    assert (ann.home / "hw-backup-1/hw.ipynb").read_bytes() == before
    assert (ann.home / "hw/data.csv").exists()
    assert "staff have changed" not in (shown := ann.text()) and "4. Half Not answered" in shown


def test_a_deleted_notebook_can_be_had_again(ann):
    ann.notebook.unlink()
    assert "missing or damaged" in ann.text()
    ann.press("update")
    assert "missing" not in (shown := ann.text()) and "3 of 3 questions not answered" in shown
