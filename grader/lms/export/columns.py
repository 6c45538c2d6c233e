"""Find where an LMS's sheet takes an assignment's grades, and how it writes numbers."""

import re
from dataclasses import dataclass

from grader.course.roster.identity import fold, run_together
from grader.course.roster.sheet import CANVAS_COLUMN, Sheet
from grader.course.roster.tables import SheetRow, Spreadsheet
from grader.errors import GraderError

NUMBER = re.compile(
    r"(?P<whole>\d{1,3}(?:[., ']\d{3})+(?=[.,])|\d+)(?:(?P<mark>[.,])(?P<part>\d+))?"
)
DECIMAL = re.compile(r"\d+([.,])\d\d?")


@dataclass(frozen=True)
class GradeColumn:
    index: int
    """One past the sheet's last column if it is to be added."""
    title: str
    maximum: float | None
    decimal_mark: str

    def show(self, grade: float) -> str:
        return f"{grade:.2f}".replace(".", self.decimal_mark)


def grade_column(sheet: Sheet, name: str, wanted: str = "") -> GradeColumn:
    table = sheet.table
    if sheet.kind == "Moodle":
        return _moodle(sheet)
    if sheet.kind == "Canvas":
        index, ids = _canvas_index(table, name, wanted), table.column("id")
        # Points Possible, whatever its label, is the row that has a number but is no student's.
        rows = (row for row in table.rows if not row.get(ids) and re.search(r"\d", row.get(index)))
        limits = next(rows, None)
        stated = limits.get(index) if limits else ""
        maximum = _number(table, limits, index) if limits else None
        return GradeColumn(index, table.header[index], maximum or None, _mark(table, stated))
    found = table.column(wanted) if wanted else table.column(name, "grade", "points", "punkte")
    if found is None:
        return GradeColumn(len(table.header), wanted or name, None, _mark(table, ""))
    return GradeColumn(found, table.header[found], None, _mark(table, ""))


def _moodle(sheet: Sheet) -> GradeColumn:
    table, first = sheet.table, sheet.entries[0].row
    index = table.column("grade", "bewertung")
    limit = table.column("maximum grade", "bestwertung")
    if index is None or limit is None:
        raise GraderError(
            f"{table.path} lacks the column Grade or Maximum Grade (Bewertung, Bestwertung).\n"
            "Grade the assignment in points, not on a scale, and download its worksheet again."
        )
    maximum = _number(table, first, limit)
    for entry in sheet.entries:
        if _number(table, entry.row, limit) != maximum:
            raise GraderError(
                f"lines {first.line} and {entry.row.line} of {table.path} differ in their maximum."
                "\nDownload the assignment's worksheet again."
            )
    german = run_together(table.header[index]) == "bewertung"
    return GradeColumn(index, table.header[index], maximum, _mark(table, first.get(limit), german))


def _canvas_index(table: Spreadsheet, name: str, wanted: str) -> int:
    matches = (CANVAS_COLUMN.fullmatch(title) for title in table.header)
    titles = {index: match[1] for index, match in enumerate(matches) if match}
    key, words = run_together(wanted or name), f" {' '.join(fold(wanted or name))} "
    for fitting in (
        [index for index, title in enumerate(table.header) if run_together(title) == key],
        [index for index, title in titles.items() if run_together(title) == key],
        [index for index, title in titles.items() if words in f" {' '.join(fold(title))} "],
    ):
        if len(fitting) == 1:
            return fitting[0]
    choices = ", ".join(repr(table.header[index]) for index in titles)
    raise GraderError(
        f"no single column of {table.path} is named after {wanted or name!r}.\n"
        + (f"Pass one of these as --column: {choices}." if titles else "Add it in Canvas first.")
    )


def _number(table: Spreadsheet, row: SheetRow, column: int) -> float:
    text = row.get(column)
    match = NUMBER.fullmatch(text)
    # 1.000 is one to some readers and a thousand to others.
    if not match or (len(match["part"] or "") == 3 and len(match["whole"]) == 1):
        raise GraderError(
            f"line {row.line} of {table.path} gives the maximum as {text[:50]!r}.\n"
            "Write it as a plain number, such as 10 or 12.50."
        )
    return float(re.sub(r"\D", "", match["whole"]) + "." + (match["part"] or "0"))


def _mark(table: Spreadsheet, maximum: str, german: bool = False) -> str:
    """The maximum's decimal mark, else that of any number, else the one that suits the file."""
    if (match := NUMBER.fullmatch(maximum)) and match["mark"]:
        return match["mark"]
    numbers = (DECIMAL.fullmatch(cell) for row in table.rows for cell in row.cells)
    usual = "," if german or table.separator == ";" else "."
    return next((number[1] for number in numbers if number), usual)
