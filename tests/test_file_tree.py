import os

import pytest

from grader.exchange.attempts import read_attempt
from grader.file_tree import read_tree
from grader.files import write_files
from grader.repair.submission import read_submission

FILES = {"hw.ipynb": b"1", "a/ü.py": b"22", "a-b/x": b"3", "timestamp.txt": b"t"}


@pytest.fixture
def folder(tmp_path):
    write_files(tmp_path, FILES)
    (tmp_path / "link").symlink_to("hw.ipynb")
    return tmp_path


def test_digests_and_receipts_are_those_of_version_0_1_0(folder):
    read, refused = read_submission(folder, []), read_submission(folder / "link", [])
    assert read.digest == "8acbb90f24c2bbc806c6cbdb2cd50a6caeaa96eda9397db6be6bb4ee578f2dc2"
    assert refused.digest == "a4542c78b9eca5834e80c35403a2d4b1bbc40103cb0ea9b66e896010c71abdd2"
    assert read_attempt(folder, 100).receipt == "e5fad09121f5"


def test_a_system_without_folder_descriptors_reads_the_same(folder, monkeypatch):
    expected = read_submission(folder, [])
    monkeypatch.setattr(os, "supports_dir_fd", set())
    monkeypatch.delattr(os, "O_NOFOLLOW")
    assert read_submission(folder, []) == expected
    assert expected.files == FILES


def test_a_file_that_is_replaced_after_it_was_accepted_is_not_read(folder):
    def wanted(path, status):
        if path == "hw.ipynb":
            (folder / "timestamp.txt").replace(folder / path)
        return True

    with pytest.raises(OSError, match="was replaced"):
        list(read_tree(folder, wanted))
