"""What grading found out about one submission."""

import hashlib
from collections.abc import Mapping
from dataclasses import dataclass
from enum import StrEnum

import msgspec

from grader.assignment.graded_cells import Key
from grader.checks.verdict import Verdict


class Status(StrEnum):
    GRADED = "graded"
    REPAIRED = "repaired"
    TIMED_OUT = "timed out"
    CRASHED = "crashed"
    UNREADABLE = "unreadable"
    MISSING = "missing"
    AWAITING_MARKING = "awaiting marking"
    NOT_GRADED = "not graded"
    HELD = "held"
    EXCUSED = "excused"


@dataclass(frozen=True)
class CellScore:
    """One cell that carries points."""

    notebook: str
    grade_id: str
    title: str
    """From the heading above the cell. Cells with one title make up a question."""
    points: float
    earned: float | None
    """None while it takes a person to say."""
    manual: bool
    answer_ids: tuple[str, ...]
    """The answer cells that are scored here: those right above a test, or the cell itself."""
    answer: str
    """The student's text in those cells."""
    blank: bool
    verdicts: tuple[Verdict, ...] = ()
    pictures: str = ""
    """A digest of the pictures that the answer shows. Empty if it shows none."""
    grounds: str = ""
    """Of a cell with checks, a digest of the parts of the release that its verdicts depend on."""

    @property
    def key(self) -> Key:
        return self.notebook, self.grade_id

    @property
    def fingerprint(self) -> tuple[str, ...]:
        return tuple(verdict.fingerprint for verdict in self.verdicts)


class HoldKind(StrEnum):
    NOTEBOOK = "notebook"
    """Several files could be the notebook. The choices are their paths."""
    COURSE_FILE = "course file"
    """The student edited a course file. The choices are "course" and "student"."""
    LIBRARY = "library"
    """An import that this machine lacks cost points. The one choice is "accept"."""
    OVERRIDE = "override"
    """A newer automatic score passes a mark. The choices are "mark" and "automatic"."""
    FOLDER_GONE = "folder gone"
    """Graded work has left `submitted/`. The choices are "keep" and "missing"."""
    GROUP_WORK = "group work"
    """Members of a group handed in different work. The choices are those members."""
    SLIP_DAYS = "slip days"
    """Other work, not graded yet, may take the same slip days. Grading it ends the hold."""


Decisions = Mapping[tuple[HoldKind, str], str]
"""What a person chose for one attempt, by the kind and the subject of the hold."""


@dataclass(frozen=True)
class Hold:
    """A doubt that changes the score. It keeps the grade back until a person settles it."""

    kind: HoldKind
    subject: str
    """The notebook, file, library or grade id that it is about."""
    choices: dict[str, float]
    """The points that each choice gives. The result was made with the first."""
    cells: tuple[Key, ...] = ()
    """Marking all of these by hand settles it too."""


@dataclass(frozen=True)
class Result:
    student: str
    """For a group, the member who handed the work in."""
    status: Status
    scores: tuple[CellScore, ...]
    repairs: tuple[str, ...] = ()
    """What was mended or could not be read, for staff and student."""
    flags: tuple[str, ...] = ()
    """What a person should look at, for staff only."""
    holds: tuple[Hold, ...] = ()
    """Those that grading met, also where a decision has settled them."""
    unreadable: tuple[str, ...] = ()
    """The notebooks that were handed in and could not be read."""
    code: str = ""
    """The code cells that the student wrote or changed."""
    release: str = ""
    """The digest of the assignment that it was graded under."""
    attempt: str = ""
    """The digest of the submission. Empty if nothing was handed in."""
    environment: str = ""
    """A digest of the library versions and the settings."""
    basis: str = ""
    """A digest of the release without its hints, weights and points. Empty if a change in those
    could change more than the sum, as where one of several files was chosen by its score."""

    @property
    def earned(self) -> float:
        return sum(score.earned or 0 for score in self.scores)

    @property
    def automatic_points(self) -> float:
        return sum(score.points for score in self.scores if not score.manual)

    def marked_on(self) -> dict[Key, tuple[str, float]]:
        """What a mark on each cell is tied to: the digest of its answer, and its points."""

        def digest(score: CellScore) -> str:
            # Of a notebook that could not be run, only the files say what was marked.
            is_unread = score.notebook in self.unreadable or self.status is Status.MISSING
            parts = score.answer, score.pictures, self.attempt if is_unread else ""
            return hashlib.sha256(ascii(parts).encode()).hexdigest()[:32]

        return {score.key: (digest(score), score.points) for score in self.scores}

    def encode(self) -> bytes:
        return msgspec.msgpack.encode(self)

    @classmethod
    def decode(cls, data: bytes | None) -> "Result | None":
        """None if it is absent or damaged, since grading makes it again."""
        try:
            return msgspec.msgpack.decode(data or b"", type=cls)
        except msgspec.DecodeError:
            return None


class ScoreSummary(msgspec.Struct, gc=False):
    notebook: str
    grade_id: str
    earned: float | None


class Summary(msgspec.Struct):
    """The fields of a stored `Result` that a grade rests on. Reading them skips all the rest."""

    student: str
    status: Status
    scores: tuple[ScoreSummary, ...]
    flags: tuple[str, ...] = ()
    holds: tuple[Hold, ...] = ()
    unreadable: tuple[str, ...] = ()
    release: str = ""
    attempt: str = ""

    @staticmethod
    def decode(data: bytes | None) -> "Summary | None":
        try:
            return _SUMMARIES.decode(data or b"")
        except msgspec.DecodeError:
            return None


_SUMMARIES = msgspec.msgpack.Decoder(Summary)
