"""Decide which of the submitted files is the answer to each notebook of the release."""

import re
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import PurePosixPath

from rapidfuzz import fuzz

from grader.submission import statements
from grader.submission.aligning import Alignment, align
from grader.submission.finding import Submission
from grader.submission.notebook import Notebook
from grader.submission.reading import TOO_LARGE, Unreadable, read_notebook

MAX_EXTRA_NOTEBOOKS = 20
_RESEMBLES = 0.3
_NAME_BONUS = 0.2


@dataclass(frozen=True)
class Candidate:
    path: str
    alignment: Alignment | None
    fault: str = ""
    """Why the file cannot be read, if it has no alignment."""
    foreign: bool = False
    """Whether it has next to nothing in common with the release."""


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
        foreign = shares[name] < _RESEMBLES
        if foreign and path.removesuffix(".ipynb") in release:
            name = path.removesuffix(".ipynb")
        alignment = align(notebook, release[name])
        if not foreign or _is_named(path, name) or alignment.answered:
            found[name].append(Candidate(path, alignment, foreign=foreign))
    return {
        name: sorted(files, key=lambda file: _rank(file, name), reverse=True)
        for name, files in found.items()
    }


def _notebook_paths(submission: Submission, release: Mapping[str, Notebook]) -> list[str]:
    def likeness(path: str) -> float:
        return max(_name_likeness(path, name) for name in release)

    paths = [
        path
        for path in (*submission.files, *submission.oversized)
        if release and _looks_like_notebook(path, submission.files.get(path, b""))
    ]
    return sorted(paths, key=likeness, reverse=True)[: len(release) + MAX_EXTRA_NOTEBOOKS]


def _looks_like_notebook(path: str, data: bytes) -> bool:
    """Browsers and mail programs add .txt or .json to the name, or drop its ending."""
    ends = data[:300] + data[-300:]
    return path.lower().endswith(".ipynb") or (b'"nbformat"' in ends and b'"cell_type"' in data)


def _name_likeness(path: str, name: str) -> float:
    if path == f"{name}.ipynb":
        return 1
    return 0.9 * fuzz.ratio(PurePosixPath(path).name.lower(), f"{name}.ipynb".lower()) / 100


def _is_named(path: str, name: str) -> bool:
    return PurePosixPath(path).name.lower() == f"{name}.ipynb".lower()


def _resemblance(notebook: Notebook, release: Notebook) -> float:
    """The share of the release's cells that can be recognised in the notebook.

    Grade ids count for half, since notebooks tend to use the same ones.
    """
    sources = {cell.source for cell in notebook.cells}
    grade_ids = {cell.grade_id for cell in notebook.cells} - {""}
    given = [cell for cell in release.cells if not cell.is_answer] or release.cells
    changed = [cell for cell in given if cell.source not in sources]
    if changed:
        lines = {line for source in sources for line in _lines(source)}
        changed = [cell for cell in changed if not lines.issuperset(_lines(cell.source))]
    lost = sum(0.5 if cell.grade_id in grade_ids else 1 for cell in changed)
    return 1 - lost / max(len(given), 1)


def _lines(source: str) -> list[str]:
    return statements.tidy(source[: statements.MAX_LENGTH]).split("\n")


def _rank(candidate: Candidate, name: str) -> tuple[object, ...]:
    """The most complete notebook wins; then the rightly named one; then the latest copy."""
    path = candidate.path
    answered = candidate.alignment.answered if candidate.alignment else 0
    stranger = candidate.foreign and not _is_named(path, name)
    return (
        answered > 0,
        not stranger,
        answered,
        path == f"{name}.ipynb",
        candidate.alignment is not None,
        _is_named(path, name),
        -path.count("/"),
        [int(number) for number in re.findall(r"[0-9]+", path)],
        path,
    )
