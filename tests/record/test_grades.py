import shutil
from pathlib import Path

from lms.downloads import collect, configure, grader, mark, right, three_of_eight
from nbgrader.api import Gradebook

from grader.course.config import Course
from grader.record import grades


def read_grades(*students):
    return list(grades.read_grades(Course.load(), "hw", students))


def test_standings_join_results_with_what_was_done_in_the_formgrader(root, monkeypatch):
    monkeypatch.setattr(grades, "PAGE", 2)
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
    assert [one.comment for one in al.marks] == ["", "Multiply."]
    assert al.attention == ("flagged in the Formgrader",)
    assert (bo.final, bo.total) == (True, 3)

    # Work that stock nbgrader graded has scores in the gradebook, and no result.
    shutil.rmtree(Path(".grader/hw/results"))
    [cy] = read_grades("cy")
    assert (cy.result, cy.final, cy.total) == (None, True, 8)
