"""Show how two texts of several lines differ, in words that need no knowledge of diffs."""

from collections.abc import Iterator, Sequence
from difflib import SequenceMatcher
from itertools import islice, zip_longest

MOST_COMPARED = 500
MOST_SHOWN = 16
WIDTH = 100
_MARGIN = len("expected: ")


def line_diff(got: str, expected: str) -> str:
    ours, theirs = got.splitlines(), expected.splitlines()
    if ours == theirs:
        return "The lines are the same, but their line ends are not."
    same = _alike(ours, theirs)
    start = max(same - 2, 0)
    window = slice(start, start + MOST_COMPARED)
    shown = list(islice(_rows(ours[window], theirs[window]), MOST_SHOWN + 1))
    more = ["..."] * (len(shown) > MOST_SHOWN)
    return "\n".join([f"The first difference is in line {same + 1}.", *shown[:MOST_SHOWN], *more])


def _alike(got: Sequence[str], expected: Sequence[str]) -> int:
    """How many lines or characters at the start are the same."""
    differing = (n for n, (a, b) in enumerate(zip(got, expected, strict=False)) if a != b)
    return next(differing, min(len(got), len(expected)))


def _rows(got: list[str], expected: list[str]) -> Iterator[str]:
    for group in SequenceMatcher(None, got, expected, autojunk=False).get_grouped_opcodes(2):
        for change, a, b, c, d in group:
            for ours, theirs in zip_longest(got[a:b], expected[c:d]):
                if change == "equal":
                    yield _row("right", ours)
                elif ours is None:
                    yield _row("missing", theirs)
                elif theirs is None:
                    yield _row("extra", ours)
                else:
                    yield from _pair(ours, theirs)


def _pair(got: str, expected: str) -> Iterator[str]:
    column = _alike(got, expected)
    skipped = column - WIDTH // 2 if column >= WIDTH else 0
    yield _row("got", got[skipped:])
    yield _row("expected", expected[skipped:])
    yield " " * (_MARGIN + len(_visible(got[skipped:column], is_whole=False))) + "^"


def _row(label: str, line: str) -> str:
    shown = _visible(line[:WIDTH]) + "..." * (len(line) > WIDTH)
    return f"{label + ':':<{_MARGIN}}{shown or '(an empty line)'}"


def _visible(line: str, is_whole: bool = True) -> str:
    """Spell out tabs and control characters, and mark spaces at the end."""
    text = "".join(char if char.isprintable() else repr(char)[1:-1] for char in line)
    return text.rstrip(" ").ljust(len(text), "·") if is_whole else text
