"""Locked cells are the release's, whatever a student or an earlier edition made of them."""

import hashlib

import damage
import pytest
from courses import answer, graded, locked, text
from damage import FULL, RELEASE, RIGHT, earned, repaired, solved, source


def as_released(data):
    """The cell with nbgrader's checksum."""
    tags = data["metadata"]["nbgrader"]
    parts = [data["source"], "code", tags["grade"], False, True, tags["grade_id"]]
    parts += [float(tags["points"])] if tags["grade"] else []
    tags["checksum"] = hashlib.md5("".join(map(str, parts)).encode()).hexdigest()
    return data


@pytest.mark.parametrize(
    ("name", "edited"),
    [
        ("half-test", "pass"),
        ("half-test", "result = 6\nassert result == 6"),
        ("setup", "import math\nREADINGS = [3, 9, 6, 14]\nmath.ceil = lambda x: 6"),
    ],
)
def test_edited_locked_cell_does_not_rescue_a_wrong_answer(name, edited):
    cells = solved(RIGHT | {"half": "result = math.ceil(0.5)", name: edited})
    assert earned(repaired(cells)) == FULL | {"half-test": 0}


def test_edited_constant_of_the_setup_is_restored():
    work = repaired(
        solved({"setup": "import math\nREADINGS = [14]", "warmest": "result = READINGS[0]"})
    )
    assert earned(work)["warmest-test"] == 0


def test_raised_points_are_restored_and_flagged():
    cells = solved()
    cells[4]["metadata"]["nbgrader"]["points"] = 50
    work = repaired(cells)
    assert earned(work) == FULL
    assert "claimed 50 points in place of 1" in work.flags[0]


def test_invented_test_cell_earns_nothing():
    assert earned(repaired([*solved(), graded("bonus", 10, "assert True")])) == FULL


def test_outdated_metadata_is_replaced():
    cells = solved()
    for data in cells:
        if tags := data["metadata"].get("nbgrader"):
            del tags["task"], tags["schema_version"]
            tags["points"] = str(tags.get("points", ""))
    work = repaired(cells)
    assert (earned(work), work.flags) == (FULL, ())


@pytest.mark.parametrize("ids", [damage.strip_ids, damage.renumber])
def test_earlier_edition_is_graded_by_the_current_tests(ids):
    earlier = [
        text("# Temperatures, first edition"),
        as_released(locked("imports", "import math\nREADINGS = [1]")),
        *RELEASE[2:4],
        as_released(graded("old-name", 3, "assert spread([2, 7]) == 4")),
        as_released(graded("withdrawn", 1, "del spread")),
        RELEASE[6],
        answer("maximum", ""),
        as_released(graded("warmest-test", 5, "result = 0")),
        *RELEASE[9:],
    ]
    cells = solved(RIGHT | {"maximum": RIGHT["warmest"]}, earlier)
    ids(cells)
    work = repaired(cells)
    assert earned(work) == FULL
    assert source(work, "warmest") == RIGHT["warmest"]
    assert "another edition" in " ".join(work.repairs)
    assert not work.flags
