"""nbgrader's gradebook through SQLAlchemy Core, for reading and writing in bulk.

The schema is nbgrader's and only nbgrader creates it. Times are naive UTC, as nbgrader keeps them.
"""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any
from uuid import uuid4

import sqlalchemy as sa

from grader.course.config import Course
from grader.errors import GraderError

SCHEMA = sa.MetaData()


def new_id() -> str:
    return uuid4().hex


def _table(table: str, texts: str, **typed: Any) -> sa.Table:
    columns = [sa.Column(name, sa.String) for name in texts.split()]
    columns += [sa.Column(name, kind) for name, kind in typed.items()]
    return sa.Table(table, SCHEMA, sa.Column("id", sa.String, primary_key=True), *columns)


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


def location(course: Course) -> sa.URL:
    """The gradebook's address, with a relative SQLite path taken from the course root."""
    try:
        url = sa.make_url(course.db_url)
    except sa.exc.ArgumentError as error:
        raise GraderError("c.CourseDirectory.db_url is not a database address.") from error
    is_file = url.get_backend_name() == "sqlite"
    return url.set(database=str(course.root / (url.database or ""))) if is_file else url


@contextmanager
def connect(course: Course, *, create: bool = False) -> Iterator[sa.Connection]:
    """A connection whose work is committed when the block ends well, and dropped otherwise."""
    url = location(course)
    is_file = url.get_backend_name() == "sqlite"
    absent = GraderError("this course has no gradebook yet.\nRun `grader release` first.")
    if is_file and not create and not Path(url.database or "").exists():
        raise absent
    try:
        options = {"timeout": 60} if is_file else {}
        engine = sa.create_engine(url, poolclass=sa.NullPool, connect_args=options)
    except (ImportError, sa.exc.NoSuchModuleError) as error:
        raise GraderError(
            f"the driver for {url.drivername} is missing: {error}.\n"
            "For PostgreSQL, install the extra `postgres` and use postgresql+psycopg://."
        ) from error
    try:
        with engine.connect() as connection:
            if not sa.inspect(connection).has_table("alembic_version"):
                if not create:
                    raise absent
                _create_schema(connection)
            yield connection
            connection.commit()
    except sa.exc.DBAPIError as error:
        raise GraderError(
            f"the gradebook {url} cannot be used: {error.orig}\n"
            "Check the disk and the database, then run the command again."
        ) from error


def exists(course: Course) -> bool:
    url = location(course)
    if url.get_backend_name() == "sqlite":
        return Path(url.database or "").exists()
    try:
        with connect(course):
            return True
    except GraderError as error:
        if error.__cause__:
            raise
        return False


def _create_schema(connection: sa.Connection) -> None:
    # nbgrader's own Gradebook() looks for `alembic` on PATH, and fails half-way without it.
    from alembic.runtime.migration import MigrationContext
    from alembic.script import ScriptDirectory
    from nbgrader.api import Base
    from nbgrader.dbutil import ALEMBIC_DIR

    Base.metadata.create_all(connection)
    MigrationContext.configure(connection).stamp(ScriptDirectory(ALEMBIC_DIR), "head")
    connection.commit()


def assignment_id(connection: sa.Connection, name: str) -> str:
    found = connection.scalar(sa.select(assignments.c.id).where(assignments.c.name == name))
    if found is None:
        raise GraderError(f"{name} has not been released.\nRun `grader release {name}` first.")
    return str(found)
