"""A rough reading of code: its top-level statements and the names they bind and use.

Repair must read cells that do not parse, such as half of a split function, so this uses no Python
parser. For code that parses, see `names.py`.
"""

import re

MAX_LENGTH = 100_000
"""How much of a cell is searched for names."""

_TOKEN = re.compile(
    r'''"""(?:[^"\\]|\\.|"(?!""))*+(?:""")?|\'\'\'(?:[^'\\]|\\.|'(?!''))*+(?:\'\'\')?'''
    r"""|"(?:[^"\\\n]|\\.)*+"?|'(?:[^'\\\n]|\\.)*+'?|#[^\n]*|\\\n|[][(){}\n]""",
    re.DOTALL,
)
_CONTINUATION = re.compile(r"[ \t\n#]|(?:else|elif|except|finally)\b|\Z")
_DEFINITION = re.compile(r"^(?:async +def|def|class) +(\w+)", re.MULTILINE)
_ASSIGNMENT = re.compile(r"[(\[]?(\w[\w, *]*+)[)\]]? *+(?::[^=\n]*+)?=(?!=)")
_IMPORT = re.compile(r"(?:from +[\w.]+ +)?import +([^#;]*)")
_WORD = re.compile(r"(?<![\w.])[^\W\d]\w*")


def split(code: str) -> list[str]:
    """The top-level statements, each with its decorators, body and trailing comments."""
    starts = [0]
    depth = 0
    line = 0
    for token in _TOKEN.finditer(code, 0, MAX_LENGTH):
        if token[0] in ("(", "[", "{"):
            depth += 1
        elif token[0] in (")", "]", "}"):
            depth = max(depth - 1, 0)
        elif token[0] == "\n" and not depth:
            if not code.startswith("@", line) and not _CONTINUATION.match(code, token.end()):
                starts.append(token.end())
            line = token.end()
    parts = (code[start:end] for start, end in zip(starts, [*starts[1:], None], strict=True))
    return [part.strip("\n") for part in parts if part.strip()]


def defined(code: str) -> set[str]:
    """The names of top-level functions and classes."""
    return set(_DEFINITION.findall(code, 0, MAX_LENGTH))


def imported(code: str) -> set[str]:
    return _imported(split(code))


def assigned(code: str) -> set[str]:
    return _assigned(split(code))


def bound(code: str) -> set[str]:
    parts = split(code)
    return defined(code) | _imported(parts) | _assigned(parts)


def _imported(parts: list[str]) -> set[str]:
    lists = (match[1] for part in parts if (match := _IMPORT.match(part)))
    items = (item.strip("() \n").split() for names in lists for item in names.split(","))
    return {words[-1].partition(".")[0] for words in items if words}


def _assigned(parts: list[str]) -> set[str]:
    targets = (match[1] for part in parts if (match := _ASSIGNMENT.match(part)))
    return {name for target in targets for name in _WORD.findall(target)}


def used(code: str) -> set[str]:
    """Every word that could be a global name."""
    return set(_WORD.findall(_TOKEN.sub(_unless_comment, code[:MAX_LENGTH])))


def _unless_comment(token: re.Match[str]) -> str:
    return "" if token[0].startswith("#") else token[0]


def is_unfinished(code: str) -> bool:
    """Whether the code ends inside brackets or a string, or on a decorator."""
    return len(code) < MAX_LENGTH and split(f"{code}\npass")[-1] != "pass"


def is_comment(code: str) -> bool:
    return not re.search(r"^[ \t]*+[^#\s]", code, re.MULTILINE)


def tidy(text: str) -> str:
    """The text without the blank lines and trailing spaces that editors add and remove."""
    return "\n".join([stripped for line in text.split("\n") if (stripped := line.rstrip())])
