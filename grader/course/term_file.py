"""term.toml: read it, name any setting that is bad, and change a value in it."""

import re
import tomllib
from collections import Counter
from collections.abc import Callable, Collection, Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from datetime import date, datetime
from difflib import get_close_matches
from itertools import combinations
from pathlib import Path
from typing import Annotated, Any, TypeVar

import msgspec

from grader.course import clock
from grader.course.config import Course
from grader.course.roster.tables import decoded
from grader.course.term_rules import Category, Percent, Rules, Window
from grader.errors import GraderError

TERM_FILE = "term.toml"
FORMAT = 1
MAX_BYTES = 200_000
TIMES = ("opens", "due", "closes")
WORDS = {
    "`float`": "a number",
    "`int`": "a whole number",
    "`str`": "text in quotes",
    "`bool`": "true or false",
    "`array`": "a list",
    "`object`": "a table",
}
Table = dict[str, Any]
Kind = TypeVar("Kind")


class Late(msgspec.Struct):
    grace_minutes: Annotated[float, msgspec.Meta(ge=0, le=1e6)] = 0
    percent_per_day: Percent = 0
    max_percent: Percent = 100
    cutoff_days: Annotated[float, msgspec.Meta(ge=0, le=1e4)] = 0


@dataclass(frozen=True)
class TermFile:
    rules: Rules = field(default_factory=Rules)
    windows: dict[str, Window] = field(default_factory=dict)
    dues: dict[str, datetime] = field(default_factory=dict)
    late: dict[str, float] = field(default_factory=dict)
    earlier_terms: tuple[Path, ...] = ()
    """Course folders whose work the class report compares with."""


class BadSetting(GraderError):
    def __init__(self, setting: str, fault: str, advice: str = "Mend it.") -> None:
        super().__init__(f"{setting} in {TERM_FILE} {fault}.\n{advice}")


def term_text(course: Course) -> str:
    """Empty if the course has no such file."""
    path = course.root / TERM_FILE
    if not path.exists():
        return ""
    with path.open("rb") as file:
        return decoded(file.read(4 * MAX_BYTES + 8))


def late_settings(course: Course) -> dict[str, float]:
    return _late(_load(term_text(course)))


def read_term(course: Course, text: str | None = None) -> TermFile:
    """Of the course's file, or of a text that is to become it."""
    top = _load(term_text(course) if text is None else text)
    _require_known(
        "", top, [*Rules.__struct_fields__, "assignments", "late", "earlier_terms", "format"]
    )
    tables = _value("assignments", top.get("assignments", {}), Table)
    categories = {
        name: _struct(f"categories.{name}", table, Category)
        for name, table in _value("categories", top.get("categories", {}), Table).items()
    }
    scale = dict(_grades("", _value("scale", top.get("scale", {}), Table)))
    simple = {key: top[key] for key in ("slip_days", "pass_mark") if key in top}
    rules = msgspec.structs.replace(_struct("", simple, Rules), categories=categories, scale=scale)
    known = course.known_assignments() if tables or categories else []
    _require_known("assignments", tables, known, "is no assignment of this course")
    _check_categories(rules, known)
    _check_scale(rules)
    earlier = _value("earlier_terms", top.get("earlier_terms", []), list[str])
    term = TermFile(
        rules, late=_late(top), earlier_terms=tuple(course.root / one for one in earlier)
    )
    for name, table in tables.items():
        _add_times(course, term, name, _value(f"assignments.{name}", table, Table))
    return term


def with_values(text: str, assignment: str, values: Mapping[str, str | float | None]) -> str:
    """The text with these settings of one assignment, and its comments kept. None removes one."""

    def change(top: Table) -> None:
        table = top.setdefault("assignments", {}).setdefault(assignment, {})
        for key, value in values.items():
            if value is not None:
                table[key] = value
            elif key in table:
                del table[key]

    tables = _value("assignments", _load(text).get("assignments", {}), Table)
    _value(f"assignments.{assignment}", tables.get(assignment, {}), Table)
    return edited(text, change)


def edited(text: str, change: Callable[[Table], object]) -> str:
    """In a few rare layouts tomlkit writes something else. The text is then written anew."""
    import tomlkit

    change(wanted := _load(text))
    with suppress(ValueError, tomlkit.exceptions.TOMLKitError):
        change(document := tomlkit.parse(_lines(text)))
        if tomllib.loads(kept := tomlkit.dumps(document)) == wanted:
            return kept
    return tomlkit.dumps(wanted)


def _lines(text: str) -> str:
    return re.sub(r"\r\n?", "\n", text).replace("\N{NO-BREAK SPACE}", " ")


def _load(text: str) -> Table:
    if len(text) > MAX_BYTES:
        raise GraderError(
            f"{TERM_FILE} is over {MAX_BYTES:,} characters.\nCheck that it is the right file."
        )
    try:
        top = tomllib.loads(_lines(text))
    except (ValueError, RecursionError) as error:
        raise GraderError(
            f"{TERM_FILE} cannot be read: {error}.\n"
            'Put times and names in plain quotes, as in due = "2030-07-01 23:59" or "A+" = 97.'
        ) from error
    if top.get("format", FORMAT) != FORMAT:
        raise BadSetting("format", f"is not {FORMAT}", "Upgrade grader, or remove that line.")
    return top


def _late(top: Table) -> dict[str, float]:
    late = _struct("late", top.get("late", {}), Late)
    return {key: getattr(late, key) for key in top.get("late", {})}


def _require_known(
    path: str, names: Collection[str], known: Collection[str], fault: str = "does not exist"
) -> None:
    for name in names:
        if name not in known:
            close = get_close_matches(name, known, 1)
            advice = f"Did you mean {close[0]}?" if close else f"Choose from: {', '.join(known)}."
            raise BadSetting(f"{path}.{name}".lstrip("."), fault, advice)


def _value(path: str, value: object, kind: type[Kind]) -> Kind:
    try:
        return msgspec.convert(value, kind, strict=False)  # A number may stand in quotes.
    except msgspec.ValidationError as error:
        wanted = re.split(", got | - at ", str(error).replace(" | null", ""))[0]
        for term, words in WORDS.items():
            wanted = wanted.replace(term, words)
        raise BadSetting(path, f"cannot be {str(value)[:60]!r}", f"{wanted}.") from error


def _struct(path: str, table: object, kind: type[Kind]) -> Kind:
    """Unlike msgspec's own conversion, it names the table that a fault is in."""
    given = _value(path, table, Table)
    fields = {one.name: one for one in msgspec.structs.fields(kind)}  # type: ignore[arg-type]
    _require_known(path, given, fields)
    for name, one in fields.items():
        if one.required and name not in given:
            raise BadSetting(f"{path}.{name}", "is missing", "Add it.")
    return kind(
        **{key: _value(f"{path}.{key}".lstrip("."), given[key], fields[key].type) for key in given}
    )


def _grades(prefix: str, table: Table) -> Iterator[tuple[str, float]]:
    for name, value in table.items():
        if isinstance(value, dict):  # TOML reads the grade 1.3 as 3 within 1.
            yield from _grades(f"{prefix}{name}.", value)
        else:
            yield prefix + name, _value(f"scale.{prefix}{name}", value, Percent)


def _add_times(course: Course, term: TermFile, name: str, table: Table) -> None:
    path, times = f"assignments.{name}", {}
    _require_known(path, table, [*Window.__struct_fields__, "due"])
    for key in (key for key in TIMES if key in table):
        value = table[key]
        text = str(value) if isinstance(value, date) else _value(f"{path}.{key}", value, str)
        try:
            times[key] = clock.parse_time(course, text, is_start=key == "opens")
        except GraderError as error:
            fault, _, advice = str(error).partition(".\n")
            raise BadSetting(f"{path}.{key}", f"is no time: {fault}", advice) from error
    for first, second in combinations(times, 2):
        if times[first] > times[second] or (first == "opens" and times[first] == times[second]):
            raise BadSetting(f"{path}.{second}", f"is not after `{first}`")
    if "minutes" in table and "due" in times and times.get("closes", times["due"]) != times["due"]:
        raise BadSetting(
            f"{path}.closes",
            "has no effect: work with a time limit closes when it is due",
            "Remove it.",
        )
    if "due" in times:
        term.dues[name] = times.pop("due")
    rest = {key: value for key, value in table.items() if key not in TIMES}
    term.windows[name] = _struct(path, rest | times, Window)


def _check_categories(rules: Rules, known: Collection[str]) -> None:
    for name, category in rules.categories.items():
        path = f"categories.{name}"
        _require_known(
            f"{path}.assignments", category.assignments, known, "is no assignment of this course"
        )
        if taken := [item for item in category.imported if item in known]:
            raise BadSetting(
                f"{path}.imported.{taken[0]}", "is an assignment", "Give it another name."
            )
        if not category.items:
            raise BadSetting(path, "is empty", "Give it `assignments` or `imported`.")
        if category.drop_lowest >= len(category.items):
            raise BadSetting(f"{path}.drop_lowest", f"drops all {len(category.items)} of its items")
    counts = Counter(item for one in rules.categories.values() for item in one.items)
    if twice := [item for item, count in counts.items() if count > 1]:
        raise BadSetting("categories", f"lists {twice[0]} twice", "Keep it in one category.")
    total = sum(category.weight for category in rules.categories.values())
    if rules.categories and abs(total - 100) > 0.15:  # Three thirds may be 33.3 each.
        raise BadSetting("categories", f"has weights that add up to {total:g}", "Make it 100.")


def _check_scale(rules: Rules) -> None:
    for one, other in combinations(rules.scale, 2):
        if rules.scale[one] == rules.scale[other]:
            raise BadSetting(f"scale.{other}", f"starts where {one} does")
    if rules.scale and min(rules.scale.values()) > 0:
        lowest = min(rules.scale.values())
        raise BadSetting("scale", f"has no grade below {lowest:g}", "Add one, such as F = 0.")
