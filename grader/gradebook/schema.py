"""The gradebook's tables. Times are naive UTC, as nbgrader keeps them.

nbgrader creates its own tables, and only the columns that we use are described here. Ours have no
foreign keys, which would make nbgrader's own deletions fail.
"""

from typing import Any
from uuid import uuid4

import sqlalchemy as sa

NBGRADER = sa.MetaData()
OURS = sa.MetaData()


def new_id() -> str:
    return uuid4().hex


def _table(table: str, texts: str, **typed: Any) -> sa.Table:
    columns = [sa.Column(name, sa.String) for name in texts.split()]
    columns += [sa.Column(name, kind) for name, kind in typed.items()]
    return sa.Table(table, NBGRADER, sa.Column("id", sa.String, primary_key=True), *columns)


GRADED_TYPE = sa.Enum("code", "markdown", name="grade_cell_type")
SOURCE_TYPE = sa.Enum("code", "markdown", name="source_cell_type")

courses = _table("course", "")
assignments = _table("assignment", "name course_id", duedate=sa.DateTime)
notebooks = _table("notebook", "name assignment_id kernelspec")
cells = _table("base_cell", "name notebook_id type")
grade_cells = _table("grade_cells", "", max_score=sa.Float, cell_type=GRADED_TYPE)
task_cells = _table("task_cells", "", max_score=sa.Float, cell_type=GRADED_TYPE)
solution_cells = _table("solution_cells", "")
source_cells = _table(
    "source_cell", "name source checksum notebook_id", cell_type=SOURCE_TYPE, locked=sa.Boolean
)
students = _table("student", "first_name last_name email lms_user_id")
submissions = _table(
    "submitted_assignment", "assignment_id student_id", timestamp=sa.DateTime, extension=sa.Interval
)
submitted_notebooks = _table(
    "submitted_notebook",
    "assignment_id notebook_id",  # `assignment_id` points at a submitted_assignment
    flagged=sa.Boolean,
    late_submission_penalty=sa.Float,
)
grades = _table(
    "grade",
    "notebook_id cell_id",  # here and in comments, `notebook_id` points at a submitted_notebook
    auto_score=sa.Float,
    manual_score=sa.Float,
    extra_credit=sa.Float,
    needs_manual_grade=sa.Boolean,
)
comments = _table("comment", "notebook_id cell_id auto_comment manual_comment")


version = sa.Table("grader_version", OURS, sa.Column("format", sa.Integer, nullable=False))
releases = sa.Table(
    "grader_release",
    OURS,
    sa.Column("id", sa.String(32), primary_key=True),  # of the assignment
    sa.Column("snapshot", sa.Text),
    sa.Column("solution_scores", sa.JSON(none_as_null=True)),
    sa.Column("late_policy", sa.JSON(none_as_null=True)),
    sa.Column("is_policy_chosen", sa.Boolean),
    sa.Column("group_size", sa.Integer),
    sa.Column("tries", sa.Integer),
    sa.Column("regrades_until", sa.DateTime),
)
results = sa.Table(
    "grader_result",
    OURS,
    sa.Column("id", sa.String(32), primary_key=True),  # of the submitted_assignment
    sa.Column("result", sa.LargeBinary),
    sa.Column("stamp", sa.Text),
    sa.Column("decisions", sa.JSON),
    sa.Column("adjustment", sa.Double),
    sa.Column("adjustment_reason", sa.Text),
)
invitations = sa.Table(
    "grader_invitation",
    OURS,
    *(sa.Column(name, sa.Text, primary_key=True) for name in ("assignment", "student")),
    sa.Column("partner", sa.Text, primary_key=True, info={"is_student": True}),
)
members = sa.Table(
    "grader_member",
    OURS,
    sa.Column("assignment", sa.Text, primary_key=True),
    sa.Column("student", sa.Text, primary_key=True),
    sa.Column("name", sa.Text),  # of the group
    sa.Column("origin", sa.Text),
)
marks = sa.Table(
    "grader_mark",
    OURS,
    sa.Column("id", sa.String(32), primary_key=True),  # of the grade
    sa.Column("score", sa.Double),
    sa.Column("extra_credit", sa.Double),
    sa.Column("answer", sa.Text),
    sa.Column("points", sa.Double),
    sa.Column("automatic", sa.Double),
    sa.Column("author", sa.Text),
)
tries = sa.Table(
    "grader_try",
    OURS,
    *(sa.Column(name, sa.Text, primary_key=True) for name in ("assignment", "student", "work")),
    sa.Column("submitted", sa.DateTime),
    sa.Column("release", sa.Text),
    sa.Column("shown", sa.JSON),
)
regrades = sa.Table(
    "grader_regrade",
    OURS,
    sa.Column("id", sa.Integer, primary_key=True),
    *(sa.Column(name, sa.Text) for name in ("assignment", "student", "notebook", "cell", "title")),
    sa.Column("asked", sa.DateTime),
    *(sa.Column(name, sa.Text) for name in ("text", "answer", "author", "change")),
)
publications = sa.Table(
    "grader_publication",
    OURS,
    sa.Column("id", sa.String(32), primary_key=True),  # of the assignment
    sa.Column("student", sa.Text, primary_key=True),
    sa.Column("total", sa.Double),
    sa.Column("time", sa.DateTime),
)
rubrics = sa.Table(
    "grader_rubric",
    OURS,
    sa.Column("id", sa.String(32), primary_key=True),  # of the graded cell
    sa.Column("rubric", sa.JSON),
)
sheets = sa.Table(
    "grader_sheet",
    OURS,
    sa.Column("id", sa.String(32), primary_key=True),  # of the graded cell
    sa.Column("student", sa.Text, primary_key=True),
    sa.Column("sheet", sa.JSON),
)
rulings = sa.Table(
    "grader_ruling",
    OURS,
    sa.Column("id", sa.String(32), primary_key=True),  # of the graded cell
    sa.Column("mistake", sa.String(32), primary_key=True),
    sa.Column("ruling", sa.JSON),
)
log = sa.Table(
    "grader_log",
    OURS,
    sa.Column("id", sa.Integer, primary_key=True),
    sa.Column("time", sa.DateTime),
    *(sa.Column(name, sa.Text) for name in ("author", "assignment", "student", "cell", "what")),
    sa.Column("old", sa.Text),
    sa.Column("new", sa.Text),
)
term = sa.Table("grader_term", OURS, sa.Column("rules", sa.JSON))
windows = sa.Table(
    "grader_window",
    OURS,
    sa.Column("assignment", sa.Text, primary_key=True),
    sa.Column("opens", sa.DateTime),
    sa.Column("closes", sa.DateTime),
    sa.Column("minutes", sa.Double),
    sa.Column("slip_days", sa.Integer),
)
allowances = sa.Table(
    "grader_allowance",
    OURS,
    sa.Column("student", sa.Text, primary_key=True),
    sa.Column("extra_days", sa.Double),
    sa.Column("time_factor", sa.Double),
    sa.Column("extra_slip_days", sa.Integer),
    sa.Column("joined", sa.DateTime),
)
arrangements = sa.Table(
    "grader_arrangement",
    OURS,
    sa.Column("assignment", sa.Text, primary_key=True),
    sa.Column("student", sa.Text, primary_key=True),
    sa.Column("excused", sa.Boolean),
    sa.Column("started", sa.DateTime),
    sa.Column("minutes", sa.Double),
)
imported = sa.Table(
    "grader_imported",
    OURS,
    sa.Column("item", sa.Text, primary_key=True),
    sa.Column("student", sa.Text, primary_key=True),
    sa.Column("score", sa.Double),  # None for a student who is excused
)
