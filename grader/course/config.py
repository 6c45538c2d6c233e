"""A course's configuration and folders, read as nbgrader reads them but without importing it."""

import os
import re
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import lru_cache, reduce
from operator import getitem
from pathlib import Path
from typing import Any, Literal, TypeVar

from jupyter_core.paths import jupyter_config_path
from traitlets import TraitError
from traitlets.config import Config, Configurable
from traitlets.config.loader import JSONFileConfigLoader, LazyConfigValue, PyFileConfigLoader

from grader.errors import GraderError

Step = Literal["source", "release", "submitted", "autograded", "feedback"]
Settings = TypeVar("Settings", bound=Configurable)

CONFIG_FILE = "nbgrader_config.py"
IGNORE = [".ipynb_checkpoints", "*.pyc", "__pycache__", "feedback"]
STRUCTURE = "{nbgrader_step}/{student_id}/{assignment_id}"
EXCHANGE = "/usr/local/share/nbgrader/exchange"


@dataclass(frozen=True)
class Course:
    root: Path
    config: Config

    @classmethod
    def load(cls, folder: Path | None = None, *, must_exist: bool = True) -> "Course":
        """The course whose root is `folder`, by default the current one."""
        folder = (folder or Path()).absolute()
        config = Config()
        for place in [*map(Path, reversed(jupyter_config_path())), folder]:
            config.merge(read_config(place / CONFIG_FILE))
        root = folder / config.CourseDirectory.get("root", "")
        if root != folder:
            config.merge(read_config(root / CONFIG_FILE))
        course = cls(root, config)
        if must_exist and not (root / CONFIG_FILE).is_file() and not course.assignments():
            raise GraderError(
                f"there is no course in {root}: it has no {CONFIG_FILE} and no source folder.\n"
                "Change to the course's folder, or start one with `grader init DIR`."
            )
        return course

    def option(self, key: str, default: Any, *sections: str) -> Any:
        """One of nbgrader's settings, from the first of `sections` that has it, such as "A.B"."""
        for section in sections or ("CourseDirectory",):
            if key in (values := reduce(getitem, section.split("."), self.config)):
                value = values[key]
                return value.get_value(default) if isinstance(value, LazyConfigValue) else value
        return default

    def settings(self, kind: type[Settings]) -> Settings:
        """A group of our own settings, such as `c.Grader`, with typing errors refused."""
        known = kind.class_trait_names(config=True)
        for key in self.config[kind.__name__]:
            if key not in known:
                raise GraderError(
                    f"{CONFIG_FILE} sets c.{kind.__name__}.{key}, which does not exist.\n"
                    f"The settings are {', '.join(sorted(known))}."
                )
        try:
            return kind(config=self.config)
        except TraitError as error:
            raise GraderError(f"{CONFIG_FILE} has a bad setting.\n{error}") from error

    @property
    def course_id(self) -> str:
        return str(self.option("course_id", "")).strip()

    @property
    def is_group_shared(self) -> bool:
        """Whether the staff have accounts of their own, and share the course through a group."""
        return bool(self.option("groupshared", False))

    @property
    def db_url(self) -> str:
        return str(self.option("db_url", "") or f"sqlite:///{self.root / 'gradebook.db'}")

    @property
    def exchange_link(self) -> Path:
        """A link to the exchange of the hub that serves the course, be it the try-out hub."""
        first = self.root / ".grader" / "exchange"  # Format 1 put it where an assignment can be.
        return first if first.is_symlink() else first.with_name(".exchange")

    @property
    def exchange(self) -> Path:
        linked = self.exchange_link
        default = linked.resolve() if linked.is_dir() else EXCHANGE
        return self.root / str(self.option("root", default, "Exchange"))

    @property
    def ignore(self) -> list[str]:
        return list(self.option("ignore", IGNORE))

    @property
    def excluded_students(self) -> set[str]:
        return {name.strip() for name in self.option("student_id_exclude", "").split(",")} - {""}

    def folder(self, step: Step, assignment: str, student: str = ".") -> Path:
        structure: str = self.option("directory_structure", STRUCTURE)
        name = self.option(f"{step}_directory", step)

        def named(student: str) -> Path:
            parts = {"nbgrader_step": name, "student_id": student, "assignment_id": assignment}
            return self.root / structure.format(**parts)

        if step == "submitted" and "%" in student and not named(student).exists():
            found = fill_blank(named(BLANK))
            student = next((each for each in found if _student_id(each) == student), student)
        return named(student)

    def place(self, step: Step, assignment: str, student: str) -> str:
        """A student's `folder` as text, which is much quicker to make for a whole class."""
        if "%" in student:
            return str(self.folder(step, assignment, student))
        structure, name = (
            self.option("directory_structure", STRUCTURE),
            self.option(f"{step}_directory", step),
        )
        return _template(self.root, structure, name, assignment).replace(BLANK, student)

    def private(self, assignment: str = "") -> Path:
        """The assignment's folder under `.grader/`, which only staff may read. Made on demand."""
        top = self.root / ".grader"
        top.mkdir(mode=0o2770 if self.is_group_shared else 0o700, exist_ok=True)
        if top / assignment == self.exchange_link:
            self.exchange_link.rename(top / ".exchange")
        (top / assignment).mkdir(exist_ok=True)
        return top / assignment

    def assignments(self) -> list[str]:
        """The assignments that have a source notebook, or a pytest file with points."""
        names = fill_blank(self.folder("source", BLANK))
        return [name for name in names if _is_assignment(self.folder("source", name))]

    def students(self, assignment: str) -> list[str]:
        """Who has handed `assignment` in."""
        excluded = self.excluded_students
        names = fill_blank(self.folder("submitted", assignment, BLANK))
        return sorted(set(map(_student_id, names)) - excluded)

    def known_assignments(self) -> list[str]:
        """Those with a source or a release."""
        return sorted({*self.assignments(), *fill_blank(self.folder("release", BLANK))})

    def require(self, assignment: str) -> str:
        """The assignment that a user means by a name or a folder, or an error that lists them."""
        known = self.known_assignments()
        if (name := Path(assignment).name) in known:
            return name
        advice = f"This course has {', '.join(known)}." if known else "This course has none yet."
        raise GraderError(f"there is no assignment {assignment!r}.\n{advice}")


BLANK = "\0"


def _is_assignment(folder: Path) -> bool:
    if any(folder.glob("*.ipynb")):
        return True
    tests = (path for glob in ("test_*.py", "*_test.py") for path in folder.rglob(glob))
    signs = (b"mark.points", b"BEGIN HIDDEN TESTS")
    return any(sign in path.read_bytes() for path in filter(Path.is_file, tests) for sign in signs)


def _student_id(folder: str) -> str:
    """The folder's name, with a line break or a byte that is not UTF-8 written as in a URL."""
    return re.sub("[\n\udc80-\udcff]", lambda found: f"%{ord(found[0]) & 0xFF:02X}", folder)


def fill_blank(pattern: Path) -> list[str]:
    """The names that make `pattern` an existing folder when put in the place of BLANK."""
    whole, number = str(pattern), next(n for n, part in enumerate(pattern.parts) if BLANK in part)
    part = pattern.parts[number]
    shape = re.compile(re.escape(part).replace(BLANK, "(.*)"), re.DOTALL)
    try:
        listed = os.listdir(Path(*pattern.parts[:number]))  # noqa: PTH208
    except OSError:
        return []
    visible = (each for each in listed if each[0] != "." or part[0] == ".")
    names = (match[1] for each in visible if (match := shape.fullmatch(each)))
    # glob and pathlib take several times as long, which tells in a large class.
    return sorted(name for name in names if os.path.isdir(whole.replace(BLANK, name)))  # noqa: PTH112


@lru_cache(maxsize=256)
def _template(root: Path, structure: str, step: str, assignment: str) -> str:
    return str(
        root / structure.format(nbgrader_step=step, student_id=BLANK, assignment_id=assignment)
    )


@contextmanager
def importable(folder: Path) -> Iterator[None]:
    """As in nbgrader, a configuration may use modules that lie beside it."""
    sys.path.append(str(folder))
    try:
        yield
    finally:
        sys.path.remove(str(folder))


def read_config(script: Path) -> Config:
    """As in nbgrader, a JSON file of the same name is read too, and wins."""
    config = Config()
    loaders = {script: PyFileConfigLoader, script.with_suffix(".json"): JSONFileConfigLoader}
    for path in filter(Path.is_file, loaders):
        try:
            with importable(path.parent):
                config.merge(loaders[path](path.name, str(path.parent)).load_config())
        except Exception as error:
            raise GraderError(
                f"{path} cannot be run: {type(error).__name__}: {error}\nMend it and try again."
            ) from error
    return config
