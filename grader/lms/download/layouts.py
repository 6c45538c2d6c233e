"""Sort a download's files by who handed them in, from the way that each LMS names them."""

import re
from collections import Counter
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Literal

from grader.course.roster.identity import Person, Register, fold, split_name
from grader.file_tree import Refused
from grader.lms.download.archives import (
    DOWNLOAD,
    SUBMISSION,
    DownloadedFile,
    is_zip,
    may_be_work,
    shared_folders,
    taking_python,
    unzip,
)
from grader.lms.download.ilias_names import IliasNames

System = Literal["Moodle", "Canvas", "ILIAS", "generic"]

MOODLE = re.compile(r"(?P<name>.+?)(?:_(?P<id>\d+))?_assignsubmission_[a-z]+(?:_(?P<file>.*))?")
ANONYMOUS = re.compile(r"participant|teilnehmer.{0,3}in|teilnehmer", re.IGNORECASE)
WORD = r"[\w\x80-\U0010ffff]"
"""Canvas keeps more than Python's \\w does, such as the vowel signs of Hindi and Thai."""
CANVAS = rf"(?P<name>(?!_){WORD}+?|)(?P<late>_LATE|_late)?_(?P<id>[1-9]\d*)"
CANVAS_ANONYMOUS = r"(?P<late>LATE_)?(?P<name>anon)_(?P<id>[A-Za-z0-9]+)"
CANVAS_FILE = r"_(?:(?P<version>[1-9]\d*)_(?P<file>.+)|(?P<entry>(?:text|link)\.html))"
ILIAS = re.compile(r"(?=(?:[^_]*_){3})(?P<stem>.+)_(?P<id>\d+)")
TEAM = re.compile(r"team[ _]\d+", re.IGNORECASE)
ILIAS_LATE = re.compile(r"(?:late|versp\w+)[\w ]{0,20}[ _]-[ _]", re.IGNORECASE)
FILLER = (
    r"final|copy|kopie|v\d+|untitled\d*|submissions?|submitted|abgaben?|solution|l(?:ö|oe)sung"
    r"|(?:hw|homework|assignment|exercise|blatt|aufgabe|(?:ü|ue)bung)[ _-]?\d{0,2}"
)
EXTENSIONS = re.compile(r"(\.ipynb)?\.[A-Za-z]\w{0,4}$", re.IGNORECASE)


@dataclass(frozen=True)
class Sender:
    """What a path says of who handed the file in."""

    label: str
    person: Person = field(default_factory=Person)
    participant: str = ""
    team: str = ""


@dataclass(frozen=True, slots=True)
class Upload:
    """One file that a student gave the LMS."""

    item: DownloadedFile
    parts: tuple[str, ...]
    """The path as the student had it."""
    late: bool = False
    version: int = 0
    """Canvas's number for the upload, which rises with time."""


@dataclass(frozen=True)
class Download:
    system: System
    uploads: dict[Sender, list[Upload]]
    strays: list[DownloadedFile]


Placed = Iterator[tuple[Sender, Upload]]


def sort_files(
    items: Sequence[DownloadedFile],
    titles: Collection[str],
    known: Sequence[Person],
    *,
    unwrap: bool = True,
) -> Download:
    """`titles` are the names of the assignment and its notebooks, and `known` is the roster."""
    readers: dict[System, Callable[[], Placed]] = {
        "Moodle": lambda: _moodle(items),
        "Canvas": lambda: _canvas(items, {person.lms_user_id for person in known}),
        "ILIAS": lambda: _ilias(items, IliasNames(known)),
    }
    filler = _filler(titles)
    work = [item for item in items if may_be_work(item)]
    for system, reader in readers.items():
        placed = list(reader())
        # Only Moodle's names cannot come about by chance.
        if placed and (system == "Moodle" or _is_convincing(placed, len(work), filler)):
            return _download(system, placed, items)
    if len(work) == 1 and is_zip(work[0].path) and unwrap:
        # A folder or zip that holds the LMS's zip.
        with suppress(Refused):
            SUBMISSION.check(work[0].size, 1)
            unzipped = taking_python(unzip(work[0].read(), DOWNLOAD), work[0].takes_python)
            inner = sort_files(unzipped, titles, known, unwrap=False)
            if inner.system != "generic":
                return inner
    return _download("generic", list(_generic(items, filler, Register(known))), items)


def _filler(titles: Iterable[str]) -> re.Pattern[str]:
    """What in a file's name is not the student's: `titles` of the assignment, and filler."""
    spellings = ("[ _.-]?".join(re.findall(r"[^\W\d_]+|\d+", title)) for title in titles)
    words = "|".join([*sorted(filter(None, spellings), key=len, reverse=True), FILLER])
    return re.compile(rf"(?<![^\W_])(?:{words})(?![^\W_])|\(\d+\)", re.IGNORECASE)


def _is_convincing(placed: list[tuple[Sender, Upload]], work: int, filler: re.Pattern[str]) -> bool:
    """Whether most work fits the layout, with a name and a number that are one student's."""
    numbers = Counter(sender.person.lms_user_id or sender for sender in {s for s, _ in placed})
    fitting = sum(
        may_be_work(upload.item)
        and numbers[sender.person.lms_user_id or sender] == 1
        and not filler.search(sender.label)
        for sender, upload in placed
    )
    return 2 * fitting > work


def _download(
    system: System, placed: list[tuple[Sender, Upload]], items: Sequence[DownloadedFile]
) -> Download:
    uploads: dict[Sender, list[Upload]] = {}
    for sender, upload in placed:
        uploads.setdefault(sender, []).append(upload)
    taken = {id(upload.item) for _, upload in placed}
    return Download(system, uploads, [item for item in items if id(item) not in taken])


def _first_match(
    pattern: re.Pattern[str], parts: Sequence[str]
) -> tuple[int, re.Match[str]] | None:
    matches = ((depth, pattern.fullmatch(part[:255])) for depth, part in enumerate(parts))
    return next(((depth, match) for depth, match in matches if match), None)


def _moodle(items: Sequence[DownloadedFile]) -> Placed:
    for item in items:
        if found := _first_match(MOODLE, item.parts):
            depth, match = found
            name, participant = match["name"], match["id"] or ""
            person = Person("", *split_name(name))
            if ANONYMOUS.fullmatch(name):
                person = Person(f"participant-{participant}")
            parts = item.parts[depth + 1 :] or (match["file"] or "",)
            if parts[0].strip("."):
                yield Sender(name, person, participant), Upload(item, parts)


def _canvas(items: Sequence[DownloadedFile], user_ids: Collection[str]) -> Placed:
    # A group's name can end in a number, and a file's name can start with one.
    shapes = (CANVAS_ANONYMOUS, CANVAS, CANVAS.replace("+?", "+"))
    patterns = [re.compile(shape + CANVAS_FILE) for shape in shapes]
    top = shared_folders([item.parts for item in items])
    for item in items:
        matches = [m for pattern in patterns if (m := pattern.fullmatch(item.parts[top][:255]))]
        if not matches:
            continue
        match = next((m for m in matches if m["id"] in user_ids), matches[0])
        name = match["name"]
        person = Person(lms_user_id=match["id"])
        if match.re is patterns[0]:
            person = Person(f"anon-{match['id']}")
        # Someone may have unzipped a student's zip where it lay.
        parts = item.parts[top + 1 :] or (match["file"] or match["entry"],)
        if parts[0].strip("."):
            upload = Upload(item, parts, bool(match["late"]), int(match["version"] or 0))
            yield Sender(name, person), upload


def _ilias(items: Sequence[DownloadedFile], names: IliasNames) -> Placed:
    found = [(item, *hit) for item in items if (hit := _first_match(ILIAS, item.parts[:-1]))]
    # Peer feedback lies beside the submissions, in folders of the same names.
    parents = Counter(item.parts[: min(depth, 2)] for item, depth, _ in found if may_be_work(item))
    usual = [parent for parent, _ in parents.most_common(1)]
    people: dict[str, Person] = {}
    for item, depth, match in found:
        parent = item.parts[: min(depth, 2)]
        if parent in usual or _is_team(parent):
            *folders, name = item.parts[depth + 1 :]
            late = ILIAS_LATE.match(name)
            parts = (*folders, name[late.end() :] if late and name[late.end() :] else name)
            team = item.parts[depth - 1] if depth and TEAM.fullmatch(item.parts[depth - 1]) else ""
            person = people.get(match[0]) or names.person(match["stem"], match["id"])
            people[match[0]] = person
            yield Sender(match[0], person, team=team), Upload(item, parts, bool(late))


def _is_team(parent: tuple[str, ...]) -> bool:
    return bool(parent and re.fullmatch(r"\D+[ _]\d+", parent[-1]))


def _generic(
    items: Sequence[DownloadedFile], filler: re.Pattern[str], register: Register
) -> Placed:
    def label(item: DownloadedFile, depth: int) -> str:
        name = item.parts[depth][:255]
        name = EXTENSIONS.sub("", name) if depth == len(item.parts) - 1 else name
        return name if register.labelled(name) else filler.sub(" ", name).strip(" _.-")

    work = [item for item in items if may_be_work(item)]
    if not work:
        return
    # The folders that all files share are wrapping, unless there is just one student.
    shared = shared_folders([item.parts for item in work])
    depths = [depth for depth in range(shared) if register.labelled(label(work[0], depth))]
    depths += [d for d in range(shared, -1, -1) if any(fold(label(item, d)) for item in work)]
    for item in items if depths else ():
        depth = depths[0]
        inside = len(item.parts) > depth and item.parts[:depth] == work[0].parts[:depth]
        if inside and fold(name := label(item, depth)):
            yield Sender(name), Upload(item, item.parts[depth + 1 :] or item.parts[-1:])
