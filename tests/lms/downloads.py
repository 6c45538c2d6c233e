"""Made-up LMS downloads and sheets, and commands run in this process on the current folder."""

import csv
import io
import json
import sqlite3
import zipfile
from contextlib import closing
from pathlib import Path

from typer.testing import CliRunner

from grader.cli import app
from grader.course import clock
from grader.course.config import Course
from grader.errors import GraderError
from grader.record.actions import schedule

ENGLISH = (
    'Identifier,"Full name","Email address",Status,Grade,"Maximum Grade","Grade can be changed",'
    '"Last modified (submission)","Last modified (grade)","Feedback comments"\n'
)
GERMAN = (
    'ID,"Vollständiger Name",E-Mail-Adresse,Status,Bewertung,Bestwertung,'
    '"Bewertung kann geändert werden","Zuletzt geändert (Abgabe)","Zuletzt geändert (Bewertung)",'
    '"Feedback als Kommentar"\n'
)


def grader(*arguments, status=0):
    """What the command printed."""
    result = CliRunner().invoke(app, list(map(str, arguments)))
    refused = isinstance(result.exception, GraderError)
    if result.exception and not refused and not isinstance(result.exception, SystemExit):
        raise result.exception
    said = result.output + (str(result.exception) if refused else "")
    assert result.exit_code == status, said
    return said


def notebook(name="hw", **bodies):
    """The release, with each named function returning the given expression."""
    content = json.loads(Path("release", name, f"{name}.ipynb").read_text())
    for cell in content["cells"]:
        if (grade_id := cell["metadata"].get("nbgrader", {}).get("grade_id")) in bodies:
            code = f"def {grade_id}(x):\n    return {bodies[grade_id]}"
            cell["source"] = code if cell["cell_type"] == "code" else bodies[grade_id]
    return json.dumps(content)


def right():
    return notebook(double="x + x", square="x ** 2")


def three_of_eight():
    return notebook(double="x + x", square="x")


def zipped(files, method=zipfile.ZIP_DEFLATED):
    data = io.BytesIO()
    with zipfile.ZipFile(data, "w", method) as archive:
        for name, content in files.items():
            archive.writestr(name, content)
    return data.getvalue()


def collect(files, roster=None, *options, name="hw", status=0):
    Path("download.zip").write_bytes(files if isinstance(files, bytes) else zipped(files))
    if roster:
        Path("sheet.csv").write_text(roster)
        options = ("--roster", "sheet.csv", *options)
    return grader("collect", name, "--from", "download.zip", *options, status=status)


def moodle(name, number, file="hw.ipynb"):
    return f"{name}_{number}_assignsubmission_file/{file}"


def worksheet(*students, maximum="10.00"):
    """An English one, from (participant number, name, email, time of submission)."""
    return ENGLISH + "".join(
        f'"Participant {number}","{name}",{email},-,,{maximum},Yes,"{time}",-,\n'
        for number, name, email, time in students
    )


def submitted(name="hw"):
    """Each student's files, by path."""
    return {
        folder.parent.name: {
            path.relative_to(folder).as_posix(): path.read_text(errors="replace")
            for path in folder.rglob("*")
            if path.is_file()
        }
        for folder in Path("submitted").glob(f"*/{name}")
    }


def rows(path, delimiter=","):
    with Path(path).open(encoding="utf-8-sig", newline="") as file:
        return list(csv.DictReader(file, delimiter=delimiter))


def exported(*assignment):
    grader("export", *assignment, "--out", "grades.csv")
    return {row["student"]: row for row in rows("grades.csv")}


def set_due(text, name="hw"):
    course = Course.load()
    schedule.set_due(course, name, clock.parse_time(course, text))


def configure(line):
    with Path("nbgrader_config.py").open("a") as file:
        file.write(f"\n{line}\n")


def mark(student, grade_id, score, extra=None):
    """Score a cell by hand, as the Formgrader does."""
    change = """
        UPDATE grade SET manual_score = ?, extra_credit = ?, needs_manual_grade = 0
        WHERE cell_id IN (SELECT id FROM base_cell WHERE name = ?) AND notebook_id IN (
            SELECT n.id FROM submitted_notebook n
            JOIN submitted_assignment s ON s.id = n.assignment_id WHERE s.student_id = ?)
    """
    with closing(sqlite3.connect("gradebook.db")) as database, database:
        assert database.execute(change, [score, extra, grade_id, student]).rowcount
