"""Groups from Moodle, ILIAS and rosters, and names in any script."""

import zipfile
from pathlib import Path

import pytest
from lms.downloads import collect, exported, grader, moodle, right, rows, submitted, three_of_eight

from grader.course.config import Course
from grader.course.roster.group_column import group_key
from grader.gradebook.students import enrolled
from grader.record.actions.group_changes import read_groups

pytestmark = pytest.mark.usefixtures("root")
NAMES = ("Al Ex", "Bo Ex", "Cy Ex", "Di Ex")


def worksheet(*teams, idle=()):
    header = (
        "Identifier,Full name,Email address,Group,Grade,Maximum Grade,Last modified (submission)\n"
    )
    return header + "".join(
        f"Participant {number},{name},{name[:2].lower()}@x.example,{team},,8.00,"
        + ("-\n" if team in idle else "2030-03-04 10:00\n")
        for number, (name, team) in enumerate(zip(NAMES, teams, strict=False), 1)
    )


def groups():
    return {each.name: " ".join(each.members) for each in read_groups(Course.load(), "hw").values()}


def work():
    return {student: files["hw.ipynb"] for student, files in submitted().items()}


def totals():
    return [row["total"] or row["status"] for row in exported("hw").values()]


def roster(text, *options, status=0):
    Path("groups.csv").write_text(text)
    return grader("collect", "hw", "--roster", "groups.csv", "--groups", *options, status=status)


def test_a_moodle_group_is_graded_once_and_gets_one_page_under_its_own_id():
    # Blue's id is Al's participant number.
    files = {moodle("A amp; B", 40): right(), moodle("Blue", 1): three_of_eight()}
    assert "Groups: 1 with 2 members." in collect(files, worksheet("A & B", "A & B", "Blue"))
    assert "2 graded" in grader("grade", "hw")
    grader("adjust", "hw", "bo", -1, "--reason", "Kept private.")
    grader("export", "hw", "--fill", "sheet.csv", "--out", "up.csv", "--feedback-zip", "pages.zip")
    assert [row["Grade"] for row in rows("up.csv")] == ["8.00", "7.00", "3.00"]
    with zipfile.ZipFile("pages.zip") as archive:
        pages = {name.split("_")[1]: archive.read(name).decode() for name in archive.namelist()}
        assert len(archive.namelist()) == 2
    assert "<b>8</b> / 8" in pages["40"]
    assert "<b>3</b> / 8" in pages["1"]
    assert "Kept private." not in pages["40"] + Path("feedback/al/hw/hw.html").read_text()
    assert "Kept private." in Path("feedback/bo/hw/hw.html").read_text()
    grader("report", "hw")
    assert "<b>3</b> of 3" in Path("reports/hw.html").read_text()
    assert [exported("hw")["bo"][key] for key in ("group", "adjustment")] == ["A & B", "-1"]


def test_groups_whose_folders_look_alike_are_told_apart_or_refused():
    files = {moodle("C++", 7): "plus", moodle("C#", 8): "sharp", moodle("Team 12", 9): "nine"}
    teams = "C++", "C#", "Team 1/2", "Team 12"
    said = collect(files | {moodle("Team 12", 10): "ten"}, worksheet(*teams), status=1)
    assert "may be the work of 'Team 1/2' or 'Team 12'" in said
    assert work() == {"al": "plus", "bo": "sharp"}
    collect(files, worksheet(*teams, idle=["Team 1/2"]))
    collect(files | {moodle("Team 12", 10): "ten"}, worksheet(*teams))
    assert work() == {"al": "plus", "bo": "sharp", "cy": "ten", "di": "nine"}


def test_a_group_s_id_is_never_taken_for_a_participant_s():
    said = collect(
        {moodle("Red", 5): "red", moodle("Ex Men", 2): "?"},
        worksheet("Red", "Blue", idle=["Blue"]),
        status=1,
    )
    assert "Ex Men_2" in said
    collect({moodle("Blue-Bo Ex", 2): "blue"}, worksheet("Red", "Blue"))
    assert work() == {"al": "red", "bo": "blue"}


def test_who_moves_in_moodle_takes_no_grade_along():
    files = {moodle("Red", 7): right(), moodle("Blue", 8): three_of_eight()}
    collect(files, worksheet("Red", "Red", "Red", "Blue"))
    grader("grade", "hw")
    grader("mark", "hw", "di", "square-tests", 1)
    said = collect(files, worksheet("Blue", "Red", "Green", "Blue", idle=["Green"]))
    assert "al: 8 points → 4 points" in said
    assert "cy: 8 points → held" in said
    assert totals() == ["4", "8", "held", "4"]
    grader("grade", "hw")
    assert totals() == ["4", "8", "held", "4"]


def test_students_without_a_group_are_not_made_one():
    collect(
        {moodle("Red", 7): "red"},
        worksheet("Red", "Red", *["Default group"] * 2, idle=["Default group"]),
    )
    assert groups() == {"Red": "al bo"}


def test_an_ilias_team_s_files_are_one_submission():
    collect(
        {
            "B/Abgaben/Team 5/Ex_Al_al_1/hw.ipynb": "ours",
            "B/Abgaben/Team 5/Ex_Bo_bo_2/tools.py": "",
            "B/Abgaben/Team 6/Ex_Cy_cy_3/hw.ipynb": "mine",
        }
    )
    assert groups() == {"Team 5": "al bo"}
    assert {s: sorted(own) for s, own in submitted().items()} == {
        "al": ["hw.ipynb", "tools.py"],
        "cy": ["hw.ipynb"],
    }


@pytest.mark.parametrize("listed", ["login,", "email,", ""])
def test_ilias_collects_names_in_any_script(listed):
    people = {
        "ey": ("Yılmaz", "Emre", "Y__lmaz_Emre"),
        "es": ("Şahin", "Elif", "__ahin_Elif"),
        "ap": ("Petrović", "Ana", "Petrovi___Ana"),
        "ip": ("Ли", "Ян", "_________"),
        "np": ("Παπάς", "Νίκος", "Pap__s_N__kos"),
    }
    tail = "@x.example" * (listed == "email,")
    sheet = listed and f"{listed}last name,first name\n" + "".join(
        f"{login}{tail},{last},{first}\n" for login, (last, first, _) in people.items()
    )
    collect(
        {f"B/A/{own[2]}_{s}_{n}/hw.ipynb": s for n, (s, own) in enumerate(people.items(), 1)}, sheet
    )
    assert work() == {login: login for login in people}
    assert len(enrolled(Course.load())) == len(people)


def test_canvas_and_moodle_go_by_the_id_in_any_script():
    sheet = "Student,ID,SIS Login ID,Section\nशर्मा रीना,11,rina,A\nशर्मा राना,12,rana,A\n"
    collect({"शर्मारीना_11_900_hw.ipynb": "rina", "शर्माराना_12_901_hw.ipynb": "rana"}, sheet)
    collect(
        {moodle("Ал Экс", 1): "al"},
        "Identifier,Full name,Email address\nParticipant 1,Al Ex,al@x.example\n",
    )
    assert work() == {each: each for each in ("rina", "rana", "al")}


def test_a_roster_s_groups_are_read_as_people_type_them():
    said = roster(
        "id;Team\na;Team 1\nb; team01 \nc;1.0\nd;Die Füchse\ne;die füchse\nf;-\ng;-\nh;n/a\ni;N/A\n"
        "j;\nk;Fuechse\nTotal;1\n"
    )
    assert groups() == {"Team 1": "a b c", "Die Füchse": "d e"}
    assert "k is the only one in 'Fuechse'" in said
    roster("id,group,hw group\na,1,x\nb,1,y\nf,2,x\nc,2,\n")
    assert groups() == {"x": "a f", "Die Füchse": "d e"}
    names = (
        "1/2",
        "12",
        "1-2",
        "1.2",
        "C++",
        "C#",
        "A1",
        "B1",
        "Team A",
        "Tea",
        "G1/2b",
        "10",
        "1",
    )
    assert len({*map(group_key, names)}) == len(names)


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("id,room\na,1\nb,1\n", "no column of groups"),
        ("id,group\na,1\nb,1\na,2\n", "lines 2 and 4"),
        ("id,group\na,1\nb,\nc,2\nd,\n", "merge no cells"),
        ("id,group\na,#REF!\nb,#REF!\n", "Mend the formula"),
        ("id,group\na,0\nb,0\nc,0\nd,1\ne,1\n", "may mean no group"),
    ],
)
def test_a_doubtful_column_of_groups_changes_nothing(text, cause):
    assert cause in roster(text, status=1)
    assert not enrolled(Course.load())


def test_files_named_after_a_group_and_a_roster_that_would_change_grades():
    sheet = "id,group\nal,Team 3\nbo,Team 3\ncy,\n"
    assert "0 missing" in collect({"team3.ipynb": right(), "cy.ipynb": right()}, sheet, "--groups")
    grader("grade", "hw")
    assert totals() == ["8"] * 3
    assert "bo: 8 points → held" in roster("id,group\nal,1\nbo,\ncy,1\n", status=1)
    assert groups() == {"Team 3": "al bo"}
    roster("id,group\nal,1\nbo,\ncy,1\n", "--yes")
    assert totals() == ["8", "held", "8"]
