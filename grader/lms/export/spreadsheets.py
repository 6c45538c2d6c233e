"""Write CSV and xlsx files in which text stays text."""

import csv
import io
import re
from collections.abc import Iterable, Sequence
from pathlib import Path

from grader.errors import GraderError
from grader.files import write_whole

Value = str | float | None
FORMULA = re.compile(r"\s*[=@]|\s*[+-](?![\d.,]*$)|[\t\r]")


class Verbatim(str):
    """Text that an LMS takes back as it is, so that nothing may be put before it."""


def check_name(path: Path, *suffixes: str) -> None:
    if path.suffix.lower() not in suffixes or path.is_dir():
        raise GraderError(f"cannot write to {path}.\nName a {' or '.join(suffixes)} file.")


def write_table(
    path: Path, rows: Iterable[Sequence[Value]], *, separator: str = ",", bom: bool = True
) -> None:
    """Without a byte-order mark, Excel garbles the umlauts of a CSV file."""
    if path.suffix.lower() == ".xlsx":
        write_whole(path, _as_xlsx(rows))
        return
    text = io.StringIO()
    csv.writer(text, delimiter=separator).writerows(map(_csv_cell, row) for row in rows)
    write_whole(path, text.getvalue().encode("utf-8-sig" if bom else "utf-8"))


def _csv_cell(value: Value) -> str:
    if isinstance(value, str):
        return "'" + value if FORMULA.match(value) and not isinstance(value, Verbatim) else value
    return "" if value is None else f"{value:.4f}".rstrip("0").rstrip(".")


def _as_xlsx(rows: Iterable[Sequence[Value]]) -> bytes:
    from openpyxl import Workbook
    from openpyxl.cell.cell import ILLEGAL_CHARACTERS_RE, Cell, WriteOnlyCell
    from openpyxl.styles import Font
    from openpyxl.utils import get_column_letter

    book = Workbook(write_only=True)
    sheet = book.create_sheet("Grades")

    def cell(value: Value) -> Cell | float | None:
        if not isinstance(value, str):
            return value and round(value, 4)
        text = WriteOnlyCell(sheet, ILLEGAL_CHARACTERS_RE.sub("", value))
        text.data_type = "s"
        return text if value else None

    body = iter(rows)
    header = [cell(title) for title in next(body)]
    for number, title in enumerate(header, start=1):
        if isinstance(title, Cell):
            title.font = Font(bold=True)
            width = max(16, len(str(title.value)) + 2)
            sheet.column_dimensions[get_column_letter(number)].width = width
    sheet.freeze_panes = "B2"
    sheet.append(header)
    for row in body:
        sheet.append([cell(value) for value in row])
    data = io.BytesIO()
    book.save(data)
    return data.getvalue()
