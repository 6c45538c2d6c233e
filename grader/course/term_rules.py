"""The settings of a term. term.toml states them, and the gradebook holds those in force."""

from datetime import datetime
from typing import Annotated

from msgspec import Meta, Struct

Percent = Annotated[float, Meta(ge=0, le=100)]
Days = Annotated[int, Meta(ge=0, le=365)]
Minutes = Annotated[float, Meta(gt=0, le=100_000)]


class Window(Struct, frozen=True):
    """An assignment's times, apart from the due date, which nbgrader keeps."""

    opens: datetime | None = None
    closes: datetime | None = None
    minutes: Minutes | None = None
    """The time limit, from the first fetch."""
    slip_days: Days | None = None
    """The most that it takes."""


class Category(Struct, frozen=True):
    weight: Percent
    assignments: tuple[str, ...] = ()
    imported: dict[str, Annotated[float, Meta(gt=0, le=1e6)]] = {}
    """Scores that come from a sheet, with the points that each is out of."""
    drop_lowest: Annotated[int, Meta(ge=0)] = 0
    by_points: bool = False
    """Whether an item with more points counts for more. Otherwise all count alike."""
    pass_mark: Percent | None = None

    @property
    def items(self) -> tuple[str, ...]:
        return *self.assignments, *self.imported


class Rules(Struct, frozen=True):
    slip_days: Days = 0
    pass_mark: Percent | None = None
    categories: dict[str, Category] = {}
    scale: dict[str, Percent] = {}
    """Each grade with the least percentage that earns it."""

    @property
    def has_final_grades(self) -> bool:
        return bool(self.categories or self.scale or self.pass_mark is not None)

    @property
    def imported(self) -> dict[str, float]:
        return {
            name: most for one in self.categories.values() for name, most in one.imported.items()
        }
