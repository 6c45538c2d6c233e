"""Run a script or a notebook's cell on some lines of input, and return what it prints."""

import builtins
import getpass
import io
import linecache
import re
import sys
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from traceback import walk_stack
from typing import Any

from grader.checks.introspection.origins import is_local
from grader.checks.namespace import current_shell
from grader.checks.rules import BrokenCheck
from grader.notebook.file_cells import program_name
from grader.notebook.python_file import read_source

MOST_PRINTED = 1_000_000
MOST_READS_AT_END = 20


class OutOfInput(BaseException):
    """Like `EndlessOutput`, it passes the `except Exception` of a loop that asks again."""


class EndlessOutput(BaseException):
    pass


class ProgramNotRun(Exception):
    pass


def run_program(
    name: str,
    lines: Iterable[object] | str = (),
    *,
    arguments: Iterable[object] = (),
    exact: bool = False,
) -> str:
    """Run the script `name`, or the cell that is marked `# program: name`, and type `lines`.

    Returns what it prints, without its prompts. Unless `exact`, every line ends in one newline
    with no space before it, and no blank line comes first or last.
    """
    if not isinstance(name, str):
        raise BrokenCheck('run_program() takes a name in quotes.\nWrite run_program("game.py").')
    source, filename, names = _script(name) if name.endswith(".py") else _cell(name)
    code = compile(source, filename, "exec", dont_inherit=True)
    terminal = _Terminal(lines.splitlines() if isinstance(lines, str) else map(str, lines))
    # In a kernel, IPython's `exit` would end the kernel.
    names |= {"__name__": "__main__", "exit": sys.exit, "quit": sys.exit}
    with _attached(terminal, [name, *map(str, arguments)]), _modules_as_saved():
        try:
            exec(code, names)
        except SystemExit:
            pass
        except EOFError as error:
            if terminal.reads_at_end:
                raise terminal.out_of_input().with_traceback(error.__traceback__) from None
            raise
    if terminal.stopped:
        raise terminal.stopped
    printed = "".join([*terminal.printed, *terminal.since_input])
    return printed if exact else _tidied(printed)


def cell_filename(name: str) -> str:
    return f"<program {name}>"


def _script(name: str) -> tuple[str, str, dict[str, Any]]:
    # A kernel starts in the notebook's folder, but the student may have left it since.
    started = Path(getattr(current_shell(), "starting_dir", "."), name)
    path = (Path(name) if Path(name).exists() or not started.exists() else started).absolute()
    linecache.checkcache(str(path))
    return read_source(path.read_bytes()), str(path), {"__file__": str(path)}


def _cell(name: str) -> tuple[str, str, dict[str, Any]]:
    """The cell's latest version. It starts from a copy of the notebook's names."""
    names = dict(getattr(current_shell(), "user_ns", {}))
    marked = (cell for cell in reversed(names.get("_ih", ())) if program_name(cell) == name)
    if (source := next(marked, None)) is None:
        raise ProgramNotRun(f"no cell with the line `# program: {name}` has been run")
    filename = cell_filename(name)
    linecache.cache[filename] = (len(source), None, source.splitlines(keepends=True), filename)
    return source, filename, names


def _tidied(printed: str) -> str:
    text = "\n".join(line.rstrip() for line in re.split(r"\r\n?|\n", printed)).strip("\n")
    return f"{text}\n" if text else ""


class _Terminal(io.TextIOBase):
    """Both the keyboard and the screen."""

    encoding = "utf-8"

    def __init__(self, lines: Iterable[str]) -> None:
        self.given = list(lines)
        self.keys = io.StringIO("".join(f"{line}\n" for line in self.given))
        self.printed: list[str] = []
        self.since_input: list[str] = []
        self.unprompted: set[tuple[str, int]] = set()
        self.size = self.reads_at_end = 0
        self.stopped: BaseException | None = None

    def write(self, text: str) -> int:
        if not isinstance(text, str):
            raise TypeError(f"write() argument must be str, not {type(text).__name__}")
        self.size += len(text)
        if self.size > MOST_PRINTED and not self.stopped:
            self.stopped = EndlessOutput(f"it printed over {MOST_PRINTED:,} characters")
        # Raising here too gets out of a loop with a bare `except:` that prints "Try again".
        if self.stopped:
            raise self.stopped
        self.since_input.append(text)
        return len(text)

    def input(self, prompt: object = "", stream: object = None) -> str:
        if not (line := self.readline()):
            raise EOFError("EOF when reading a line")
        return line.removesuffix("\n")

    def readline(self, size: int | None = -1) -> str:  # type: ignore[override]
        return self._typed(self.keys.readline(-1 if size is None else size))

    def read(self, size: int | None = -1) -> str:
        return self._typed(self.keys.read(size))

    def out_of_input(self) -> OutOfInput:
        typed = ", ".join(map(repr, self.given)) or "nothing"
        return OutOfInput(f"it asked for line {len(self.given) + 1}, after being given {typed}")

    def _typed(self, text: str) -> str:
        self._drop_prompt()
        self.reads_at_end += not text
        if self.reads_at_end > MOST_READS_AT_END:
            self.stopped = self.stopped or self.out_of_input()
            raise self.stopped
        return text

    def _drop_prompt(self) -> None:
        """That is what `print` left unfinished, and a last line that ends in `:`, `?` or `>`.

        A message can end like that by chance. A prompt comes before every read at its place.
        """
        lines = "".join(self.since_input).split("\n")[:-1]
        frames = (frame for frame, _ in walk_stack(sys._getframe()))
        reader = next(frame for frame in frames if frame.f_globals is not globals())
        place = reader.f_code.co_filename, reader.f_lineno
        if lines and lines[-1].rstrip().endswith((":", "?", ">")) and place not in self.unprompted:
            lines.pop()
        else:
            self.unprompted.add(place)
        self.printed += (f"{line}\n" for line in lines)
        self.since_input.clear()

    def readable(self) -> bool:
        return True

    def writable(self) -> bool:
        return True

    def close(self) -> None:
        pass


@contextmanager
def _attached(terminal: _Terminal, argv: list[str]) -> Iterator[None]:
    changes = {
        (sys, "stdin"): terminal,
        (sys, "stdout"): terminal,
        (sys, "argv"): argv,
        (builtins, "input"): terminal.input,
        (getpass, "getpass"): terminal.input,
    }
    before = {place: getattr(*place) for place in changes}
    try:
        for (module, attribute), value in changes.items():
            setattr(module, attribute, value)
        yield
    finally:
        for (module, attribute), value in before.items():
            setattr(module, attribute, value)


@contextmanager
def _modules_as_saved() -> Iterator[None]:
    """A notebook's kernel would go on using a module that the student has edited since."""
    is_kernel = hasattr(current_shell(), "kernel")
    own = [
        name for name in list(sys.modules) if is_kernel and name != "__main__" and is_local(name)
    ]
    before = {name: sys.modules.pop(name) for name in own}
    try:
        yield
    finally:
        sys.modules.update(before)
