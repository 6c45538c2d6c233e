"""Decide which of the submitted files is the answer to each notebook of the release."""

import re
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import PurePosixPath

from rapidfuzz import fuzz

from grader.notebook import lexer
from grader.notebook.document import Notebook
from grader.notebook.parse import TOO_LARGE, Unreadable, is_notebook, read_notebook
from grader.repair.alignment import Alignment, align
from grader.repair.submission import Submission

MAX_EXTRA_NOTEBOOKS = 20
_RESEMBLES = 0.3
_NAME_BONUS = 0.2


@dataclass(frozen=True)
class Candidate:
    path: str
    alignment: Alignment | None
    fault: str = ""
    """Why the file cannot be read, if it has no alignment."""
    resemblance: float = 0
    handed_in: Notebook | None = None
    """The notebook before it was aligned."""

    @property
    def is_foreign(self) -> bool:
        """Whether it has next to nothing in common with the release."""
        return self.resemblance < _RESEMBLES


def candidates(
    submission: Submission, release: Mapping[str, Notebook]
) -> dict[str, list[Candidate]]:
    """For each notebook of the release, the files that could be it, best first."""
    found: dict[str, list[Candidate]] = {name: [] for name in release}
    for path in _notebook_paths(submission, release):
        try:
            if path in submission.oversized:
                raise Unreadable(TOO_LARGE)
            notebook = read_notebook(submission.files[path])
        except Unreadable as fault:
            name = max(release, key=lambda name: _name_likeness(path, name))
            found[name].append(Candidate(path, None, fault.reason))
            continue
        shares = {name: _resemblance(notebook, original) for name, original in release.items()}
        name = max(shares, key=lambda n: shares[n] + _NAME_BONUS * _name_likeness(path, n))
        if shares[name] < _RESEMBLES and path.removesuffix(".ipynb") in release:
            name = path.removesuffix(".ipynb")
        is_related = shares[name] >= _RESEMBLES or _has_answers(notebook, release[name])
        if is_related or _is_named(path, name):
            alignment = align(notebook, release[name])
            found[name].append(Candidate(path, alignment, "", shares[name], notebook))
    return {name: _best_first(files, name) for name, files in found.items()}


def _notebook_paths(submission: Submission, release: Mapping[str, Notebook]) -> list[str]:
    def likeness(path: str) -> float:
        return max(_name_likeness(path, name) for name in release)

    paths = [
        path
        for path in (*submission.files, *submission.oversized)
        if release and is_notebook(path, submission.files.get(path, b""))
    ]
    return sorted(paths, key=likeness, reverse=True)[: len(release) + MAX_EXTRA_NOTEBOOKS]


def _name_likeness(path: str, name: str) -> float:
    if path == f"{name}.ipynb":
        return 1
    return 0.9 * fuzz.ratio(PurePosixPath(path).name.lower(), f"{name}.ipynb".lower()) / 100


def _is_named(path: str, name: str) -> bool:
    return PurePosixPath(path).name.lower() == f"{name}.ipynb".lower()


def _resemblance(notebook: Notebook, release: Notebook) -> float:
    """The share of the release's cells that can be recognised in the notebook.

    Grade ids count for little, since notebooks tend to use the same ones.
    """
    sources = {cell.source for cell in notebook.cells}
    grade_ids = {cell.grade_id for cell in notebook.cells} - {""}
    given = [cell for cell in release.cells if not cell.is_answer] or release.cells
    changed = [cell for cell in given if cell.source not in sources]
    if changed:
        lines = {line for source in sources for line in _lines(source)}
        changed = [cell for cell in changed if not lines.issuperset(_lines(cell.source))]
    lost = sum(0.75 if cell.grade_id in grade_ids else 1 for cell in changed)
    return 1 - lost / max(len(given), 1)


def _has_answers(notebook: Notebook, release: Notebook) -> bool:
    """Whether the notebook has an answer cell of the release, or defines what one asks for."""
    stubs = [cell for cell in release.cells if cell.is_answer]
    asked = {name for stub in stubs for name in lexer.defined(stub.source)}
    return any(stub.grade_id in notebook.by_grade_id() for stub in stubs) or any(
        asked & lexer.defined(cell.source) for cell in notebook.cells
    )


def _lines(source: str) -> list[str]:
    return lexer.tidy(source[: lexer.MAX_LENGTH]).split("\n")


def _best_first(files: list[Candidate], name: str) -> list[Candidate]:
    """Of the closest matches the most complete wins; then the rightly named; then the latest."""
    closest = max((file.resemblance for file in files), default=0)

    def rank(file: Candidate) -> tuple[object, ...]:
        answered = file.alignment.answered if file.alignment else 0
        return (
            answered > 0,
            answered > 0 and file.resemblance > closest - _RESEMBLES,
            answered,
            file.path == f"{name}.ipynb",
            file.alignment is not None,
            _is_named(file.path, name),
            -file.path.count("/"),
            [int(number) for number in re.findall(r"[0-9]+", file.path)],
            file.path,
        )

    return sorted(files, key=rank, reverse=True)
