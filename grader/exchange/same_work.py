"""Whether two attempts are the same work, and which of a student's attempts counts."""

import hashlib
from collections.abc import Callable, Collection, Mapping
from datetime import datetime

import msgspec

from grader.files import RECORD_FILES
from grader.notebook.document import Notebook
from grader.notebook.parse import Unreadable, is_notebook, read_notebook


def work_digest(files: Mapping[str, bytes]) -> str:
    """Running, saving or renaming a notebook leaves it as it is, and so does an empty notebook."""
    parts = {_part(path, data) for path, data in files.items() if path not in RECORD_FILES}
    return hashlib.sha256(b"".join(sorted(parts))).hexdigest()[:32]


def notebook_digest(notebook: Notebook) -> bytes:
    """Of what was typed or pasted into it. Empty if nothing was."""
    cells = [
        (cell.cell_type, cell.source, cell.grade_id, cell.attachments)
        for cell in notebook.cells
        if cell.source.strip()
    ]
    return hashlib.sha256(ascii(cells).encode()).digest() if cells else b""


def _part(path: str, data: bytes) -> bytes:
    try:
        if is_notebook(path, data):
            return notebook_digest(read_notebook(data))
    except Unreadable:
        pass
    return hashlib.sha256(msgspec.msgpack.encode((path, data))).digest()


def counting_attempt(
    times: Collection[datetime],
    work: Callable[[datetime], str],
    deadline: datetime | None,
    *,
    keeps_on_time: bool,
) -> datetime:
    """The last one, unless it is late and only repeats earlier work.

    With `keeps_on_time`, nbgrader's `before_duedate`, no late attempt replaces one that is not.
    """
    last = max(times)
    if deadline is None or last <= deadline or len(times) == 1:
        return last
    on_time = [time for time in times if time <= deadline]
    if keeps_on_time and on_time:
        return max(on_time)
    latest_work = work(last)
    same = [time for time in times if time == last or work(time) == latest_work]
    return max((time for time in same if time <= deadline), default=min(same))
