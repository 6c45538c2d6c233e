import json

import pytest
from courses import KERNEL, cell, essay, text

from grader.assignment.answers import answers_given
from grader.assignment.snapshot import assemble
from grader.notebook.parse import read_notebook
from grader.repair.repaired_submission import repair
from grader.repair.submission import Submission

TASK = cell("Analyse the data.", "markdown", grade_id="task", task=True, locked=True, points=3)


def saved(cells):
    notebook = {"cells": cells, "metadata": KERNEL, "nbformat": 4, "nbformat_minor": 4}
    return json.dumps(notebook).encode()


def answers(written, *added, attachments=None, files=None):
    release = {"hw": read_notebook(saved([essay("why", 1, "YOUR ANSWER HERE"), TASK]))}
    assignment = assemble("hw", release, {"hw": {"task": TASK["source"]}}, {}, {})
    cells = [essay("why", 1, written) | {"attachments": attachments or {}}, TASK, *added]
    work = repair(Submission({"hw.ipynb": saved(cells), **(files or {})}), release)
    return {key[1]: answer for key, answer in answers_given(work, assignment).items()}


def test_the_answer_to_a_task_is_the_added_cells():
    found = answers("Because.", text("My analysis"), cell("print(1)"))
    assert found["task"].text == "My analysis\n\nprint(1)"
    assert found["why"].text == "Because."


def test_a_task_without_added_cells_is_left_to_a_person():
    assert not answers("Because.")["task"].is_untouched


@pytest.mark.parametrize("link", ["![](attachment:a%20b.png)", '<img src="attachment:a b.png">'])
def test_another_pasted_picture_is_another_answer(link):
    first, same, other = (
        answers(link, attachments={"a b.png": {"image/png": data}})["why"]
        for data in ("AAAA", "AAAA", "BBBB")
    )
    assert first == same != other


def test_another_picture_file_is_another_answer():
    first, other = (
        answers("![](img/p.png)", files={"img/p.png": data})["why"] for data in (b"1", b"2")
    )
    assert first.pictures != other.pictures


def test_pictures_that_are_not_shown_do_not_count():
    attached = {"a.png": {"image/png": "AAAA"}}
    assert not answers("Because.", attachments=attached, files={"p.png": b"1"})["why"].pictures
