"""Damaged notebooks are repaired, then run cell by cell to see what they earn."""

import random

import damage
import pytest
from courses import answer, graded
from damage import FULL, RELEASE, RIGHT, at, earned, encode, repaired, solved, source

from grader.notebook.parse import read_notebook
from grader.repair.repaired_submission import repair
from grader.repair.submission import Submission


def append(cells, name, code):
    cells[at(cells, name)]["source"] += "\n" + code


def test_undamaged_notebook_needs_no_repair_and_keeps_its_outputs():
    cells = solved()
    printed = {"output_type": "stream", "name": "stdout", "text": "14\n"}
    cells[at(cells, "warmest")]["outputs"] = [printed]
    damage.insert(cells, 5, "print(spread([1, 2]))")
    work = repaired(cells)
    assert (work.repairs, work.flags) == ((), ())
    assert work.notebooks["hw"].by_grade_id()["warmest"].outputs == (printed,)
    assert [cell.source for cell in work.notebooks["hw"].cells] == [c["source"] for c in cells]


def blank_copy_below(cells):
    damage.paste(cells, 3, 4)
    cells[4]["source"] = RELEASE[3]["source"]


def typed_into(name, target):
    def edit(cells):
        append(cells, target, RIGHT[name])
        cells[at(cells, name)]["source"] = RELEASE[at(RELEASE, name)]["source"]

    return edit


def fenced(cells):
    damage.retype(cells, 3, "markdown")
    cells[3]["source"] = f"```python\n{RIGHT['spread']}\n```"


def switched_off(cells):
    damage.answer_elsewhere(cells, "spread", 3, left="def spread(values):\n    return 0")
    damage.retype(cells, 4, "raw")


def scaffold_needed(cells):
    cells[13]["source"] = RELEASE[13]["source"]
    damage.insert(cells, 13, "def fahrenheit(celsius):\n    return celsius * 1.8 + FREEZING")


def moved_with_import(cells):
    cells[3]["source"] = "def spread(values):\n    return sub(max(values), min(values))"
    damage.move(cells, 3, 17)
    damage.insert(cells, 16, "from operator import sub")


def import_in_setup(cells):
    append(cells, "setup", "import statistics")
    cells[7]["source"] = "result = statistics.mean([14, 14])"


def moved_up_on_purpose(cells):
    cells[7]["source"] = "result = fahrenheit(-10)"
    damage.move(cells, 13, 7)


def all_at_the_end(cells):
    for name in ("spread", "convert"):
        cells[at(cells, name)]["source"] = RELEASE[at(RELEASE, name)]["source"]
    damage.insert(cells, 17, RIGHT["spread"] + "\n" + RIGHT["convert"])


HARMLESS = {
    "test deleted": (lambda c: damage.delete(c, 5), "spread-more was missing"),
    "set-up deleted": (lambda c: damage.delete(c, 1), "setup was missing"),
    "test above its answer": (lambda c: damage.move(c, 4, 2), "spread-test was moved"),
    "set-up at the end": (lambda c: damage.move(c, 1, 17), "setup was moved"),
    "answer at the top": (lambda c: damage.move(c, 10, 0), "half was moved"),
    "answer moved with its import": (moved_with_import, "spread was moved"),
    "answer moved up for another to use": (moved_up_on_purpose, "convert was moved"),
    "upside down": (list.reverse, "was moved"),
    "answer copied": (lambda c: damage.paste(c, 3, 4), "spread was there 2 times"),
    "test copied": (lambda c: damage.paste(c, 8, 8), "warmest-test was there 2 times"),
    "test pasted as text": (lambda c: damage.insert(c, 8, c[8]["source"]), "unchanged copy"),
    "blank copy below the answer": (blank_copy_below, "spread was there 2 times"),
    "answer as markdown": (lambda c: damage.retype(c, 3, "markdown"), "was a markdown cell"),
    "answer as raw": (lambda c: damage.retype(c, 7, "raw"), "was a raw cell"),
    "answer in a fence": (fenced, "was a markdown cell"),
    "first attempt switched off": (switched_off, "found in another cell"),
    "test as markdown": (lambda c: damage.retype(c, 8, "markdown"), "was a markdown cell"),
    "answer above the blank": (lambda c: damage.answer_elsewhere(c, "spread", 3), "another cell"),
    "answer below the tests": (lambda c: damage.answer_elsewhere(c, "spread", 6), "another cell"),
    "value below the test": (lambda c: damage.answer_elsewhere(c, "warmest", 9), "another cell"),
    "answer that needs the blank's code": (scaffold_needed, "another cell"),
    "answers in one last cell": (all_at_the_end, "another cell"),
    "answer in the next answer": (typed_into("spread", "warmest"), "another cell"),
    "answer in an earlier answer": (typed_into("convert", "spread"), "another cell"),
    "answer in the test": (typed_into("spread", "spread-test"), "added lines kept"),
    "answer in the set-up": (typed_into("spread", "setup"), "added lines kept"),
    "import in the set-up": (import_in_setup, "added lines kept"),
    "answer swallows test": (lambda c: damage.merge(c, 7), "merged"),
    "test swallows answer": (lambda c: damage.merge(c, 7, keep_lower=True), "added lines kept"),
    "prompt swallows answer": (lambda c: damage.merge(c, 2), "lost their grading metadata"),
    "answer swallows prompt": (lambda c: damage.merge(c, 2, keep_lower=True), "merged"),
    "function split": (lambda c: damage.split(c, 3, 2), "was split"),
    "metadata gone": (damage.strip_metadata, "lost their grading metadata"),
}


@pytest.mark.parametrize("name", HARMLESS)
def test_damage_costs_nothing_and_is_recorded(name):
    edit, record = HARMLESS[name]
    cells = solved()
    edit(cells)
    work = repaired(cells)
    assert earned(work) == FULL
    assert record in " ".join(work.repairs)


def test_random_harmless_damage_costs_nothing():
    for seed in range(800):
        cells = solved()
        damage.at_random(cells, random.Random(seed), times=1 + seed % 2)
        work = repaired(cells)
        assert earned(work) == FULL, seed
        written = "\n".join(cell.source for cell in work.notebooks["hw"].cells)
        assert all(paragraph in written for paragraph in RIGHT["why"].split("\n\n")), seed


def test_random_damage_earns_a_blank_nothing():
    for seed in range(200):
        cells = solved({})
        damage.at_random(cells, random.Random(seed), times=5)
        assert not any(earned(repaired(cells)).values()), seed


def test_notebook_merged_into_one_cell_is_taken_apart():
    cells = solved()[1:]
    while len(cells) > 1:
        damage.merge(cells, 0)
    work = repaired(cells)
    assert earned(work) == FULL
    assert source(work, "why") == RIGHT["why"]


def test_wrong_answer_merged_with_its_test_does_not_cost_the_next_answer():
    cells = solved(RIGHT | {"half": "result = 0"})
    damage.delete(cells, 12)
    damage.merge(cells, 11, keep_lower=True)
    assert earned(repaired(cells)) == FULL | {"half-test": 0}


def test_blank_is_not_filled_from_another_question():
    cells = solved(RIGHT | {"warmest": RELEASE[7]["source"], "half": "result = 14"})
    assert earned(repaired(cells))["warmest-test"] == 0


def test_differing_copies_of_an_answer_are_flagged():
    cells = solved()
    damage.paste(cells, 3, 3)
    cells[3]["source"] = "def spread(values):\n    return 0"
    work = repaired(cells)
    assert earned(work) == FULL
    assert "copies of answer cell spread differ" in work.flags[0]


@pytest.mark.parametrize(
    "edit",
    [
        lambda c: damage.answer_elsewhere(c, "why", 17),
        lambda c: damage.answer_elsewhere(c, "why", 16, left=""),
        lambda c: damage.retype(c, 16, "code"),
        lambda c: damage.split(c, 16, 1),
        lambda c: damage.merge(c, 15),
        lambda c: damage.merge(c, 15, keep_lower=True),
    ],
)
def test_written_answer_ends_up_in_the_cell_that_is_marked(edit):
    cells = solved()
    edit(cells)
    assert source(repaired(cells), "why") == RIGHT["why"]


def test_lost_written_answer_is_flagged():
    assert repaired(solved()[:-1]).flags == ("Look for the answer to why: its cell is gone.",)


def test_deleted_cell_without_grade_id_comes_back_only_if_nothing_replaces_it():
    release = [
        damage.cell("LIMIT = 3"),
        answer("a", ""),
        graded("t", 1, "assert twice == 2 * LIMIT"),
    ]
    cells = solved({"a": "twice = 2 * LIMIT"}, release)[1:]
    assert earned(repaired(cells, release)) == {"t": 1}
    damage.insert(cells, 0, "LIMIT = len('a longer way to say it')")
    assert not repaired(cells, release).repairs


def test_answer_typed_into_a_cell_without_grade_id_is_found():
    release = [damage.cell("import math"), *RELEASE[3:5]]
    cells = solved({}, release)
    cells[0]["source"] += "\n" + RIGHT["spread"]
    assert earned(repaired(cells, release)) == {"spread-test": 1}


@pytest.mark.parametrize("line", range(1, 9))
def test_answer_may_be_split_at_any_line(line):
    code = '''@(lambda function: function)
def spread(values):
    """The distance
between the extremes."""
    ends = [
min(values), max(values)
]
    ends.reverse()
    return ends[0] - ends[1]'''
    cells = solved(RIGHT | {"spread": code})
    damage.split(cells, 3, line)
    assert earned(repaired(cells)) == FULL


def test_broken_attempt_is_not_joined_to_its_mended_copy():
    cells = solved()
    damage.paste(cells, 3, 3)
    cells[3]["source"] = "def spread(values):\n    return max(values"
    assert earned(repaired(cells)) == FULL


@pytest.mark.parametrize("order", [1, -1])
def test_blank_release_pasted_beside_the_work_costs_nothing(order):
    first, second = [solved(), solved({})][::order]
    assert earned(repaired(first + second)) == FULL


def test_kernel_of_another_language_is_named():
    data = encode(solved(), {"kernelspec": {"name": "ir", "language": "R"}})
    work = repair(Submission({"hw.ipynb": data}), {"hw": read_notebook(encode(solved({})))})
    assert earned(work) == FULL
    assert work.repairs == ("It was saved as 'r', and was run as Python.",)


def test_thousands_of_copies_are_repaired():
    cells = solved()
    work = repaired(cells + [cells[4], cells[3]] * 2400)
    assert earned(work) == FULL
