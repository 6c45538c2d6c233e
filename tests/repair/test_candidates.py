import pytest
from courses import answer, graded, text
from damage import RIGHT, encode, solved

from grader.notebook.parse import read_notebook
from grader.repair.repaired_submission import repair
from grader.repair.submission import Submission

BLANK = encode(solved({}))
DONE = encode(solved())
HALF = encode(solved({"spread": RIGHT["spread"]}))
WORDS = [text("# Words"), text("Count them."), answer("count", ""), graded("t", 1, "assert count")]
WORDS_DONE = encode(solved({"count": "count = 3"}, WORDS))
ONE = {"hw": read_notebook(BLANK)}
TWO = ONE | {"hw2": read_notebook(encode(solved({}, WORDS)))}


def answers(work, name="hw"):
    return {cell.grade_id: cell.source for cell in work.notebooks[name].cells if cell.is_answer}


@pytest.mark.parametrize(
    "path",
    ["hw (1).ipynb", "HW.IPYNB", "Untitled.ipynb", "a/b/hw.ipynb", "hw.ipynb.txt", "hw.json", "hw"],
)
def test_only_notebook_is_graded_whatever_its_name(path):
    work = repair(Submission({path: DONE}), ONE)
    assert answers(work) == RIGHT
    assert work.repairs == (f"{path!r} was graded as hw.ipynb.",)
    assert (work.flags, work.files) == ((), {})


@pytest.mark.parametrize(
    ("files", "best"),
    [
        ({"hw.ipynb": BLANK, "hw-Copy1.ipynb": DONE}, "hw-Copy1.ipynb"),
        ({"hw.ipynb": HALF, "final.ipynb": DONE}, "final.ipynb"),
        ({"hw.ipynb": DONE, "old.ipynb": HALF}, "hw.ipynb"),
        ({"hw.ipynb": DONE, "hw (1).ipynb": DONE + b"\n"}, "hw.ipynb"),
        ({"hw (9).ipynb": DONE + b"\n", "hw (10).ipynb": DONE}, "hw (10).ipynb"),
        ({"hw.ipynb": b"", "backup/hw.ipynb": DONE}, "backup/hw.ipynb"),
    ],
)
def test_better_of_two_candidates_is_graded_and_flagged(files, best):
    work = repair(Submission(files), ONE)
    assert answers(work) == RIGHT
    assert work.flags[0].startswith(f"{best!r} was graded as the best match")
    assert "hw.ipynb" not in work.files


def test_identical_copy_is_no_cause_for_doubt():
    assert not repair(Submission({"hw.ipynb": DONE, "copy.ipynb": DONE}), ONE).flags


def test_unrelated_notebook_is_a_side_file():
    notes = encode([text("Lecture notes"), {**answer("x", "plot = 1"), "metadata": {}}])
    work = repair(Submission({"hw.ipynb": HALF, "notes.ipynb": notes}), ONE)
    assert (work.flags, work.files) == ((), {"notes.ipynb": notes})


def test_other_assignment_under_the_right_name_is_flagged():
    assert "another assignment" in " ".join(repair(Submission({"hw.ipynb": WORDS_DONE}), ONE).flags)


def test_other_assignment_does_not_stand_in_for_a_missing_notebook():
    assert not repair(Submission({"last-week.ipynb": WORDS_DONE}), ONE).notebooks


def test_other_assignment_with_the_same_grade_ids_loses_to_a_half_done_notebook():
    cells = [{**data, "source": f"last week's {data['source']}"} for data in solved()]
    work = repair(Submission({"hw.ipynb": HALF, "hw0.ipynb": encode(cells)}), ONE)
    assert answers(work)["spread"] == RIGHT["spread"]


def test_answers_in_a_fresh_notebook_are_found():
    fresh = encode([{**answer("x", RIGHT["spread"]), "metadata": {}}])
    assert answers(repair(Submission({"mine.ipynb": fresh}), ONE))["spread"] == RIGHT["spread"]


@pytest.mark.parametrize("names", [("b.ipynb", "a.ipynb"), ("hw2.ipynb", "hw.ipynb")])
def test_several_notebooks_are_told_apart_by_content(names):
    work = repair(Submission(dict(zip(names, (DONE, WORDS_DONE), strict=True))), TWO)
    assert (answers(work), answers(work, "hw2")) == (RIGHT, {"count": "count = 3"})


def test_one_file_never_stands_for_two_notebooks():
    work = repair(Submission({"hw.ipynb": DONE, "hw2.zip": b"PK"}), TWO)
    assert (list(work.notebooks), work.unreadable) == (["hw"], {})
    assert work.repairs == ("hw2.ipynb was not handed in. 'hw2.zip' is no notebook.",)


def test_unreadable_notebook_costs_only_itself():
    work = repair(Submission({"hw.ipynb": DONE, "hw2 (1).ipynb": b"%PDF-1.4"}), TWO)
    assert answers(work) == RIGHT
    assert "a PDF" in work.unreadable["hw2"]


def test_broken_notebook_is_not_hidden_by_a_blank_copy():
    work = repair(Submission({"hw.ipynb": DONE[:900], "original.ipynb": BLANK}), ONE)
    assert "stops short" in work.unreadable["hw"]


def test_side_files_move_up_with_a_nested_notebook():
    files = {
        "data.csv": b"outer",
        "extra.csv": b"outer",
        "lib": b"a file where a folder must go",
        "timestamp.txt": b"late",
        "hw/data.csv": b"inner",
        "hw/hw.ipynb": DONE,
        "hw/lib/mine.py": b"",
        "hw/timestamp.txt": b"early",
    }
    expected = {"data.csv": b"inner", "extra.csv": b"outer", "lib/mine.py": b""}
    assert repair(Submission(files), ONE).files == expected
