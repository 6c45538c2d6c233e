"""`source/<assignment>.answers.py`: known right and wrong answers, and equivalent mutants."""

import re
from dataclasses import dataclass
from pathlib import Path

from grader.assignment.snapshot import Assignment
from grader.course.config import Course
from grader.diagnosis.exercises import Exercise, exercises
from grader.errors import GraderError

SEPARATOR = re.compile(r"^# ?%%(.*)$", re.MULTILINE)
HEADER = re.compile(r"(right|wrong|equivalent)\s+([^:]+?)\s*(?::\s*(.*))?", re.IGNORECASE)
UNWRITTEN = "WHAT A TA WOULD SAY"
UNEXPLAINED = "WHY NO TEST CAN TELL"


@dataclass(frozen=True)
class KnownAnswer:
    kind: str
    """right, wrong or equivalent"""
    exercise: Exercise
    sentence: str
    code: str
    place: str
    """File and line, for messages."""


def answers_file(course: Course, name: str) -> Path:
    folder = course.folder("source", name)
    return folder.with_name(f"{name}.answers.py")


def read_answers(course: Course, assignment: Assignment) -> list[KnownAnswer]:
    """Every block of the assignment's answers file, which need not exist."""
    path = answers_file(course, assignment.name)
    if not path.exists():
        return []
    try:
        text = path.read_text(encoding="utf-8-sig")
    except UnicodeDecodeError as error:
        raise GraderError(f"{path.name} is not UTF-8 text.\nSave it as UTF-8.") from error
    known = exercises(assignment)
    preamble, *parts = SEPARATOR.split(text)
    line = preamble.count("\n") + 1
    answers = []
    for header, body in zip(parts[::2], parts[1::2], strict=True):
        answers.append(_read_block(header.strip(), body, f"{path.name}:{line}", known))
        line += body.count("\n")
    return answers


def as_block(grade_id: str, code: str, sentence: str = UNWRITTEN, kind: str = "wrong") -> str:
    """Text to paste into an answers file."""
    # A cell marker in the code would start a block of its own.
    body = SEPARATOR.sub(r"#\1", code.strip("\n"))
    return f"# %% {kind} {grade_id}: {' '.join(sentence.split())}\n{body}\n"


def add_wrong_answer(
    course: Course, assignment: Assignment, exercise: Exercise, code: str, sentence: str
) -> bool:
    """Put it at the end of the answers file. False if the file has this code already."""
    known, path = read_answers(course, assignment), answers_file(course, assignment.name)
    block = as_block(exercise.label, code, sentence).encode(errors="replace").decode()
    header, _, body = block.partition("\n")
    new = _read_block(header.removeprefix("# %% "), body, path.name, [exercise])
    if any((each.exercise, each.code) == (exercise, new.code) for each in known):
        return False
    old = path.read_bytes() if path.exists() else b""
    text = ("\n\n" + block if old else block).replace("\n", "\r\n" if b"\r\n" in old else "\n")
    with path.open("ab") as file:
        file.write(text.encode())
    return True


def _read_block(header: str, body: str, place: str, known: list[Exercise]) -> KnownAnswer:
    parts = HEADER.fullmatch(header)
    if not parts:
        raise GraderError(
            f"{place}: `# %% {header}` does not start a known answer.\n"
            "Write `# %% right ID: sentence`, with `wrong` or `equivalent` for the other kinds."
        )
    kind, label, sentence = parts[1].lower(), parts[2], parts[3] or ""
    named = [one for one in known if label in (one.label, f"{one.notebook}/{one.grade_id}")]
    if not named:
        raise GraderError(
            f"{place}: {label!r} is not an answer cell with tests.\n"
            f"Use one of {', '.join(one.label for one in known)}."
        )
    if kind != "right" and sentence in ("", UNWRITTEN, UNEXPLAINED):
        wanted = "what a TA would tell the student" if kind == "wrong" else "the reason"
        raise GraderError(f"{place}: the sentence is missing.\nAfter `{label}:`, write {wanted}.")
    if not body.strip():
        raise GraderError(f"{place}: the block is empty.\nPut its code below that line.")
    return KnownAnswer(kind, named[0], sentence, body.strip("\n").rstrip(), place)
