"""Write a release as a zip, with the code of its checks packed into one `grader.py`."""

import base64
import json
import lzma
import re
import zipfile
from collections.abc import Iterator
from pathlib import Path

from grader.assignment.snapshot import released
from grader.course.config import Course
from grader.repair.repaired_submission import HANDOUT_HEADER

PACKAGE = Path(__file__).parent.parent
IMPORT = re.compile(r"^\s*from (grader[\w.]*) import (\([^)]*\)|.*)", re.MULTILINE)
STAND_IN = {
    "import msgspec\n": "from grader.handout import pure_msgspec as msgspec\n",
    "from msgspec import ": "from grader.handout.pure_msgspec import ",
    "from msgspec.structs import replace": "from dataclasses import replace",
}


def write_handout(course: Course, name: str, out: Path) -> None:
    folder, draft = course.folder("release", name), out.with_name(f".{out.name}.draft")
    files = sorted(path for path in folder.rglob("*") if path.is_file())
    out.parent.mkdir(parents=True, exist_ok=True)
    try:
        with zipfile.ZipFile(draft, "w", zipfile.ZIP_DEFLATED, strict_timestamps=False) as archive:
            for path in files:
                archive.write(path, Path(name, path.relative_to(folder)))
            if released(course, name).has_checks:
                archive.writestr(f"{name}/grader.py", runtime())
        draft.replace(out)
    finally:
        draft.unlink(missing_ok=True)


def runtime() -> str:
    """The same code that judges a check in an installed grader, so the verdicts are the same."""
    sources: dict[str, str] = {}
    pending = ["grader", "grader.checks.notebook_display"]
    pending += [_name(path) for path in (PACKAGE / "checks").rglob("*.py")]
    while pending:
        if (name := pending.pop()) not in sources and (path := _path(name)):
            text = path.read_text("utf-8")
            for old, new in STAND_IN.items():
                text = text.replace(old, new)
            sources[name] = text
            pending += [name.rpartition(".")[0], *_imported(text)]
    packed = base64.encodebytes(lzma.compress(json.dumps(sources, sort_keys=True).encode()))
    loader = Path(__file__).with_name("loader.py.template").read_text("utf-8")
    return loader.replace("HEADER", HANDOUT_HEADER.decode()).replace("SOURCES", packed.decode())


def _imported(text: str) -> Iterator[str]:
    for module, names in IMPORT.findall(text):
        yield module
        yield from (f"{module}.{name}" for name in re.findall(r"\w+", names))


def _name(path: Path) -> str:
    parts = path.relative_to(PACKAGE.parent).with_suffix("").parts
    return ".".join(parts).removesuffix(".__init__")


def _path(name: str) -> Path | None:
    stem = PACKAGE.parent.joinpath(*name.split("."))
    candidates = (stem / "__init__.py", stem.with_suffix(".py")) if name else ()
    return next((path for path in candidates if path.is_file()), None)
