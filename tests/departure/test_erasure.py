"""A student who used everything leaves. Afterwards the whole course is searched, byte by byte."""

import json
import shutil
import zipfile
from pathlib import Path

import pytest
from lms.downloads import collect, configure, exported, grader, notebook, right

from grader.course.config import Course
from grader.exchange import folders
from grader.exchange.mailbox import Mailbox
from grader.exchange.services import desk
from grader.gradebook import schema

WHO = "quirin7"
TRACES = [WHO, "Quirin", "Zwetschge", "quirins-own-words", "quirins-first-try"]
ROSTER = f"""id,name,email,submitted at
{WHO},Quirin Zwetschge,qz@example.org,2020-03-02 11:00
bo,Bo Ex,,
cy,Cy Ex,,2020-03-01 11:00
"""
TERM = """
slip_days = 2
[assignments.hw]
due = "2020-03-01 12:00"
[categories.all]
weight = 100
assignments = ["hw", "paper"]
imported = { oral = 10 }
"""


def found_in(*tops):
    paths = [path for top in tops for path in Path(top).rglob("*")]
    return {
        (str(path), trace)
        for path in paths
        for trace in [*TRACES, "qz@example.org"]
        if trace in path.name or (path.is_file() and trace.encode() in path.read_bytes())
    }


def submit(exchange, number, words):
    folder = exchange / "inbound" / f"{WHO}+paper+2020-01-0{number} 00:00:00 UTC+x"
    folder.mkdir()
    (folder / "paper.ipynb").write_text(notebook("paper", double="2 * x", why=words))
    (folder / "timestamp.txt").write_text("2020-01-01 00:00:00 UTC")
    (folder / "submission_secret.txt").write_text(f"secret {number}")
    grader("collect", "paper")
    grader("grade", "paper")
    grader("mark", "paper", WHO, "why", 5, "--comment", "Well put, Quirin.")
    grader("feedback", "paper", "--publish")


@pytest.fixture
def exchange(root, tmp_path):
    configure(f'c.Exchange.root = "{tmp_path}/exchange"')
    Path("term.toml").write_text(TERM)
    for name in ("hw", "paper"):
        grader("release", name)
    folder = folders.course_folder(Course.load())
    collect({f"{WHO}.ipynb": right(), "cy.ipynb": right()}, ROSTER)
    grader("group", "hw", WHO, "bo")
    grader("grade", "hw")
    submit(folder, 1, "quirins-first-try")
    submit(folder, 2, "quirins-own-words")
    box = Mailbox(folder, WHO, "a" * 32)
    box.send("hello")
    Mailbox(folder, "bo", "b" * 32).send("hello")
    desk.answer_requests(Course.load())
    Path("sheet.csv").write_text(f"id,score\n{WHO},7\nbo,8\n")
    grader("scores", "oral", "sheet.csv")
    grader("accommodate", WHO, "--time-factor", 1.5)
    grader("excuse", "hw", WHO, "--yes")
    grader("feedback", "hw", "--publish")
    grader("report", "hw")
    box.send("hello")
    for own in ("sheet.csv", "download.zip"):
        Path(own).unlink()
    return folder


def test_all_of_a_student_is_exported_and_then_none_of_them_is_left(exchange, tmp_path):
    def partners():
        table = exported()
        Path("grades.csv").unlink()
        return [table["bo"], table["cy"]]

    before, places = partners(), {Path(path).parts[0] for path, _ in found_in(".")}
    assert places == {".grader", "gradebook.db", "submitted", "autograded", "feedback", "reports"}
    assert any("bo+" in path and ".html" in path for path, _ in found_in(exchange))
    assert before[0]["hw"] == "8"
    out = tmp_path / "export" / "all.zip"
    assert "nothing was deleted" in grader("student", WHO, "--export", out, "--delete", status=1)
    with zipfile.ZipFile(out) as archive:
        record = json.loads(archive.read("record.json"))
        everything = b"".join(archive.read(name) for name in archive.namelist())
    assert all(trace.encode() in everything for trace in TRACES) and b"Cy Ex" not in everything
    assert record["grades"]["paper"]["total"] == 8
    assert record["final grade"]["outcome"]["percent"] == 75
    assert record["tables"]["grader_imported"] == [{"item": "oral", "student": WHO, "score": 7}]
    assert len(list(exchange.glob("feedback/*"))) == 2

    said = grader("student", "Quirin Zwetschge", "--delete", "--yes")
    assert "now in the folder of bo" in said and "Left alone" not in said
    assert not found_in(".", exchange) and not list(exchange.glob("feedback/*"))
    assert partners() == before
    grader("collect", "paper")
    grader("grade", "hw")
    assert partners() == before and not found_in(".", exchange)


def test_what_others_wrote_or_saved_is_named_and_left_alone(root):
    collect({"al.ipynb": right(), "al-2.ipynb": right()}, "id,name\nal,Al Ex\nal-2,Bo Why\n")
    grader("grade", "hw")
    grader("mark", "hw", "al-2", "double-tests", 1, "--comment", "Like Al Ex's.")
    grader("export", "--out", "grades.csv")
    said = grader("student", "al", "--delete", "--yes")
    assert "  grades.csv" in said and "table comment" in said and "submitted/" not in said
    assert exported("hw").keys() == {"al-2"}


def test_a_student_of_the_first_format_leaves_no_result_file(tmp_path, monkeypatch):
    shutil.unpack_archive(Path(__file__).parents[1] / "record" / "format_1_course.zip", tmp_path)
    monkeypatch.chdir(tmp_path)
    said = grader("student", "resubmitted", "--delete", "--yes")
    left = [
        p for p in Path().rglob("*") if p.is_file() and b"resubmitted" in bytes(p) + p.read_bytes()
    ]
    assert sorted(map(str, left)) == ["course-as-exported.csv", "hw-as-exported.csv"]
    assert all(str(path) in said for path in left)


def test_every_table_of_ours_is_about_a_student_or_known_not_to_be():
    """A new table that holds a student under another name than `student` must be looked at."""
    others = {name for name, table in schema.OURS.tables.items() if "student" not in table.c}
    follows_a_submission = {"grader_result", "grader_mark"}
    about_the_course = {"version", "release", "term", "window", "rubric", "ruling"}
    assert others == follows_a_submission | {f"grader_{name}" for name in about_the_course}
