"""What the doctor found about one part of the set-up, and the fix."""

from dataclasses import dataclass
from pathlib import Path
from shlex import quote
from typing import Literal


@dataclass(frozen=True)
class Diagnosis:
    level: Literal["ok", "note", "FAIL"]
    text: str
    fix: str = ""


def command(program: str, path: Path) -> str:
    return f"Run `{program} {quote(str(path))}`."
