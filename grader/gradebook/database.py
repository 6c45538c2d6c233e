"""Transactions on the gradebook, in SQLite or PostgreSQL."""

import shutil
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import lru_cache
from pathlib import Path

import sqlalchemy as sa

from grader.course.config import Course
from grader.errors import GraderError
from grader.gradebook import schema

Connection = sa.Connection
SQLITE = "sqlite:///"
BEGIN = {
    ("sqlite", False): "BEGIN",
    ("sqlite", True): "BEGIN IMMEDIATE",
    ("postgresql", False): "SET TRANSACTION ISOLATION LEVEL REPEATABLE READ READ ONLY",
    ("postgresql", True): "SELECT pg_advisory_xact_lock(hashtext('grader'))",
}


class NoGradebook(GraderError):
    def __init__(self) -> None:
        super().__init__("this course has no gradebook yet.\nRun `grader release` first.")


def default_address(root: Path) -> str:
    """For nbgrader, whose own default takes a ? or % in the path for the address's syntax."""
    return sa.URL.create("sqlite", database=str(root / "gradebook.db")).render_as_string()


def location(course: Course) -> sa.URL:
    """The gradebook's address, with a relative SQLite path taken from the course root."""
    try:
        # A ? or % in the course's own path is not part of the address's syntax.
        url = sa.make_url(course.db_url.replace(f"{SQLITE}{course.root}/", SQLITE))
    except sa.exc.ArgumentError as error:
        raise GraderError("c.CourseDirectory.db_url is not a database address.") from error
    is_file = url.get_backend_name() == "sqlite"
    return url.set(database=str(course.root / (url.database or ""))) if is_file else url


@contextmanager
def connect(course: Course, *, write: bool = False, create: bool = False) -> Iterator[Connection]:
    """One transaction. A reader sees one moment throughout, and writers take turns.

    A writer's work is committed if the block ends well. `create` implies `write`.
    """
    url, write = location(course), write or create
    if url.get_backend_name() == "sqlite" and not _has_file(course, url) and not create:
        raise NoGradebook
    try:
        with _engine(url).connect() as connection:
            if write and course.is_group_shared and connection.dialect.name == "sqlite":
                _share(Path(url.database or ""))
            if begin := BEGIN.get((connection.dialect.name, write)):
                connection.exec_driver_sql(begin)
            if not sa.inspect(connection).has_table("alembic_version"):
                _refuse_old_schema(connection)
                if not create:
                    raise NoGradebook
                _create_nbgrader_tables(connection)
            yield connection
            if write:
                connection.commit()
    except sa.exc.DBAPIError as error:
        with suppress(sa.exc.DBAPIError), _engine(url).connect() as connection:
            _refuse_old_schema(connection)
        raise GraderError(
            f"the gradebook {url.database} cannot be used: {error.orig}\n"
            "Check the disk and the database, then run the command again."
        ) from error


def exists(course: Course) -> bool:
    try:
        with connect(course):
            return True
    except NoGradebook:
        return False


def compact(course: Course) -> None:
    """Rewrite an SQLite file, whose free pages would otherwise keep what was deleted."""
    if (url := location(course)).get_backend_name() == "sqlite":
        with _engine(url).connect() as connection:
            connection.exec_driver_sql("VACUUM")


def stored_format(connection: Connection) -> int:
    """Format 1 had no tables of ours, and neither has a gradebook of stock nbgrader."""
    if not sa.inspect(connection).has_table(schema.version.name):
        return 1
    return int(connection.scalar(sa.select(schema.version.c.format)) or 1)


def create_our_tables(connection: Connection, format_number: int) -> None:
    schema.OURS.create_all(connection)
    connection.execute(schema.version.delete())
    connection.execute(schema.version.insert().values(format=format_number))


@lru_cache(maxsize=16)
def _engine(url: sa.URL) -> sa.Engine:
    # sqlite3 would otherwise begin a transaction only at the first write.
    options = {"timeout": 60, "isolation_level": None} if url.get_backend_name() == "sqlite" else {}
    try:
        return sa.create_engine(url, poolclass=sa.NullPool, connect_args=options)
    except (ImportError, sa.exc.NoSuchModuleError) as error:
        raise GraderError(
            f"the driver for {url.drivername} is missing: {error}.\n"
            "For PostgreSQL, install the extra `postgres` and use postgresql+psycopg://."
        ) from error


def _share(file: Path) -> None:
    """SQLite makes a file that only its owner can write, whatever the umask."""
    with suppress(PermissionError):  # Only the owner can change that.
        file.chmod(file.stat().st_mode | 0o060)


def _has_file(course: Course, url: sa.URL) -> bool:
    """Format 1 cut the path at a ?, as nbgrader does. A gradebook found there is brought home."""
    path = Path(url.database or "")
    stray = Path(str(path).partition("?")[0])
    if not path.exists() and stray.is_file() and any(course.root.glob(".grader/*/snapshot")):
        shutil.copy(stray, draft := path.with_name(f".{path.name}"))
        draft.replace(path)
    return path.exists()


def _refuse_old_schema(connection: Connection) -> None:
    found = sa.inspect(connection).get_multi_columns()
    columns = {table: {each["name"] for each in listed} for (_, table), listed in found.items()}
    needed = schema.NBGRADER.tables.items()
    if "assignment" in columns and any({*t.c.keys()} - columns.get(n, set()) for n, t in needed):
        raise GraderError(
            "the gradebook was made by an older nbgrader.\nRun `nbgrader db upgrade`."
        )


def _create_nbgrader_tables(connection: Connection) -> None:
    # nbgrader's own Gradebook() looks for `alembic` on PATH, and fails half-way without it.
    from alembic.runtime.migration import MigrationContext
    from alembic.script import ScriptDirectory
    from nbgrader.api import Base
    from nbgrader.dbutil import ALEMBIC_DIR

    Base.metadata.create_all(connection)
    MigrationContext.configure(connection).stamp(ScriptDirectory(ALEMBIC_DIR), "head")
