"""Notebooks as plain frozen data. Importing nbformat takes longer than grading 40 submissions."""

from dataclasses import dataclass, field
from itertools import chain, count
from typing import Any, Literal

CellType = Literal["code", "markdown", "raw"]


@dataclass(frozen=True)
class Cell:
    """One cell. Every multi-line text in it, in outputs too, is a single string."""

    cell_type: CellType
    source: str
    id: str = ""
    metadata: dict[str, Any] = field(default_factory=dict)
    outputs: tuple[dict[str, Any], ...] = ()
    attachments: dict[str, Any] = field(default_factory=dict)

    @property
    def nbgrader(self) -> dict[str, Any]:
        """The cell's nbgrader metadata."""
        tags = self.metadata.get("nbgrader")
        return tags if isinstance(tags, dict) else {}

    @property
    def grade_id(self) -> str:
        """Empty unless the cell is an answer, a test, a task or read-only."""
        tags = self.nbgrader
        has_role = tags and any(map(tags.get, ("solution", "locked", "grade", "task")))
        return str(tags.get("grade_id") or "") if has_role else ""

    @property
    def is_answer(self) -> bool:
        return bool(self.nbgrader.get("solution"))

    @property
    def is_task(self) -> bool:
        return bool(self.nbgrader.get("task"))

    @property
    def is_graded(self) -> bool:
        """Whether the cell has a score, be it automatic or given by a person."""
        return bool(self.nbgrader.get("grade")) or self.is_task

    @property
    def is_test(self) -> bool:
        return bool(self.nbgrader.get("grade")) and not self.is_answer and self.cell_type == "code"

    @property
    def is_locked(self) -> bool:
        """Whether the text is the instructor's, whatever the student made of it."""
        return bool(self.grade_id) and not self.is_answer

    @property
    def points(self) -> float:
        return float(self.nbgrader.get("points", 0)) if self.is_graded else 0.0


@dataclass(frozen=True)
class Notebook:
    cells: tuple[Cell, ...]
    metadata: dict[str, Any] = field(default_factory=dict)

    @property
    def language(self) -> str:
        named = self.metadata.get("kernelspec", {}).get("language")
        return str(named or self.metadata.get("language_info", {}).get("name") or "python").lower()

    def by_grade_id(self) -> dict[str, Cell]:
        return {cell.grade_id: cell for cell in self.cells if cell.grade_id}

    def as_json(self) -> dict[str, Any]:
        """The notebook in nbformat 4.5."""
        cells: list[dict[str, Any]] = []
        taken: set[str] = set()
        for number, cell in enumerate(self.cells, start=1):
            names = chain([cell.id], (f"cell-{number}-{attempt}" for attempt in count()))
            name = next(name for name in names if name and name not in taken)
            taken.add(name)
            data: dict[str, Any] = {"cell_type": cell.cell_type, "id": name}
            data |= {"metadata": cell.metadata, "source": cell.source}
            if cell.cell_type == "code":
                data |= {"execution_count": None, "outputs": list(cell.outputs)}
            elif cell.attachments:
                data["attachments"] = cell.attachments
            cells.append(data)
        return {"cells": cells, "metadata": self.metadata, "nbformat": 4, "nbformat_minor": 5}
