"""CSV and xlsx files as people save them: any separator, and titles above the header."""

import codecs
import csv
import io
import re
import unicodedata
import warnings
import zipfile
from collections.abc import Collection, Iterator
from dataclasses import dataclass
from itertools import islice
from pathlib import Path

from grader.course.roster.identity import run_together
from grader.errors import GraderError

MAX_MB = 20
MAX_ROWS = 100_000
MAX_COLUMNS = 1000
TITLE_ROWS = 50
SEPARATORS = ",;\t|"
XLSX, XLS = b"PK\x03\x04", b"\xd0\xcf\x11\xe0"


@dataclass(frozen=True)
class SheetRow:
    line: int
    cells: list[str]

    def get(self, column: int | None) -> str:
        text = "" if column is None else self.cells[column]
        return " ".join(unicodedata.normalize("NFC", text).split())


@dataclass(frozen=True)
class Spreadsheet:
    path: Path
    header: list[str]
    rows: list[SheetRow]
    """Those with anything in them, each as long as the header."""
    separator: str

    def column(self, *names: str) -> int | None:
        """The column under the first of `names` that the header has, however it is spelled."""
        keys = [run_together(cell) for cell in self.header]
        return next((keys.index(key) for key in map(run_together, names) if key in keys), None)


def read_table(path: Path, headers: Collection[str]) -> Spreadsheet:
    """The table that starts at the row with the most of `headers` in it."""
    if not path.is_file():
        raise GraderError(f"there is no file {path}.\nGive the path of a CSV or xlsx file.")
    if path.stat().st_size > MAX_MB << 20:
        raise _too_large(path)
    data = path.read_bytes()
    known = set(map(run_together, headers))
    best, found = 0, None
    for separator, rows in _readings(path, data):
        top = list(islice(rows, TITLE_ROWS))
        for number, row in enumerate(top):
            if (score := len(known.intersection(map(run_together, row.cells)))) > best:
                best, found = score, (separator, row.cells, top[number + 1 :], rows)
    if found is None:
        raise GraderError(
            f"{path} has no header row that names its students.\n"
            "Add one, with columns such as id, first name, last name and email."
        )
    separator, header, top, rest = found
    body = [*top, *islice(rest, MAX_ROWS)]
    if len(body) > MAX_ROWS:
        raise _too_large(path)
    # Tables that were pasted together repeat their header.
    body = [_fitted(path, row, len(header)) for row in body if row.cells != header]
    return Spreadsheet(path, header, body, separator)


def _too_large(path: Path) -> GraderError:
    return GraderError(
        f"{path} is over the limit of {MAX_MB} MB, {MAX_ROWS:,} rows or {MAX_COLUMNS:,} columns.\n"
        "Check that it is the right file, and remove what is not about this class."
    )


def _fitted(path: Path, row: SheetRow, width: int) -> SheetRow:
    if any(cell.strip() for cell in row.cells[width:]):
        raise GraderError(
            f"line {row.line} of {path} has more values than the header has columns.\n"
            "Put a value that holds the separator in double quotes."
        )
    return SheetRow(row.line, (row.cells + [""] * width)[:width])


def _readings(path: Path, data: bytes) -> Iterator[tuple[str, Iterator[SheetRow]]]:
    """The ways to read the file: by each separator, or by each worksheet."""
    if data.startswith(XLSX):
        yield from ((",", iter(rows)) for rows in _worksheets(path, data))
        return
    text = decoded(data)
    if data.startswith(XLS) or "\0" in text:
        raise GraderError(f"{path} is neither CSV nor xlsx.\nSave it as CSV (UTF-8) or xlsx.")
    for separator in SEPARATORS:
        yield separator, _csv_rows(path, text, separator)


def decoded(data: bytes) -> str:
    """By the byte-order mark, else as UTF-8, else as Excel saves it on Windows."""
    if data.startswith((codecs.BOM_UTF32_LE, codecs.BOM_UTF32_BE)):
        return data.decode("utf-32", "replace")
    if data.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
        return data.decode("utf-16", "replace")
    try:
        return data.decode("utf-8-sig")
    except UnicodeDecodeError:
        return data.removeprefix(codecs.BOM_UTF8).decode("windows-1252", "replace")


def _csv_rows(path: Path, text: str, separator: str) -> Iterator[SheetRow]:
    # Moodle's worksheet holds whole text submissions, which pass csv's own limit of 128 kB.
    csv.field_size_limit(MAX_MB << 20)
    # A quote that is never closed takes the rest of the file with it, and so this last line.
    lines = io.StringIO(text + "\n\0", newline="")
    reader = csv.reader(lines, delimiter=separator, skipinitialspace=f'{separator} "' in text)
    line = 1
    for cells in reader:
        if len(cells) > MAX_COLUMNS:
            raise _too_large(path)
        if cells and cells[-1].endswith("\n\0"):
            raise GraderError(f"line {line} of {path} opens a quote that never ends.\nClose it.")
        if re.search(r"[^\s\0]", "".join(cells)):
            yield SheetRow(line, cells)
        line = reader.line_num + 1


def _worksheets(path: Path, data: bytes) -> list[list[SheetRow]]:
    import openpyxl

    try:
        unpacked = sum(item.file_size for item in zipfile.ZipFile(io.BytesIO(data)).infolist())
        if unpacked > MAX_MB << 20:
            raise _too_large(path)
        # openpyxl warns of each feature that it would drop on saving.
        with warnings.catch_warnings(action="ignore"):
            book = openpyxl.load_workbook(io.BytesIO(data), read_only=True, data_only=True)
            sheets = []
            for sheet in book.worksheets:
                # Some programs state a sheet's size wrongly.
                sheet.reset_dimensions()
                rows = enumerate(islice(sheet.values, 2 * MAX_ROWS), start=1)
                texts = (SheetRow(n, [*map(_as_text, values[:MAX_COLUMNS])]) for n, values in rows)
                sheets.append([row for row in texts if "".join(row.cells).strip()])
            return sheets
    except GraderError:
        raise
    except Exception as error:
        raise GraderError(
            f"{path} cannot be read as xlsx: {error}\nSave it again as xlsx or as CSV (UTF-8)."
        ) from error


def _as_text(value: object) -> str:
    if isinstance(value, float) and value.is_integer():
        value = int(value)
    return "" if value is None else str(value)
