import os

import pytest
from damage import encode, solved

from grader.file_tree import MAX_ENTRIES
from grader.notebook.parse import MAX_BYTES, read_notebook
from grader.repair.repaired_submission import repair
from grader.repair.submission import read_submission

RELEASE = {"hw": read_notebook(encode(solved({})))}


@pytest.fixture
def folder(tmp_path):
    put(tmp_path / "hw", "hw.ipynb", "timestamp.txt")
    return tmp_path / "hw"


def put(folder, *names, size=1):
    for name in names:
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).touch()
        os.truncate(folder / name, size)


def test_litter_and_ignored_files_are_passed_over_in_silence(folder):
    put(folder, "__MACOSX/._hw.ipynb", "._hw.ipynb", ".DS_Store", ".git/config", "a/Thumbs.db")
    put(folder, ".ipynb_checkpoints/hw-checkpoint.ipynb", "a/run.log", "feedback/hw.html", "a/b.py")
    submission = read_submission(folder, ["*.log", "feedback"])
    assert set(submission.files) == {"hw.ipynb", "timestamp.txt", "a/b.py"}
    assert not submission.problems


def test_links_and_pipes_are_left_out_and_named(folder, tmp_path):
    put(tmp_path, "source/hw.ipynb")
    (folder / "file").symlink_to(tmp_path / "source" / "hw.ipynb")
    (folder / "folder").symlink_to(tmp_path / "source")
    (folder / "loop").symlink_to("loop")
    os.mkfifo(folder / "pipe")
    submission = read_submission(folder, [])
    assert set(submission.files) == {"hw.ipynb", "timestamp.txt"}
    named = [problem.split("'")[1] for problem in submission.problems]
    assert named == ["file", "folder", "loop", "pipe"]
    assert set(submission.problems) <= set(repair(submission, RELEASE).flags)


def test_submission_that_is_a_link_is_refused(folder, tmp_path):
    (tmp_path / "link").symlink_to(folder)
    submission = read_submission(tmp_path / "link", [])
    assert ("link" in submission.refused, submission.files) == (True, {})


def test_names_that_cannot_be_stored_are_left_out(folder):
    put(folder, os.fsdecode(b"caf\xe9.txt"), "two\nlines", "d/" * 30 + "deep", "größe [1].txt")
    submission = read_submission(folder, [])
    assert set(submission.files) == {"hw.ipynb", "timestamp.txt", "größe [1].txt"}
    assert " ".join(submission.problems).encode().count(b"was left out") == 3


def test_too_many_files_are_refused_but_the_timestamp_is_kept(folder):
    put(folder, *map(str, range(MAX_ENTRIES)), size=0)
    submission = read_submission(folder, [])
    assert set(submission.files) == {"timestamp.txt"}
    assert "more than 10,000 files" in repair(submission, RELEASE).unreadable["hw"]


def test_too_many_bytes_are_refused(folder):
    put(folder, *"abcdef", size=MAX_BYTES)
    assert "larger than 500 MB" in read_submission(folder, []).refused


def test_oversized_file_costs_only_itself(folder):
    (folder / "hw.ipynb").write_bytes(encode(solved()))
    put(folder, "video.mp4", size=10 * MAX_BYTES)
    work = repair(read_submission(folder, []), RELEASE)
    assert "hw" in work.notebooks
    assert work.repairs == ("'video.mp4' was left out: it is over 100 MB.",)


def test_oversized_notebook_is_unreadable(folder):
    put(folder, "hw.ipynb", size=MAX_BYTES + 1)
    assert "larger than 100 MB" in repair(read_submission(folder, []), RELEASE).unreadable["hw"]


def test_digest_follows_names_and_contents_only(folder):
    digests = [read_submission(folder, []).digest]
    for change in (
        lambda: (folder / "hw.ipynb").write_text("x"),
        lambda: (folder / "hw.ipynb").rename(folder / "hw2.ipynb"),
        lambda: put(folder, "empty", size=0),
    ):
        change()
        digests.append(read_submission(folder, []).digest)
    assert len(set(digests)) == 4
    os.utime(folder / "empty", (0, 0))
    put(folder, ".DS_Store")
    assert read_submission(folder, []).digest == digests[-1]
