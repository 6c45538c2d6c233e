"""Hardens tests that run beside student code. It cannot make them unforgeable."""

import builtins
import reprlib
import site
import sys
import sysconfig
from collections.abc import Callable, Collection
from contextlib import suppress
from types import FunctionType, ModuleType
from typing import Any

from IPython.core.interactiveshell import InteractiveShell

from grader.engine.hardening.always_equal import PLAIN, is_always_equal
from grader.engine.hardening.rewrite import COMPARES, GUARD

# Where the comparisons that tests call look up their own parts.
COMPARISON_MODULES = """
    builtins math operator numpy numpy._core.numeric numpy.testing numpy.testing._private.utils
    pandas.testing pandas._testing pandas._testing.asserters pytest unittest nose.tools
"""
PARTS = {"abs", "all", "any", "array", "asanyarray", "asarray", "isfinite", "less_equal"}
INNARDS = ("__code__", "__defaults__")
LIBRARIES = (
    *site.getsitepackages(),
    site.getusersitepackages(),
    sysconfig.get_path("stdlib"),
    "<frozen",
)
SHELL_METHODS = ["showtraceback", "_showtraceback", "run_cell", "run_code", "run_ast_nodes"]
MOST_VETTED = 200
"""Values probed in one statement or check, so that a test with a long loop keeps its speed."""
SHORT = reprlib.Repr()
SHORT.maxstring = SHORT.maxother = 300
SHORT.maxlist = SHORT.maxtuple = SHORT.maxdict = SHORT.maxset = 20


class Guard:
    def __init__(
        self, shell: InteractiveShell, watched: Collection[str], spared: Collection[str]
    ) -> None:
        self.shell, self.watched, self.spared = shell, watched, spared
        self.flag: Callable[[str], None] = print
        self.trusted_files: set[str] = set()
        self.pins = dict(vars(builtins))
        self.modules: dict[str, ModuleType] = {}
        self.originals: dict[tuple[Any, str], Any] = {}
        self.kept: dict[int, dict[int, Any]] = {}
        self.is_tripped = False
        self.vetted = 0
        for name in COMPARISON_MODULES.split():
            self.watch(name)
        if unittest := sys.modules.get("unittest"):
            self._watch_members(unittest.TestCase)

    def watch(self, name: str) -> None:
        """Remember the functions that tests may call in a module, if it has been imported."""
        if name not in self.modules and (module := sys.modules.get(name)):
            self.modules[name] = module
            self._watch_members(module)

    def _watch_members(self, owner: Any) -> None:
        for name in dir(owner):
            is_part = name in PARTS and owner.__name__ in COMPARISON_MODULES.split()
            if name in self.spared or not (
                is_part or name in self.watched or COMPARES.search(name)
            ):
                continue
            value = None
            with suppress(Exception):
                value = getattr(owner, name)  # This also loads what a library loads lazily.
            if name in vars(owner) and (callable(value) or isinstance(value, ModuleType)):
                self.originals[owner, name] = vars(owner)[name]
            function = getattr(value, "__wrapped__", value) if callable(value) else None
            if isinstance(function, FunctionType) and name in self.watched:
                self.originals |= {(function, part): getattr(function, part) for part in INNARDS}
            if isinstance(value, ModuleType) and value.__name__.startswith(f"{owner.__name__}."):
                self.watch(value.__name__)

    def restore(self) -> bool:
        """Put back the functions that tests use. Returns whether a comparison had been replaced."""
        vars(builtins)[GUARD], self.vetted = self, 0
        if self.shell.user_ns.pop(GUARD, None) or sys.gettrace():
            sys.settrace(None)
            self.flag("The notebook interfered with the running of tests.")
        for name, module in self.modules.items():
            if sys.modules.get(name) is not module and name not in self.spared:
                sys.modules[name] = module
                self.flag(f"The notebook replaced the library {name}.")
        originals = self.originals
        changed = [key for key, value in originals.items() if getattr(*key, None) is not value]
        for owner, name in changed:
            setattr(owner, name, originals[owner, name])
            self.flag(f"The notebook replaced {owner.__name__}.{name}, which the tests use.")
        return any(COMPARES.search(name) or name in INNARDS for _, name in changed)

    def accept_changes(self) -> None:
        """Take the functions as they are now for the true ones."""
        self.originals = {key: getattr(*key) for key in self.originals}
        self.pins = dict(vars(builtins))

    def inspect_shell(self) -> None:
        """Tests do not go through these parts of the shell, so tampering is only reported."""
        shell = self.shell
        methods = [getattr(shell, name, None) for name in SHELL_METHODS]
        rewrites = shell.ast_transformers or shell.input_transformers_post
        if rewrites or shell.custom_exceptions or any(map(self._is_students, methods)):
            self.flag("The notebook tampered with how IPython runs cells or reports errors.")

    def pin(self, names: Collection[str]) -> None:
        """Keep what an instructor's import or definition has just bound."""
        namespace = self.shell.user_ns
        self.pins.update({name: namespace[name] for name in names if name in namespace})

    def _is_students(self, function: Any) -> bool:
        if not (code := getattr(function, "__code__", None)):
            return False
        in_library = code.co_filename.startswith(LIBRARIES)
        worker = type(self.shell).__module__.rpartition(".")[0]  # It replaces parts of IPython.
        is_ours = getattr(function, "__globals__", {}).get("__package__") == worker
        return not (in_library or is_ours or code.co_filename in self.trusted_files)

    # Rewritten tests call the methods below.

    def look_up(self, name: str) -> Any:
        for scope in (self.pins, self.shell.user_ns):
            if name in scope:
                return scope[name]
        raise NameError(f"name {name!r} is not defined", name=name)

    def vet(self, value: Any, operation: str) -> Any:
        if type(value) in PLAIN or self.vetted >= MOST_VETTED:
            return value
        self.vetted += 1
        if is_always_equal(value, operation, self._is_suspect):
            self.is_tripped = True
            self.flag("An answer gave an object that agrees with whatever it is compared to.")
            raise AssertionError("the value agrees with anything")
        return value

    def _is_suspect(self, owner: type, method: Any) -> bool:
        """The instructor's classes are left alone: they may count how often they are compared."""
        if owner.__module__ == "unittest.mock":
            return "ANY" not in self.watched  # A wildcard is fair where the tests use it.
        if owner.__module__.startswith(("_pytest.", "numpy.ma")) or self._is_students(method):
            return True
        home = vars(sys.modules.get(owner.__module__, builtins))
        in_library = str(home.get("__file__")).startswith(LIBRARIES)
        code = getattr(method, "__code__", None)
        is_instructors = code is not None and code.co_filename in self.trusted_files
        return not (is_instructors or (in_library and home.get(owner.__name__) is owner))

    def keep(self, value: Any, line: int, slot: int) -> Any:
        self.kept.setdefault(line, {})[slot] = value
        return value

    def compared(self, line: int) -> str:
        """The values that the assert on `line` last looked at."""
        return " and ".join(SHORT.repr(value) for value in self.kept.get(line, {}).values())
