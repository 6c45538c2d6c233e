"""Find the student's version of each module and script, and make cells of it."""

import re
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import PurePosixPath

from grader.notebook.document import Cell, Notebook
from grader.notebook.file_cells import FilePart, part_of, standing_for
from grader.notebook.python_file import cut, definitions, read_source

LARGEST = 1_000_000
MOST_CANDIDATES = 50
TELLING_LINE = 30
"""A shorter line, such as that of every stub, says nothing of which file this is."""
PYTEST_SETTINGS = ("conftest.py", "pytest.ini")
_ENDING = re.compile(r"(\.py)*\.(py|pyw|txt)$", re.IGNORECASE)


@dataclass
class PythonAnswers:
    pieces: dict[str, list[Cell]] = field(default_factory=dict)
    """The cells of each file, by its released path. They are empty if it was not handed in."""
    has_work: bool = False
    files: dict[str, bytes] = field(default_factory=dict)
    """The student's files, without these and without those that only pytest would read."""
    repairs: list[str] = field(default_factory=list)
    flags: list[str] = field(default_factory=list)


@dataclass(frozen=True)
class _Version:
    path: str
    cells: list[Cell]
    answered: int


def python_answers(files: Mapping[str, bytes], release: Notebook) -> PythonAnswers:
    stubs: dict[str, list[tuple[FilePart, Cell]]] = {}
    suites: set[str] = set()
    for cell in release.cells:
        if (part := part_of(cell)) and part.is_piece:
            stubs.setdefault(part.path, []).extend([(part, cell)] * cell.is_answer)
        elif part and part.kind == "suite":
            suites |= {part.path, *PYTEST_SETTINGS}
    found = PythonAnswers(files={path: files[path] for path in files if path not in suites})
    for path, answers in stubs.items():
        others = {PurePosixPath(other).name for other in (*stubs, *suites) if other != path}
        versions = list(_versions(found.files, path, answers, others - {PurePosixPath(path).name}))
        _choose(found, path, answers, versions)
    return found


def _choose(
    found: PythonAnswers,
    path: str,
    answers: Sequence[tuple[FilePart, Cell]],
    versions: Sequence[_Version],
) -> None:
    """The rightly named file counts if it has any work in it, and else the most complete."""

    def rank(one: _Version) -> tuple[object, ...]:
        numbers = [int(number) for number in re.findall(r"[0-9]{1,9}", one.path)]
        return one.answered > 0, one.path == path, one.answered, -one.path.count("/"), numbers

    is_too_large = len(found.files.pop(path, b"")) > LARGEST
    if not (best := max(versions, key=rank, default=None)):
        found.pieces[path] = _cells("", answers)
        why = f"is over {LARGEST // 10**6} MB" if is_too_large else "was not handed in"
        found.repairs.append(f"{path} {why}.")
        return
    found.pieces[path] = best.cells
    found.has_work |= best.answered > 0
    texts = [cell.source for cell in best.cells]
    rivals = [
        repr(one.path)
        for one in versions
        if one.answered
        and _is_named_like(one.path, path)
        and [c.source for c in one.cells] != texts
    ]
    if rivals:
        found.repairs.append(f"{best.path!r} was graded as {path}, not {', '.join(rivals)}.")
        found.flags += found.repairs[-1:]
    elif best.path != path:
        found.repairs.append(f"{best.path!r} was graded as {path}.")


def _versions(
    files: Mapping[str, bytes],
    path: str,
    answers: Sequence[tuple[FilePart, Cell]],
    others: Collection[str],
) -> Iterator[_Version]:
    """The files that are named like this one, or that have most of its names or of its lines."""
    asked = {name for part, _ in answers for name in part.names} - {"main"}
    stubs = {cell.grade_id: cell.source.split() for _, cell in answers}
    given = {line.strip() for _, cell in answers for line in cell.source.split("\n")}
    given = {line for line in given if len(line) > TELLING_LINE}
    sources = [
        name
        for name, data in files.items()
        if _ENDING.search(name) and len(data) <= LARGEST and PurePosixPath(name).name not in others
    ]
    sources.sort(key=lambda name: (name != path, not _is_named_like(name, path)))
    for name in sources[:MOST_CANDIDATES]:
        is_python = ".py" in name.lower()
        text = read_source(files[name])
        defines, kept = asked & definitions(text), [line for line in given if line in text]
        resembles = 2 * len(defines) > len(asked) or 2 * len(kept) > len(given)
        if resembles or (is_python and _is_named_like(name, path)):
            cells = _cells(text, answers)
            written = (c for c in cells if c.is_answer and c.source.strip())
            yield _Version(name, cells, sum(c.source.split() != stubs[c.grade_id] for c in written))


def _is_named_like(name: str, path: str) -> bool:
    """As in `Stats.py`, `stats (1).py`, `ann_stats.py` and `stats.py.txt`, but not its tests."""
    stem = _ENDING.sub("", PurePosixPath(name).name).lower()
    wanted = re.escape(PurePosixPath(path).stem.lower())
    is_test = re.search(r"^tests?_|_tests?$", stem)
    return name == path or bool(not is_test and re.search(rf"(?<![a-z]){wanted}(?![a-z])", stem))


def _cells(text: str, answers: Sequence[tuple[FilePart, Cell]]) -> list[Cell]:
    """The file's cells. An answer that it lacks is an empty one at its end."""
    first = answers[0][0]
    if first.is_whole:
        return [replace(answers[0][1], source=text)]
    stubs = {part.names[0]: cell for part, cell in answers}
    pieces = cut(text, stubs)
    present = {piece.name for piece in pieces}
    cells = []
    for place, (name, source) in enumerate(
        [*pieces, *((n, "") for n in stubs if n not in present)]
    ):
        part = replace(first, names=(name,) if name else (), order=(first.order[0], place))
        cells.append(standing_for(part, replace(stubs.get(name, Cell("code", "")), source=source)))
    return cells
