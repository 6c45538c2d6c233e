import json
import random

import nbformat
import pytest
from courses import cell, text
from damage import encode, solved

from grader.notebook import parse
from grader.notebook.parse import Unreadable, read_notebook
from grader.notebook.sanitize import make_safe
from grader.repair.repaired_submission import repair
from grader.repair.submission import Submission

GOOD = encode(solved())
RELEASE = {"hw": read_notebook(encode(solved({})))}
OUTPUTS = [
    {"output_type": "stream", "name": "stdout", "text": ["a\n", "b"]},
    {"output_type": "error", "ename": "E", "evalue": "v", "traceback": ["line"]},
    {
        "output_type": "execute_result",
        "execution_count": 1,
        "data": {"text/html": ["<b>", "x</b>"], "image/png": "AAAA", "text/plain": "x"},
        "metadata": {"image/png": {"width": 3}},
    },
]
ODD_VALUES = [None, True, -1, 10**400, 1e999, float("nan"), "", "\ud800", "<x", [], [1], [[]], {}]


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_notebook_reads_alike_however_it_was_saved(encoding):
    cells = [cell("name = 'Zoë'\nprint(name)")]
    saved = json.loads(encode([{**cells[0], "source": ["name = 'Zoë'\r\n", "print(name)"]}]))
    data = json.dumps(saved, indent=1, ensure_ascii=False).replace("\n", "\r\n").encode(encoding)
    assert read_notebook(data) == read_notebook(encode(cells))


def test_nbformat_3_is_read():
    shown = nbformat.v3.new_output("pyout", output_text="2", prompt_number=1)
    cells = [
        nbformat.v3.new_text_cell("markdown", "Hi"),
        nbformat.v3.new_code_cell("1 + 1", 1, [shown]),
    ]
    old = nbformat.v3.new_notebook(worksheets=[nbformat.v3.new_worksheet(cells=cells)])
    prose, code = read_notebook(nbformat.v3.writes_json(old).encode()).cells
    assert (prose.source, code.source) == ("Hi", "1 + 1")
    assert code.outputs[0]["data"] == {"text/plain": "2"}


BROKEN = {
    "is empty": b"\n",
    "a PDF": b"%PDF-1.7\n\xe2\xe3",
    "a zip archive": b"PK\x03\x04\x14\x00\xff",
    "a web page": b"<!DOCTYPE html>\n<html></html>",
    "a script": b"import numpy as np\n",
    "Git LFS": b"version https://git-lfs.github.com/spec/v1\n",
    "conflict markers": GOOD.replace(b'\n "nbformat"', b'\n<<<<<<< HEAD\n "nbformat"'),
    "stops short": GOOD[:500],
    "broken at line 2": GOOD.replace(b'"cells":', b'"cells"'),
    "not saved as UTF-8": GOOD.replace(b"Spread", b"\xc9cart"),
    "no list of cells": b"[1, 2]",
    "nested too deeply": b'{"cells": [], "metadata": ' + b"[" * 100_000 + b"]" * 100_000 + b"}",
    "millions of lists": b"[" + b"[]," * parse.MAX_BRACKETS + b"[]]",
    "more than 5,000 cells": encode([text("")] * 5001),
    "5 MB of code": encode([cell("x" * 5_000_001)]),
}


@pytest.mark.parametrize("reason", BROKEN)
def test_broken_file_is_refused_with_its_cause(reason):
    with pytest.raises(Unreadable, match=reason):
        read_notebook(BROKEN[reason])


def test_cell_of_no_known_type_is_code_if_it_has_outputs():
    cells = [{**cell("x = 1"), "cell_type": "Code"}, {**text("Hi"), "cell_type": "note"}]
    assert [cell.cell_type for cell in read_notebook(encode(cells)).cells] == ["code", "raw"]


def test_huge_metadata_does_not_push_out_the_grade_id():
    cells = solved()
    cells[3]["metadata"] = {"history": list(range(10_000)), **cells[3]["metadata"]}
    assert read_notebook(encode(cells)).cells[3].grade_id == "spread"


def places(value):
    """Every (container, key) in a JSON document."""
    if isinstance(value, dict | list):
        for key in value if isinstance(value, dict) else range(len(value)):
            yield value, key
            yield from places(value[key])


def with_odd_values(data, chance):
    document = json.loads(data)
    for container, key in chance.sample(list(places(document)), 12):
        container[key] = chance.choice(ODD_VALUES)
    return json.dumps(document).encode()


def with_odd_bytes(data, chance):
    start = chance.randrange(len(data))
    return (
        data[:start] + chance.randbytes(chance.randrange(3)) + data[start + chance.randrange(9) :]
    )


@pytest.mark.parametrize("mutate", [with_odd_values, with_odd_bytes])
def test_fuzzed_file_gives_a_valid_notebook_or_a_reason(mutate):
    cells = solved()
    cells[3]["outputs"] = cells[7]["outputs"] = OUTPUTS
    cells[16] |= {"source": "![](attachment:a)", "attachments": {"a": {"image/png": "AAAA"}}}
    data = encode(cells)
    read = 0
    for seed in range(500):
        work = repair(Submission({"hw.ipynb": mutate(data, random.Random(seed))}), RELEASE)
        assert work.notebooks or work.unreadable["hw"], seed
        for notebook in work.notebooks.values():
            written = json.dumps(
                make_safe(notebook, ()).as_json(), allow_nan=False, ensure_ascii=False
            )
            nbformat.validate(json.loads(written.encode()))
            read += 1
    assert read > 50


def test_equal_cell_ids_are_made_unique():
    notebook = read_notebook(encode([{**text(""), "id": "x" * 60}] * 3))
    assert len({data["id"] for data in notebook.as_json()["cells"]}) == 3
