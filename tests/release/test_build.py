import json
import zipfile

import pytest
from courses import answer, cell, graded, make_course, write_notebook

from grader.course.config import Course
from grader.errors import GraderError
from grader.release.build import release

BODY = "return sum(value * value for value in values) / len(values)"
SOLUTION = f"def power(values):\n    ### BEGIN SOLUTION\n    {BODY}\n    ### END SOLUTION"
ANSWER = answer("q", SOLUTION)
VISIBLE = '@check("Seen")\ndef _():\n    expect(power([1, 3])).close()\n'
HIDDEN = '@check("Unseen")\ndef _():\n    expect(power([123456, 654321, 777777])).close()\n'


def checks(visible=VISIBLE, hidden=HIDDEN, begin="### BEGIN HIDDEN TESTS"):
    source = f"from grader import check, expect\n{visible}{begin}\n{hidden}### END HIDDEN TESTS"
    return graded("t", 2, source)


def released(root):
    return {
        path.name: path.read_bytes() for path in (root / "release").rglob("*") if path.is_file()
    }


@pytest.fixture(scope="module")
def root(tmp_path_factory):
    printed = {"output_type": "stream", "name": "stdout", "text": "the answer is 5"}
    root = make_course(tmp_path_factory.mktemp("c"), [ANSWER | {"outputs": [printed]}, checks()])
    release(Course.load(root), "hw")
    return root


def test_a_release_holds_only_what_is_visible(root):
    files = released(root)
    assert list(json.loads(files["visible-checks.json"])["checks"].values()) != []
    everything = b"".join(files.values()).decode()
    assert "Seen" in everything
    assert not [text for text in (BODY, "Unseen", "123456", "answer is") if text in everything]


FAULTS = {
    "the solution fails 'Tests'": [ANSWER, graded("t", 1, "assert power([2]) == 5")],
    "the blank notebook earns 1": [ANSWER, graded("t", 1, "assert callable(power)")],
    "the solution fails 'Seen'": [
        answer("q", "import random\npower = lambda v: random.random()"),
        checks(),
    ],
    "two checks have the same name": [ANSWER, checks(hidden=VISIBLE)],
    "'Idle' in t is empty": [
        ANSWER,
        checks(hidden='@check("Idle", weight=0)\ndef _():\n    pass\n'),
    ],
    "assert outside its checks": [ANSWER, checks(hidden="assert power([2]) == 4\n")],
    "has the marker": [ANSWER, checks(begin="### Begin hidden test")],
    "cell 3 of hw.ipynb shows the solution of q": [
        ANSWER,
        checks(),
        cell(f"def old(values): {BODY}"),
    ],
    "no end solution statement": [answer("q", "### BEGIN SOLUTION\nx = 1"), checks()],
    "imports no_such_library, which is not installed": [cell("import no_such_library"), ANSWER],
}


@pytest.mark.parametrize("fault", FAULTS)
def test_a_faulty_source_is_refused_and_the_last_release_stays(root, fault):
    before = released(root), (root / "gradebook.db").read_bytes()
    write_notebook(root / "source/hw/hw.ipynb", FAULTS[fault])
    with pytest.raises(GraderError, match=fault):
        release(Course.load(root), "hw")
    assert (released(root), (root / "gradebook.db").read_bytes()) == before


def test_secrets_in_side_files_are_refused_unless_forced(tmp_path):
    root = make_course(tmp_path / "course [1]", [ANSWER, checks()])
    (root / "source/hw/notes.py").write_text(HIDDEN)
    with zipfile.ZipFile(root / "source/hw/data.zip", "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("draft.py", f"def f(values):\n\t{BODY}")
    with pytest.raises(GraderError, match=r"notes\.py shows the hidden part of t"):
        release(Course.load(root), "hw")
    assert not (root / "release/hw").exists()
    assert "draft.py in data.zip shows the solution of q" in release(Course.load(root), "hw", True)
    assert (root / "release/hw/hw.ipynb").exists()
