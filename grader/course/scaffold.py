"""Make a course: a new one, or a copy to try things in."""

import re
import shutil
from collections.abc import Iterable
from pathlib import Path
from typing import get_args

from grader.course.config import CONFIG_FILE, STRUCTURE, Course, Step
from grader.errors import GraderError

STARTER = Path(__file__).parent.parent / "starter"
DEMO_MARK = ".made-by-grader-demo"
DEMO_SETTINGS = f"""

# This copy must never reach the real course's folders, gradebook or exchange.
import os.path as _path

c.CourseDirectory.root = _path.dirname(_path.abspath(__file__))
c.CourseDirectory.db_url = "sqlite:///" + _path.join(c.CourseDirectory.root, "gradebook.db")
c.CourseDirectory.directory_structure = "{STRUCTURE}"
c.CourseDirectory.course_id = "demo"
c.Exchange.root = _path.join(c.CourseDirectory.root, "no-exchange")
c.pop("ExchangeFactory", None)
"""


def examples() -> list[str]:
    """The assignments that a course can start from: the folders in the starter's source/."""
    return sorted(path.name for path in (STARTER / "source").iterdir() if path.is_dir())


def create_course(folder: Path, example: str) -> None:
    if example not in examples():
        raise GraderError(f"there is no example {example!r}.\nChoose from {', '.join(examples())}.")
    templates = [
        *STARTER.glob("*.template"),
        *STARTER.glob(f"source/{example}.*.template"),
        *STARTER.glob(f"source/{example}/**/*.template"),
    ]
    files = {folder / path.relative_to(STARTER).with_suffix(""): path for path in templates}
    if taken := [path for path in files if path.exists() and path.name != ".gitignore"]:
        raise GraderError(f"{taken[0]} exists already.\nName a new folder for the course.")
    course_id = course_id_for(folder)
    folder.mkdir(mode=0o700, parents=True, exist_ok=True)  # It will hold solutions and grades.
    for path, template in files.items():
        path.parent.mkdir(parents=True, exist_ok=True)
        with path.open("ab") as file:
            file.write(template.read_bytes().replace(b"COURSE_ID", course_id.encode()))


def course_id_for(folder: Path) -> str:
    return re.sub(r"[^a-z0-9]+", "-", folder.resolve().name.lower()).strip("-") or "course"


def copy_sources(course: Course, root: Path, patterns: Iterable[str]) -> None:
    """To `root`/source, and the files in the course's folder that match `patterns` to `root`."""
    for name in course.assignments():
        source = course.folder("source", name)
        shutil.copytree(source, root / "source" / name)
        for path in filter(Path.is_file, source.parent.iterdir()):  # Known answers, and headers.
            shutil.copyfile(path, root / "source" / path.name)
    for path in (path for pattern in patterns for path in course.root.glob(pattern)):
        shutil.copyfile(path, root / path.name)


def copy_for_demo(course: Course) -> Course:
    """The course's sources and settings under demo/, in the place of the last such copy."""
    root = course.root / "demo"
    if root.exists():
        if not (root / DEMO_MARK).exists():
            raise GraderError(f"{root} was not made by `grader demo`.\nMove it out of the way.")
        shutil.rmtree(root)
    root.mkdir()
    (root / DEMO_MARK).touch()
    copy_sources(course, root, ("*.py", "*.yml", "*.ipynb"))
    steps = [f'c.CourseDirectory.{step}_directory = "{step}"\n' for step in get_args(Step)]
    with (root / CONFIG_FILE).open("a") as config:
        config.write(DEMO_SETTINGS + "".join(steps))
    return Course.load(root)
