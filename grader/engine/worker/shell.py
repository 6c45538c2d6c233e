"""An IPython shell that behaves like a Jupyter kernel's, with its outputs going to a channel."""

import base64
import builtins
import getpass
import io
import subprocess
import sys
from collections.abc import Callable
from typing import Any, NoReturn

from IPython.core.displayhook import DisplayHook
from IPython.core.displaypub import DisplayPublisher
from IPython.core.error import StdinNotImplementedError
from IPython.core.formatters import DisplayFormatter
from IPython.core.interactiveshell import InteractiveShell
from traitlets.config import Config

from grader.engine.transcript import UNDRAWN
from grader.engine.worker.channel import Channel, Stream, sendable


class Printer(io.TextIOBase):
    encoding = "UTF-8"

    def __init__(self, channel: Channel, name: Stream) -> None:
        self.channel, self.name = channel, name

    def write(self, text: str) -> int:
        if not isinstance(text, str):
            raise TypeError(f"write() argument must be str, not {type(text)}")
        if self.channel.on_write:
            self.channel.on_write(self.name, text, sys._getframe(1))
        self.channel.print(self.name, text)
        return len(text)

    def writable(self) -> bool:
        return True

    def fileno(self) -> int:
        return 1 if self.name == "stdout" else 2

    def close(self) -> None:
        pass


class Publisher(DisplayPublisher):
    shell: Any

    def publish(self, data: Any, *_: Any, **__: Any) -> None:
        self.shell.show(data, is_result=False)

    def clear_output(self, wait: bool = False) -> None:
        pass


class ResultHook(DisplayHook):
    shell: Any

    def __call__(self, result: Any = None) -> None:
        if result is not None:
            data, _ = self.compute_format_data(result)
            self.update_user_ns(result)
            self.shell.show(data, is_result=True)


class Formatter(DisplayFormatter):
    def format(self, obj: Any, include: Any = None, exclude: Any = None) -> Any:
        figures = sys.modules.get("matplotlib.figure")
        if figures and isinstance(obj, figures.Figure) and not self.parent.draws:  # type: ignore[union-attr]
            return {"text/plain": UNDRAWN}, {}
        return super().format(obj, include, exclude)  # type: ignore[no-untyped-call]


class Shell(InteractiveShell):
    channel: Channel
    on_error: Callable[[BaseException], None]
    """Hears of errors that IPython catches itself, as under %%capture."""

    draws = True

    def init_display_formatter(self) -> None:
        self.display_formatter = Formatter(parent=self)
        self.configurables.append(self.display_formatter)  # type: ignore[arg-type]

    def show(self, data: dict[str, Any], *, is_result: bool) -> None:
        texts = {
            kind: base64.b64encode(value).decode() if isinstance(value, bytes) else sendable(value)
            for kind, value in data.items()
            if isinstance(value, bytes | str)
        }
        if texts:
            self.channel.display(texts, is_result=is_result)

    def showtraceback(self, exc_tuple: Any = None, *_: Any, **__: Any) -> None:
        # IPython's own formatting takes longer than a whole light notebook.
        if error := (exc_tuple or sys.exc_info())[1]:
            self.on_error(error)

    def showsyntaxerror(self, *_: Any, **__: Any) -> None:
        self.showtraceback()

    def showindentationerror(self) -> None:
        self.showtraceback()

    def system(self, cmd: str) -> None:
        # IPython's own needs a terminal device, which the sandbox does not give.
        command = ["bash", "-c", self.var_expand(cmd, depth=1)]
        with subprocess.Popen(
            command, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, errors="replace"
        ) as process:
            try:
                while process.stdout and (text := process.stdout.read(1 << 16)):
                    sys.stdout.write(text)
            except BaseException:
                process.kill()
                raise
        self.user_ns["_exit_code"] = process.returncode

    def enable_gui(self, gui: Any = None) -> None:
        pass

    def enable_matplotlib(self, gui: Any = None) -> Any:
        """Whichever backend a notebook asks for, there is no screen but the inline one."""
        return InteractiveShell.enable_matplotlib(self, "inline")

    def ask_exit(self) -> NoReturn:
        raise SystemExit

    def init_virtualenv(self) -> None:
        pass


def no_keyboard(prompt: object = "", stream: object = None) -> NoReturn:
    raise StdinNotImplementedError("nobody is at the keyboard while a notebook is graded")


def start_shell(channel: Channel) -> Shell:
    sys.stdout, sys.stderr = Printer(channel, "stdout"), Printer(channel, "stderr")
    shell: Shell = Shell.instance(
        config=Config({"HistoryManager": {"enabled": False}}),
        displayhook_class=ResultHook,
        display_pub_class=Publisher,
        display_page=True,
        colors="nocolor",
    )
    shell.channel = channel
    shell.builtin_trap.__enter__()
    shell.display_trap.__enter__()
    builtins.input = getpass.getpass = no_keyboard
    sys.setrecursionlimit(3000)  # As in a kernel, where jedi raises it.
    return shell
