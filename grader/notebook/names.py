"""Which names code binds and reads, and what else its syntax tree tells without running it."""

import ast
import gc
import re
import threading
import warnings
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field, replace

MAGIC_LINE = re.compile(r"^([ \t]*)(\w+ *= *)?[%!].*$", re.MULTILINE)
WRITES_FILES = re.compile(
    r"""write|save|dump|\.to_(?!numpy|list|dict|frame|datetime|numeric|string)|remove\(|unlink"""
    r"""|rename\(|shutil|sqlite|subprocess|system\(|^\s*(!|%%)|["'](?:[wax]|r\+)[bt+]*["']""",
    re.MULTILINE,
)
DEFINITIONS = (ast.FunctionDef, ast.AsyncFunctionDef, ast.ClassDef)
SCOPES = (*DEFINITIONS, ast.Lambda, ast.ListComp, ast.SetComp, ast.DictComp, ast.GeneratorExp)
_PARSING = threading.Lock()
Scopes = tuple[set[str], ...]
"""The names bound by each function or comprehension around a node, the innermost last."""


class _ClassNames(set[str]):
    pass


@dataclass
class CodeFacts:
    imports: set[str] = field(default_factory=set)
    """Dotted names, some of which are members of a module and not modules."""
    required: set[str] = field(default_factory=set)
    """The libraries that are imported unconditionally."""
    imported: set[tuple[str, str]] = field(default_factory=set)
    """Names bound by a top-level import, each with the module or member that it stands for."""
    defined: set[str] = field(default_factory=set)
    """Names bound by a top-level def or class."""
    assigned: set[str] = field(default_factory=set)
    """Global names bound or deleted in any other way."""
    aliases: set[str] = field(default_factory=set)
    """Global names bound by an import, be it a conditional one."""
    filled: set[str] = field(default_factory=set)
    """Global names whose items are assigned to, as in `table["a"] = 1`."""
    read: set[str] = field(default_factory=set)
    """Global names whose value is used."""
    local: set[str] = field(default_factory=set)
    """Names bound inside a function, class or comprehension."""
    mentioned: set[str] = field(default_factory=set)
    called: set[str] = field(default_factory=set)
    patched: set[str] = field(default_factory=set)
    """Attributes that are assigned to."""
    quoted: set[str] = field(default_factory=set)
    """Names that end a string, as in mock.patch("a.b")."""
    may_write: bool = False
    """False only if the code is known to change no file."""
    moves: bool = False
    """Whether it changes the current folder."""
    is_partial: bool = False
    """Whether it may bind names that are not listed."""

    @property
    def names(self) -> set[str]:
        """The globals that the code makes, imports aside."""
        return self.defined | self.assigned

    @property
    def written(self) -> set[str]:
        """The globals that the code makes or fills in, imports aside."""
        return (self.names | self.filled) - self.aliases

    @property
    def needed(self) -> set[str]:
        """The globals that the code reads and does not write."""
        return self.read - self.written

    def effects(self) -> "CodeFacts":
        """A copy for the warm process, without the names that would show how a solution works."""
        return replace(self, read=set(), local=set(), mentioned=set(), called=set(), quoted=set())


def parse(source: str) -> ast.Module | None:
    """The cell's syntax tree, with IPython's magics left out."""
    return parse_python(source) or parse_python(MAGIC_LINE.sub(r"\1\2...", source))


def parse_python(source: str) -> ast.Module | None:
    with _parsing(), suppress(SyntaxError, ValueError, RecursionError, MemoryError):
        return ast.parse(source)
    return None


@contextmanager
def _parsing() -> Iterator[None]:
    """Some releases of Python 3.11 raise SystemError when two threads build syntax trees at once.

    Libraries build them too, without our lock. Only a finalizer can let another thread in
    meanwhile, so the garbage collector waits.
    """
    with _PARSING, warnings.catch_warnings(action="ignore"):
        was_on = gc.isenabled()
        gc.disable()
        try:
            yield
        finally:
            if was_on:
                gc.enable()


def syntax_error_line(source: str) -> int | None:
    with _parsing():
        try:
            ast.parse(MAGIC_LINE.sub(r"\1\2...", source))
        except (SyntaxError, ValueError, RecursionError, MemoryError) as error:
            return getattr(error, "lineno", None)
    return None


def code_facts(sources: Iterable[str]) -> CodeFacts:
    found = CodeFacts()
    for source in sources:
        found.may_write |= bool(WRITES_FILES.search(source))
        found.moves |= "chdir" in source or "%cd" in source
        tree = parse(source)
        found.is_partial |= tree is None or "%run" in source or "%pylab" in source
        statement_facts(tree.body if tree else (), found)
    return found


def statement_facts(statements: Iterable[ast.stmt], found: CodeFacts | None = None) -> CodeFacts:
    """The facts of statements that are taken to be a cell's own, added to `found` if given."""
    found = found or CodeFacts()
    uses: list[tuple[str, Scopes]] = []
    # A student's tree may be deeper than Python's stack, so this does not recurse.
    pending: list[tuple[ast.AST, Scopes, bool]] = [(each, (), True) for each in statements]
    while pending:
        node, scopes, is_top = pending.pop()
        bound = _note(node, found, is_top, is_global=not scopes)
        (found.local if scopes else found.assigned).update(bound)
        if scopes:
            scopes[-1].update(bound)
        if isinstance(node, ast.Name) and isinstance(node.ctx, ast.Load):
            uses.append((node.id, scopes))
        if isinstance(node, SCOPES):
            # The functions of a class do not see its names.
            outer = tuple(scope for scope in scopes if not isinstance(scope, _ClassNames))
            scopes = (*outer, _ClassNames() if isinstance(node, ast.ClassDef) else set())
        pending += [(child, scopes, False) for child in ast.iter_child_nodes(node)]
    found.read |= {name for name, scopes in uses if not any(name in scope for scope in scopes)}
    return found


def bound_by(node: ast.AST) -> list[str]:
    """The names that an import or a definition binds."""
    if isinstance(node, ast.Import | ast.ImportFrom):
        return [alias.asname or alias.name.partition(".")[0] for alias in node.names]
    return [node.name] if isinstance(node, DEFINITIONS) else []


def _note(node: ast.AST, found: CodeFacts, is_top: bool, is_global: bool) -> list[str]:
    """Add what one node shows. Returns what it binds, but for top-level imports and definitions."""
    match node:
        case ast.Import(aliases) | ast.ImportFrom(names=aliases, level=0):
            package = f"{node.module}." if isinstance(node, ast.ImportFrom) else ""
            names = {package + alias.name for alias in aliases}
            found.imports |= names
            found.mentioned |= {alias.name for alias in aliases}
            found.aliases.update(bound_by(node) if is_global else ())
            found.is_partial |= aliases[0].name == "*"
            if not is_top:
                return bound_by(node)
            found.required |= {name.partition(".")[0] for name in names}
            for name, alias in zip(bound_by(node), aliases, strict=True):
                found.imported.add((name, package + (alias.name if alias.asname else name)))
        case ast.FunctionDef() | ast.AsyncFunctionDef() | ast.ClassDef():
            if not is_top:
                return [node.name]
            found.defined.add(node.name)
        case ast.Name(name, ast.Load()) | ast.Attribute(attr=name, ctx=ast.Load()):
            found.mentioned.add(name)
        case ast.Name(name) | ast.arg(name) | ast.ExceptHandler(name=str(name)):
            return [name]
        case ast.MatchAs(name=str(name)) | ast.MatchStar(str(name)):
            return [name]
        case ast.Global(declared):
            found.assigned.update(declared)
            found.read.update(declared)
        case ast.Subscript(ast.Name(name), ctx=ast.Store()) if is_global:
            found.filled.add(name)
        case ast.Attribute(attr=name):
            found.patched.add(name)
        case ast.Call(ast.Name(name)):
            found.called.add(name)
        case ast.Constant(str(text)) if (name := text.rpartition(".")[2]).isidentifier():
            found.quoted.add(name)
    return []
