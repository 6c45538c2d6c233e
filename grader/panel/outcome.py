"""What the browser is to do after an action. panel/src/server.ts has the same two types."""

from dataclasses import dataclass, field
from functools import cache
from typing import Any

import jinja2


@dataclass(frozen=True)
class Question:
    """A dialog. Accepting it starts the action in `fields`, with what its form adds."""

    title: str
    html: str
    accept: str = ""
    cancel: str = "Cancel"
    is_risky: bool = False
    fields: dict[str, str] = field(default_factory=dict)


@dataclass(frozen=True)
class Outcome:
    reload: str = ""
    """A folder whose open documents were changed on disk."""
    open: tuple[str, ...] = ()
    cell: int | None = None
    question: Question | None = None


def message(title: str, text: str) -> Question:
    return Question(title, dialog("message", text), cancel="Close")


def dialog(macro: str, *arguments: Any) -> str:
    return str(getattr(templates().get_template("dialogs.html").module, macro)(*arguments))


@cache
def templates() -> jinja2.Environment:
    return jinja2.Environment(
        loader=jinja2.PackageLoader("grader.panel"),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
