from lms.downloads import collect, configure, grader, mark, right, three_of_eight
from nbgrader.api import Gradebook

from grader.course.config import Course
from grader.record import grades, transactions


def read_grades(*students):
    return list(grades.read_grades(Course.load(), "hw", students))


def test_a_grade_joins_the_result_with_what_was_done_through_nbgrader(root, monkeypatch):
    monkeypatch.setattr(transactions, "PAGE", 2)
    files = {"al.ipynb": three_of_eight(), "bo.ipynb": "{", "cy.ipynb": right()}
    collect(files, "id\nal\nbo\ncy\nta\n")
    configure("c.CourseDirectory.student_id_exclude = 'ta'")
    grader("grade", "hw")
    assert [(one.student, one.final) for one in read_grades()] == [
        ("al", True),
        ("bo", False),
        ("cy", True),
    ]

    mark("bo", "double-tests", 1)
    mark("bo", "square-tests", 2)
    with Gradebook(f"sqlite:///{root}/gradebook.db", "test") as gradebook:
        gradebook.find_comment("square", "hw", "hw", "al").manual_comment = "Multiply."
        gradebook.find_submission_notebook("hw", "hw", "al").flagged = True
        gradebook.db.commit()
    al, bo = read_grades("al", "bo")
    assert [one.comment for one in al.cells] == ["", "Multiply."]
    assert al.attention == ("flagged through nbgrader",)
    assert (bo.final, bo.total) == (True, 3)
