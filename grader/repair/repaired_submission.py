"""Turn the files that were handed in into work that can be graded."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass, field, replace
from pathlib import PurePosixPath

from grader.files import RECORD_FILES
from grader.notebook.document import Notebook
from grader.notebook.file_cells import (
    has_file_cells,
    with_file_cells,
    without_file_cells,
    without_notes,
)
from grader.repair.candidates import candidates
from grader.repair.python_answers import python_answers
from grader.repair.submission import Submission

_MAX_PROBLEMS = 10
HANDOUT_HEADER = b"# grader's hand-out of the visible checks, format 1"
"""The first line of a hand-out's `grader.py`, which is no part of the work when it comes back."""


@dataclass(frozen=True)
class RepairedSubmission:
    """A notebook of the release that was not handed in is in neither of the first two fields."""

    notebooks: dict[str, Notebook]
    """By name without `.ipynb`. Each has every release cell with a grade id exactly once."""
    unreadable: dict[str, str] = field(default_factory=dict)
    """Why a notebook could not be read, by name."""
    files: dict[str, bytes] = field(default_factory=dict)
    """The student's other files, relative to the notebooks' folder."""
    repairs: tuple[str, ...] = ()
    """What was mended or left out, for staff and student."""
    flags: tuple[str, ...] = ()
    """What a person should look at, for staff only."""
    paths: dict[str, str] = field(default_factory=dict)
    """The file that each notebook was taken from."""
    handed_in: dict[str, Notebook] = field(default_factory=dict)
    """Each notebook as it was before the repairs."""
    versions: dict[str, dict[str, Notebook]] = field(default_factory=dict)
    """For each notebook, every readable file that could be it, repaired, with the best first."""


def repair(
    submission: Submission, release: Mapping[str, Notebook], chosen: Mapping[str, str] = {}
) -> RepairedSubmission:
    """`chosen` has the file to grade for a notebook, where a person has decided that."""
    own = {p: data for p, data in submission.files.items() if not data.startswith(HANDOUT_HEADER)}
    submission = replace(submission, files=own)
    if submission.refused:
        return RepairedSubmission({}, dict.fromkeys(release, submission.refused))
    given = {name: without_file_cells(notebook) for name, notebook in release.items()}
    work = _repair_notebooks(submission, given, chosen)
    host = next((name for name in release if has_file_cells(release[name])), None)
    return _with_python_files(work, host, release[host]) if host else work


def _with_python_files(work: RepairedSubmission, name: str, layout: Notebook) -> RepairedSubmission:
    """Modules and scripts are graded even if the notebook that they go with was not handed in."""
    found, blank = python_answers(work.files, layout), without_file_cells(layout)
    notebooks, repairs = dict(work.notebooks), work.repairs
    if name in notebooks or found.has_work:
        notebooks[name] = with_file_cells(notebooks.get(name, blank), layout, found.pieces)
        if not any(cell.is_answer or cell.is_task for cell in blank.cells):
            repairs = tuple(each for each in repairs if not each.startswith(_absent(name)))
    versions = {
        path: with_file_cells(notebook, layout, found.pieces)
        for path, notebook in work.versions.get(name, {}).items()
    }
    return replace(
        work,
        notebooks=notebooks,
        files=found.files,
        repairs=(*repairs, *found.repairs),
        flags=(*work.flags, *found.flags),
        versions=work.versions | ({name: versions} if versions else {}),
    )


def _repair_notebooks(
    submission: Submission, release: Mapping[str, Notebook], chosen: Mapping[str, str]
) -> RepairedSubmission:
    notebooks, unreadable, paths, handed_in, versions = {}, {}, {}, {}, {}
    repairs = list(submission.problems[:_MAX_PROBLEMS])
    if more := len(submission.problems[_MAX_PROBLEMS:]):
        repairs.append(f"{more} more files were left out.")
    flags = list(repairs)
    for name, found in candidates(submission, release).items():
        if not found:
            repairs.append(_absence(name, submission))
            continue
        best = next((file for file in found if file.path == chosen.get(name)), found[0])
        paths[name] = best.path
        if best.alignment is None or best.handed_in is None:
            unreadable[name] = best.fault
            continue
        versions[name] = {f.path: without_notes(f.alignment.notebook) for f in found if f.alignment}
        notebooks[name], handed_in[name] = versions[name][best.path], best.handed_in
        if best.is_foreign:
            flags.append(
                f"{best.path!r} hardly resembles {name}.ipynb. Is it from another assignment?"
            )
        content = submission.files[best.path]
        rivals = ", ".join(repr(f.path) for f in found if submission.files.get(f.path) != content)
        if rivals:
            role = "the staff's choice" if name in chosen else "the best match"
            repairs.append(f"{best.path!r} was graded as {role} for {name}.ipynb, not {rivals}.")
            flags += repairs[-1:] * (name not in chosen)
        elif best.path != f"{name}.ipynb":
            repairs.append(f"{best.path!r} was graded as {name}.ipynb.")
        prefix = f"{name}.ipynb: " if len(release) > 1 else ""
        repairs += [prefix + note for note in best.alignment.repairs]
        flags += [prefix + flag for flag in best.alignment.flags]
    files = _side_files(submission, list(paths.values()), release)
    return RepairedSubmission(
        notebooks, unreadable, files, tuple(repairs), tuple(flags), paths, handed_in, versions
    )


def _absent(name: str) -> str:
    return f"{name}.ipynb was not handed in."


def _absence(name: str, submission: Submission) -> str:
    endings = (".zip", ".tar", ".gz", ".7z", ".rar", ".pdf", ".html", ".docx", f"{name.lower()}.py")
    instead = next((path for path in submission.files if path.lower().endswith(endings)), None)
    return _absent(name) + (f" {instead!r} is no notebook." if instead else "")


def _side_files(
    submission: Submission, chosen: list[str], release: Collection[str]
) -> dict[str, bytes]:
    """Files beside a nested notebook move up with it, and win over those already there."""
    homes = sorted({path.rpartition("/")[0] + "/" for path in chosen}, key=len, reverse=True)
    lifted, others = {}, {}
    for path, data in submission.files.items():
        if path not in chosen:
            if home := next((home for home in homes if path.startswith(home)), None):
                lifted[path.removeprefix(home)] = data
            else:
                others[path] = data
    files: dict[str, bytes] = {}
    taken = {*RECORD_FILES, *(f"{name}.ipynb" for name in release)}
    folders: set[str] = set()
    for path, data in (*lifted.items(), *others.items()):
        parents = {str(parent) for parent in PurePosixPath(path).parents}
        if path not in taken and path not in folders and not parents & taken:
            files[path] = data
            taken.add(path)
            folders |= parents
    return files
