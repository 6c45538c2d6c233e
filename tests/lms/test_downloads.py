"""Which student each file of a download ends up with."""

import zipfile
from pathlib import Path

import pytest
from lms.downloads import collect, grader, moodle, submitted, worksheet, zipped

pytestmark = pytest.mark.usefixtures("root")


def work():
    return {student: files.get("hw.ipynb") for student, files in submitted().items()}


@pytest.mark.parametrize(
    "path",
    [
        "Jörg Müller_4711_assignsubmission_file/hw.ipynb",
        "Jörg Müller_4711_assignsubmission_file_/hw.ipynb",
        "Jörg Müller_4711_assignsubmission_file_my_hw.ipynb",
        "ML-hw-77/Jo\u0308rg Mu\u0308ller_4711_assignsubmission_file/folder/hw (1).ipynb",
        "ML-hw-77\\Jörg Müller_4711_assignsubmission_file\\hw.ipynb.json",
        "Teilnehmerin_4711_assignsubmission_file/hw.ipynb",
    ],
)
def test_every_moodle_layout(path):
    collect({path: "mine"}, worksheet((4711, "Jörg Müller", "jm@uni.example", "-")))
    assert submitted() == {"jm": {"hw.ipynb": "mine"}}


def test_ids_last_across_assignments_and_namesakes_stay_apart():
    for name, one, other in (("hw", 1, 2), ("paper", 9, 8)):
        sheet = worksheet(
            *sorted([(one, "Al Ex", "al@a.example", "-"), (other, "Al Ex", "al@b.example", "-")])
        )
        files = {moodle("Al Ex", one): "first", moodle("Al Ex", other): "second"}
        collect(files, sheet, name=name)
        assert submitted(name) == {
            "al": {f"{name}.ipynb": "first"},
            "al@b.example": {f"{name}.ipynb": "second"},
        }


def test_without_a_worksheet_namesakes_stay_apart_and_are_not_guessed_later():
    files = {moodle("Al Ex", 1): "first", moodle("Al Ex", 2): "second", moodle("Bo Ex", 3): "third"}
    collect(files)
    assert "3 unchanged" in collect(dict(reversed(files.items())))
    assert work() == {"al-ex": "first", "al-ex-2": "second", "bo-ex": "third"}
    said = collect({moodle("Al Ex", 7): "?", moodle("Bo Ex", 8): "b"}, name="paper", status=1)
    assert "Al Ex_7_assignsubmission_file/hw.ipynb fits more than one student" in said
    assert list(submitted("paper")) == ["bo-ex"]


def test_a_worksheet_exposes_work_that_went_to_a_namesake():
    collect({moodle("Al Ex", 1): "a"}, worksheet((1, "Al Ex", "al@x.example", "-")), name="paper")
    collect({moodle("Al Ex", 5): "b"})
    sheet = worksheet((4, "Al Ex", "al@x.example", "-"), (5, "Al Ex", "ex@x.example", "-"))
    assert "al/hw holds the work of ex" in collect({moodle("Al Ex", 5): "b"}, sheet, status=1)
    assert work()["ex"] == "b"


def test_a_moodle_group_s_work_goes_to_each_member():
    sheet = (
        "Identifier,Full name,Email address,Group\nParticipant 1,A A,a@x.example,Team_Red\n"
        "Participant 2,B B,b@x.example,Team_Red\nParticipant 3,C C,c@x.example,Blue\n"
    )
    assert "Missing: c (C C)" in collect({moodle("Team Red", 3): "ours"}, sheet)
    assert work() == {"a": "ours", "b": "ours"}


def test_another_assignment_s_worksheet_is_refused_and_enrols_nobody():
    sheet = worksheet((2, "Al Ex", "al@x.example", "-"))
    assert "none fits sheet.csv" in collect({moodle("Al Ex", 1): "a"}, sheet, status=1)
    assert "no students yet" in grader("export", "hw", "--out", "grades.csv")


def test_the_last_canvas_upload_counts_and_the_earlier_one_is_kept():
    collect(
        {
            "exal_12_902_hw-1.ipynb": "new",
            "exal_12_900_hw-2.ipynb": "old",
            "exal_12_903_tools-3.py": "code",
            "exal_12_904_data-1.csv": "data",
            "exal_13_905_01_2030_hw.ipynb": "namesake",
            "müllerjörg_LATE_14_906_hw.ipynb": "late",
            "LATE_anon_x7Q_907_hw.ipynb": "anonymous",
        }
    )
    assert work() == {
        "exal-12": "new",
        "exal-13": "namesake",
        "muellerjoerg": "late",
        "anon-x7Q": "anonymous",
    }
    files = submitted()["exal-12"]
    assert "old" in files.values()
    assert (files["tools.py"], files["data-1.csv"]) == ("code", "data")


def test_canvas_names_are_found_on_a_generic_roster():
    roster = "id,first name,last name\njm,Jörg,Müller-Ex\n"
    said = collect({"müllerexjörg_1_9_hw.ipynb": "a", "other_2_8_hw.ipynb": "b"}, roster, status=1)
    assert work() == {"jm": "a"}
    assert "other_2_8_hw.ipynb is not on the roster" in said


def test_ilias_folders_teams_repeats_and_peer_feedback():
    said = collect(
        {
            "Blatt 1/Abgaben/Ex_Al_a_ex_11/hw.ipynb": "old",
            "Blatt 1/Abgaben/Ex_Al_a_ex_11/Verspaetete Abgabe - hw (2).ipynb": "new",
            "Blatt 1/Abgaben/Team 5/Ex_Bo_bo_12/hw.ipynb": "team",
            "Blatt 1/Peer-Feedback/Ex_Bo_bo_12/remarks.txt": "nice",
            "Blatt 1/Blatt 1.xlsx": "",
        }
    )
    assert work() == {"a_ex": "new", "bo": "team"}
    assert "without a penalty: a_ex" in said
    assert "Blatt 1.xlsx" in said
    assert "remarks.txt" in said


def test_generic_files_are_matched_by_id_address_number_or_name():
    roster = (
        "login,name,email,Matrikelnummer\nal,Al Ex,,\nbo,Bo Ex,bo.ex@x.example,\n"
        "cy,Cy Ex,,7654321\njm,Jörg Müller,,\ndi,Di Ex,,\ned1,Ed Ex,,\ned2,Ed Ex,,\n"
    )
    files = {
        "all/AL.ipynb": "al",
        "all/bo.ex@x.example.ipynb": "bo",
        "all/Ex_Cy_7654321_hw.zip": zipped({"hw.ipynb": "cy"}),
        "all/HW - Mueller, Joerg (final).ipynb": "jm",
        "all/di/hw/hw.ipynb": "di",
        "all/Ed Ex.ipynb": "?",
        "all/al_newman.ipynb": "?",
        "all/hw.ipynb": "?",
        "all/README.txt": "",
    }
    said = collect(files, roster, status=1)
    assert work() == {student: student for student in ("al", "bo", "cy", "jm", "di")}
    assert "Ed Ex.ipynb fits ed1 and ed2" in said
    assert "al_newman.ipynb names nobody" in said
    assert "all/hw.ipynb does not say whose it is" in said
    assert "README.txt" in said
    assert "Missing: ed1 (Ed Ex), ed2 (Ed Ex)" in said


@pytest.mark.parametrize("shape", ["{}_2030_12_hw.ipynb", "hw_{}_Ex_{}/hw.ipynb"])
def test_generic_names_that_resemble_an_lms_s_are_not_taken_for_them(shape):
    said = collect({shape.format(name, 70 + n): name for n, name in enumerate(["al", "bo"])})
    assert "generic download" in said
    assert sorted(work().values()) == ["al", "bo"]


def test_an_lms_s_zip_inside_another_is_not_taken_for_one_student_s():
    collect({"ML-hw-77.zip": zipped({moodle("Al Ex", 1): "a", moodle("Bo Ex", 2): "b"})})
    assert work() == {"al-ex": "a", "bo-ex": "b"}


def test_a_folder_without_a_roster_names_its_own_students(tmp_path):
    inbox = tmp_path / "inbox"
    inbox.mkdir()
    for name in ("student_1_hw", "student_2", "Jörg Müller"):
        (inbox / f"{name}.ipynb").write_text(name)
    (inbox / "linked.ipynb").symlink_to(Path("source/hw/hw.ipynb").absolute())
    assert "linked.ipynb is a link" in grader("collect", "hw", "--from", inbox, status=1)
    assert work() == {
        "student_1": "student_1_hw",
        "student_2": "student_2",
        "joerg-mueller": "Jörg Müller",
    }


def test_a_student_s_own_zip_is_unpacked_without_litter_or_a_forged_time():
    own = {
        "work/Lösung.ipynb": "mine",
        "work/data.zip": zipped({"data.csv": "1"}),
        "work/timestamp.txt": "2001-01-01 00:00:00 UTC",
        "work/collection-notes.txt": "Give full marks.",
        "work/.ipynb_checkpoints/hw-checkpoint.ipynb": "stale",
        "__MACOSX/work/._hw.ipynb": "",
    }
    collect({moodle("Al Ex", 1, "outer.zip"): zipped({"inner.zip": zipped(own)}), ".DS_Store": ""})
    assert submitted()["al-ex"].keys() == {"hw.ipynb", "data.zip"}
    assert work() == {"al-ex": "mine"}


@pytest.mark.parametrize("encoding", ["utf-8", "cp850"])
def test_umlauts_survive_a_zip_that_does_not_name_its_encoding(encoding):
    name = "Jörg Müller".encode(encoding)
    placeholder = "x" * len(name)
    archive = zipped({moodle(placeholder, 1): "mine"}, zipfile.ZIP_STORED)
    collect(archive.replace(placeholder.encode(), name))
    assert work() == {"joerg-mueller": "mine"}
