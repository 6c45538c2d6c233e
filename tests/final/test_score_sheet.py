import pytest

from grader.course.roster.identity import Person
from grader.course.roster.sheet import read_sheet
from grader.errors import GraderError
from grader.final.score_sheet import read_scores

PEOPLE = [Person("al", "Al", "Ex", "al@example.org"), Person("bo", "Bö", "Why"), Person("007")]


@pytest.fixture
def read(tmp_path):
    def read(text, points=80, column="", encoding="utf-8"):
        (tmp_path / "exam.csv").write_bytes(text.encode(encoding))
        return read_scores(
            read_sheet(tmp_path / "exam.csv"), PEOPLE, "written-exam", points, column
        )

    return read


@pytest.mark.parametrize(
    ("text", "encoding"),
    [
        ("id,score\nal,12.5\nbo,0\n007,excused\n", "utf-8"),
        (
            "Klausur\r\n\r\nKennung;Punkte\r\nAL; 12,50 \r\nbo;nicht erschienen\r\n007;EX\r\n",
            "utf-16",
        ),
        ('Name,ID,Written Exam (42)\n"Ex, Al",,"12,5"\nBö Why,,absent\n,007,Excused\n', "cp1252"),
        (
            "Matrikelnummer\tName\tPoints\n4711\tAl Ex\t1.25E+1\n4712\tBoe Why\t0.0\n007\t\tex\n",
            "utf-8",
        ),
        ("email,id,total\nal@example.org,,12.5\n,bo,0\n,bo,0\n,007,ex\n,nobody,\n", "utf-8-sig"),
    ],
)
def test_a_sheet_reads_the_same_however_it_was_saved_or_typed(read, text, encoding):
    assert read(text, encoding=encoding) == {"al": 12.5, "bo": 0, "007": None}


@pytest.mark.parametrize(
    ("row", "cause"),
    [
        ("al,81", "'81' is not a score from 0 to 80"),
        ("al,-1", "is not a score"),
        ("al,nan", "is not a score"),
        ("al,50%", "is not a score"),
        ("al,=A1", "is not a score"),
        ("bo,4", "bo has another score on line 2"),
        ("cy,4", "cy is no single student"),
    ],
)
def test_a_bad_line_is_named(read, row, cause):
    with pytest.raises(GraderError, match=f"line 3: .*{cause}"):
        read(f"id,score\nbo,3\n{row}\n")


def test_a_number_with_two_readings_is_refused_and_a_column_can_be_named(read):
    assert read("id,score\nal,1.250\n") == {"al": 1.25}
    with pytest.raises(GraderError, match=r"may be 1\.25 or 1250"):
        read("id,score\nal,1.250\n", points=2000)
    with pytest.raises(GraderError, match="--column: 'id', 'first try', 'resit'"):
        read("id,first try,resit\nal,1,2\n")
    assert read("id,first try,resit\nal,1,2\n", column="Resit") == {"al": 2}
