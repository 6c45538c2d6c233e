import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from grader.notebook.python_file import cut, read_source

LINES = [
    *("def f(x):", "def g(", "):", "class f:", "@cache", "    return 1", "    # note", "# note"),
    *("", "f = g = 1", "f = 1; g = 2", "import os", "'''", "\f", "if x: f = 2"),
]


@settings(derandomize=True, max_examples=300, deadline=None)
@given(st.lists(st.sampled_from(LINES), max_size=9))
def test_the_pieces_of_any_text_make_up_that_text(lines):
    pieces = cut("\n".join(lines), {"f", "g"})
    assert "\n".join(piece.text for piece in pieces) == "\n".join(lines)
    names = [piece.name for piece in pieces if piece.name]
    assert len(names) == len(set(names))


@pytest.mark.parametrize("tail", ["", "\nprint("])
def test_the_last_definition_counts_with_or_without_a_syntax_error(tail):
    text = "def f(): 0\n\n@cache\ndef f(\n    x,\n):\n\n    return x\n\n# Try it.\nf(1)" + tail
    assert dict(cut(text, {"f"}))["f"] == "@cache\ndef f(\n    x,\n):\n\n    return x"


def test_a_declared_encoding_is_read_and_then_declared_as_utf_8():
    data = "# coding: koi8-r\r\nx = 'ж'\r\n".encode("koi8-r")
    assert read_source(data) == "# coding: utf-8\nx = 'ж'"
