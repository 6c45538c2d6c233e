import csv
import io

import openpyxl
import pytest
from lms.downloads import GERMAN, zipped

from grader.course.roster import tables
from grader.course.roster.identity import Person, Register
from grader.course.roster.sheet import read_roster
from grader.errors import GraderError

SHEETS = {
    "plain": "id,first name,last name,email\njm,Jörg,Müller,jm@uni.example\nzs,Zoë,Groß,\n",
    "German": "Name,Vorname,Benutzername\nMüller,Jörg,jm\nGroß,Zoë,zs\n",
    "Moodle": GERMAN
    + 'Teilnehmer/in1,Jörg Müller,jm@uni.example,-,,"10,00",Ja,-,-,\n'
    + 'Teilnehmer/in2,Zoë Groß,zs@uni.example,-,,"10,00",Ja,-,-,\n',
    "Canvas": "Student,ID,SIS Login ID,Section,hw (9)\n,,,,Manual Posting\n"
    '    Points Possible,,,,10.00\n"Müller, Jörg",1,jm,A,\n"Groß, Zoë",2,zs,A,\n'
    '"Student, Test",3,0a1b,A,\n',
}


def separated(text, separator):
    out = io.StringIO()
    csv.writer(out, delimiter=separator).writerows(csv.reader(io.StringIO(text)))
    return out.getvalue()


def as_xlsx(text):
    book, data = openpyxl.Workbook(), io.BytesIO()
    book.active.append(["Notes on the class"])
    sheet = book.create_sheet()
    for row in [["Class list"], [], *csv.reader(io.StringIO(text))]:
        sheet.append([None, *(int(cell) if cell.isdigit() else cell for cell in row)])
    book.save(data)
    return data.getvalue()


def with_header(text, change):
    header, _, rest = text.partition("\n")
    return f"{change(header)}\n{rest}".encode()


SAVED = {
    "clean": str.encode,
    "BOM": lambda text: text.encode("utf-8-sig"),
    "Windows line ends": lambda text: text.replace("\n", "\r\n").encode(),
    "Mac line ends": lambda text: text.replace("\n", "\r").encode(),
    "Windows encoding": lambda text: text.encode("cp1252"),
    "Excel's Unicode text": lambda text: separated(text, "\t").encode("utf-16"),
    "semicolons": lambda text: separated(text, ";").encode("cp1252"),
    "sep line": lambda text: ("sep=;\n" + separated(text, ";")).encode(),
    "upper case": lambda text: with_header(text, str.upper),
    "blank rows": lambda text: ("\n" + text.replace("\n", "\n\n,,,\n")).encode(),
    "title": lambda text: ("Machine learning; winter term\nName\n\n" + text).encode(),
    "pasted twice": lambda text: (text + text).encode(),
    "xlsx": as_xlsx,
}


@pytest.mark.parametrize("saved", SAVED)
@pytest.mark.parametrize("sheet", SHEETS)
def test_a_roster_reads_the_same_however_it_was_saved(tmp_path, sheet, saved):
    (tmp_path / "roster").write_bytes(SAVED[saved](SHEETS[sheet]))
    people = [(person.id, person.name) for person in read_roster(tmp_path / "roster")]
    assert people == [("jm", "Jörg Müller"), ("zs", "Zoë Groß")]


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b"", "no header row"),
        (b"jm,Joerg\n", "no header row"),
        (b"id,name\n", "lists no students"),
        (b"id,name\njm,Mueller, Joerg\n", "line 2 .* more values than the header"),
        (b'id,name\njm,"Joerg\nzs,Zoe\n', "line 2 .* quote that never ends"),
        (b"id,name\njm,Joerg\nJM,Jana\n", "lines 2 and 3"),
        (b"name\nAlex Example\nAlex Example\n", "lines 2 and 3"),
        (b"id\n../up\n", "line 2 .* cannot name a folder"),
        (b"id,name\n1.23E+11,Joerg\n", "line 2 .* cannot name a folder"),
        (b"\xd0\xcf\x11\xe0\x00", "neither CSV nor xlsx"),
        (zipped({"content.xml": ""}), "cannot be read as xlsx"),
        (zipped({"sheet.xml": bytes((tables.MAX_MB << 20) + 1)}), "over the limit"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_bad_roster_is_refused_with_the_cause(tmp_path, content, cause):
    (tmp_path / "roster").write_bytes(content)
    with pytest.raises(GraderError, match=cause):
        read_roster(tmp_path / "roster")


def alex(**known):
    return Person(first_name="Alex", last_name="Example", **known)


def ids(register, *people):
    return [person and person.id for person in register.admit(people)]


def test_namesakes_keep_their_own_ids_in_any_order():
    register = Register([])
    one, other = alex(email="alex@a.example"), alex(email="alex@b.example")
    assert ids(register, one, other) == ["alex", "alex@b.example"]
    assert ids(register, other, one) == ["alex@b.example", "alex"]


def test_a_name_alone_does_not_choose_between_namesakes():
    assert ids(Register([alex(id="a1"), alex(id="a2")]), alex()) == [None]
    assert ids(Register([alex(id="a1")]), alex(), alex()) == [None, None]


def test_a_student_known_by_name_keeps_the_id_when_more_is_learnt():
    register = Register([])
    assert ids(register, Person("", "Jörg", "Müller")) == ["joerg-mueller"]
    assert ids(register, Person("", "JOERG", "MUELLER", "jm@uni.example")) == ["joerg-mueller"]
    assert ids(register, Person(email="JM@uni.example")) == ["joerg-mueller"]


def test_another_login_with_the_same_name_is_another_student():
    assert ids(Register([alex(id="a1")]), alex(id="a2")) == ["a2"]


def test_a_login_from_the_exchange_is_recognised_in_an_email_address():
    assert ids(Register([Person("ae")]), alex(email="ae@uni.example")) == ["ae"]


def test_a_student_known_by_a_file_s_name_is_recognised_on_a_later_roster():
    assert ids(Register([Person("example_alex")]), alex(id="ae")) == ["example_alex"]


def test_an_id_that_comes_with_a_stranger_s_name_is_not_merged():
    assert ids(Register([Person("1", "Bo", "Other")]), alex(id="1")) == ["1-2"]
