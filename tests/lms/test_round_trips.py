"""From a download through grading to the sheet that goes back."""

import zipfile
from pathlib import Path

import openpyxl
import pytest
from lms.downloads import (
    GERMAN,
    collect,
    exported,
    grader,
    mark,
    moodle,
    notebook,
    right,
    rows,
    set_due,
    three_of_eight,
    worksheet,
)

pytestmark = pytest.mark.usefixtures("root")
CANVAS = (
    "Student,ID,SIS User ID,SIS Login ID,Section,Quiz (5),HW (98765),Current Score\n"
    "    Points Possible,,,,,5.00,20.00,(read only)\n"
    '"Ex, Al",11,S1,al,A,4.00,,80.00\n"Ex, Bo",12,S2,bo,A,,,\n'
    '"Ex, Cy",13,S3,cy,A,,,\n"Ex, Di",14,S4,di,A,,EX,\n'
)


def fill(sheet=None, *options, name="hw", status=0):
    if sheet:
        Path("sheet.csv").write_bytes(sheet.encode() if isinstance(sheet, str) else sheet)
    return grader("export", name, "--fill", "sheet.csv", "--out", "up.csv", *options, status=status)


def column(title, delimiter=","):
    return [row[title] for row in rows("up.csv", delimiter)]


def test_moodle_in_english():
    set_due("2030-03-04 12:00")
    sheet = worksheet(
        (1, "Al Ex", "al@x.example", "Monday, 4 March 2030, 9:05 AM"),
        (2, "Bo Ex", "bo_ex@x.example", "Monday, 4 March 2030, 12:01 PM"),
        (3, "Cy Ex", "cy@x.example", "-"),
    )
    collect({moodle("Al Ex", 1): three_of_eight(), moodle("Bo Ex", 2): right()}, sheet)
    grader("grade", "hw")
    said = fill(None, "--feedback-zip", "feedback.zip")
    assert "Missing, and given no grade: cy" in said
    assert "Upload the worksheet first" in said
    assert column("Grade") == ["3.75", "9.00", ""]
    assert [row | {"Grade": ""} for row in rows("up.csv")] == rows("sheet.csv")
    with zipfile.ZipFile("feedback.zip") as archive:
        pages = {name: archive.read(name) for name in archive.namelist()}
    assert pages == {
        "al_1_assignsubmission_file_/hw.html": Path("feedback/al/hw/hw.html").read_bytes(),
        "bo ex_2_assignsubmission_file_/hw.html": Path("feedback/bo_ex/hw/hw.html").read_bytes(),
    }

    mark("al", "square-tests", 5, extra=1)
    assert "al: 11.25 cut to the maximum" in fill()
    assert column("Grade")[0] == "10.00"
    assert "bo_ex: locked" in fill(sheet.replace('Yes,"Monday, 4 March 2030, 12', 'No,"'), status=1)
    assert "same assignment" in fill(sheet.replace("Participant ", "Participant 7"), status=1)
    assert "not on a scale" in fill(sheet.replace("Maximum Grade", "Scale"), status=1)
    assert "'1.000'" in fill(sheet.replace("10.00", "1.000"), status=1)


def test_moodle_in_german():
    set_due("04.03.2030 12:00")
    sheet = GERMAN + (
        'Teilnehmer/in7,"Jörg Müller",jm@x.example,Abgegeben,,"20,00",Ja,'
        '"Dienstag, 5. März 2030, 12:01","Mittwoch, 6. März 2030, 08:00","- gut,\nweiter so"\n'
        'Teilnehmer/in8,"=Zoë Groß",zg@x.example,"Keine Abgabe",,"20,00",Ja,-,-,\n'
    )
    collect({"Jörg Müller_7_assignsubmission_file_/Lösung.ipynb": three_of_eight()}, sheet)
    grader("grade", "hw")
    fill()
    assert column("Bewertung") == ["6,00", ""]
    assert column("Zuletzt geändert (Bewertung)") == ["2030-03-06 08:00", "-"]
    assert column("Feedback als Kommentar")[0] == "- gut,\nweiter so"
    assert column("Vollständiger Name") == ["Jörg Müller", "'=Zoë Groß"]
    clean = rows("up.csv")

    from_excel = "Bewertungen\r\n\r\n" + (
        GERMAN.replace(",", ";")
        + 'Teilnehmer/in7;Jörg Müller;jm@x.example;Abgegeben;;20;Ja;05.03.2030 12:01;-;"- gut"\r\n'
    )
    fill(from_excel.encode("cp1252"))
    assert column("Bewertung", ";") == ["6,00"]
    assert list(rows("up.csv", ";")[0]) == list(clean[0])


def test_canvas():
    set_due("2030-03-04 12:00")
    files = {
        "exal_11_900_hw.ipynb": notebook(),
        "exal_11_905_hw-1.ipynb": three_of_eight(),
        "exbo_LATE_12_901_hw.ipynb": right(),
        "exdi_14_902_hw.ipynb": right(),
    }
    assert "without a penalty: bo" in collect(files, CANVAS)
    grader("grade", "hw")
    assert "marks this as late but gives no time" in fill()
    # Any other cell would put back what Canvas had at the time of the download.
    assert column("HW (98765)") == ["20.00", "7.50", "20.00"]
    assert ",".join(rows("up.csv")[0]) == "Student,ID,SIS User ID,SIS Login ID,Section,HW (98765)"
    assert column("Student")[0] == "    Points Possible"

    fill(CANVAS.replace("    Points Possible", "Mögliche Punkte"))
    assert column("HW (98765)")[1] == "7.50"

    renamed = CANVAS.replace("HW (", "Sheet 1 (")
    assert "'Quiz (5)', 'Sheet 1 (98765)'" in fill(renamed, status=1)
    only_quiz = CANVAS.replace("HW (98765)", "Notes")
    assert "--column: 'Quiz (5)'." in fill(only_quiz, status=1)
    fill(renamed, "--column", "sheet 1")
    assert column("Sheet 1 (98765)")[1] == "7.50"
    assert "bo: not in sheet.csv" in fill(CANVAS.replace('"Ex, Bo",12,S2,bo,A,,,\n', ""), status=1)


def test_ilias():
    collect(
        {
            "Blatt 1/Abgaben/Mueller_Joerg_jm_4711/hw.ipynb": right(),
            "Blatt 1/Abgaben/Ex_=Al_al_4712/Abgabe.ipynb": three_of_eight(),
        }
    )
    grader("grade", "hw")
    columns = ("name", "status", "1. Double (max 3)", "2. Square (max 5)", "penalty", "total")
    assert {s: [row[key] for key in columns] for s, row in exported("hw").items()} == {
        "al": ["'=Al Ex", "graded", "3", "0", "0", "3"],
        "jm": ["Joerg Mueller", "graded", "3", "5", "0", "8"],
    }
    grader("export", "hw", "--out", "grades.xlsx")
    al = openpyxl.load_workbook("grades.xlsx").active[2]
    assert [(cell.value, cell.data_type) for cell in (al[1], al[5])] == [("=Al Ex", "s"), (0, "n")]


def test_what_has_no_grade_never_passes_for_a_zero():
    roster = "id\nabsent\nbroken\nnew\nwaiting\nzero\n"
    files = {
        "broken.ipynb": "not a notebook",
        "waiting.ipynb": notebook("paper", double="2 * x", why="Because it does."),
        "zero.ipynb": notebook("paper"),
    }
    collect(files, roster, name="paper")
    grader("grade", "paper")
    collect({"new.ipynb": notebook("paper")}, name="paper")
    columns = ("status", "1. Double (max 3)", "2. Why (max 7)", "total")
    assert {s: [row[key] for key in columns] for s, row in exported("paper").items()} == {
        "absent": ["missing", "", "", ""],
        "broken": ["unreadable", "", "", ""],
        "new": ["not graded", "", "", ""],
        "waiting": ["awaiting marking", "3", "", ""],
        "zero": ["graded", "0", "0", "0"],
    }
    said = fill(name="paper", status=1)
    assert column("paper") == ["", "", "", "", "0.00"]
    assert all(line in said for line in ("new: not graded", "waiting: awaiting marking"))
    assert exported()["waiting"]["total"] == ""

    mark("waiting", "why", 6.5)
    whole = exported()
    assert [whole["waiting"][key] for key in ("hw", "paper", "status", "total", "out of")] == [
        *("", "9.5", "hw missing", "9.5", "18")
    ]
    assert whole["absent"]["total"] == ""

    collect({"zero.ipynb": notebook("paper", double="x + x")}, name="paper")
    stale = exported("paper")["zero"]
    assert (stale["status"], stale["total"]) == ("not graded", "")


@pytest.mark.parametrize(
    ("arguments", "status"),
    [
        (["--fill", "sheet.csv", "--out", "up.csv"], 2),
        (["hw", "--column", "HW", "--out", "up.csv"], 2),
        (["hw", "--out", "gradebook.db"], 1),
        (["hw", "--fill", "absent.csv", "--out", "up.csv"], 1),
    ],
)
def test_an_export_that_makes_no_sense_writes_nothing(arguments, status):
    before = {path: path.read_bytes() for path in Path().glob("*.*") if path.is_file()}
    grader("export", *arguments, status=status)
    assert {path: path.read_bytes() for path in Path().glob("*.*") if path.is_file()} == before
