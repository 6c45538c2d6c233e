"""What can be told about code cells without running them."""

import ast
import re
import threading
import warnings
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass, field, replace

MAGIC_LINE = re.compile(r"^([ \t]*)(\w+ *= *)?[%!].*$", re.MULTILINE)
WRITES_FILES = re.compile(
    r"""write|save|dump|\.to_(?!numpy|list|dict|frame|datetime|numeric|string)|remove\(|unlink"""
    r"""|rename\(|shutil|sqlite|subprocess|system\(|^\s*(!|%%)|["'](?:[wax]|r\+)[bt+]*["']""",
    re.MULTILINE,
)
DEFINITIONS = (ast.FunctionDef, ast.AsyncFunctionDef, ast.ClassDef)
SCOPES = (*DEFINITIONS, ast.Lambda, ast.ListComp, ast.SetComp, ast.DictComp, ast.GeneratorExp)
# Some releases of Python 3.11 raise SystemError when two threads build syntax trees at once.
_PARSING = threading.Lock()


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

    def effects(self) -> "CodeFacts":
        """What the code does to its surroundings, without the words that could give it away."""
        return replace(self, local=set(), mentioned=set(), called=set(), quoted=set())


def parse(source: str) -> ast.Module | None:
    """The cell's syntax tree, with IPython's magics left out."""
    for text in (source, MAGIC_LINE.sub(r"\1\2...", source)):
        with (
            _PARSING,
            warnings.catch_warnings(action="ignore"),
            suppress(SyntaxError, ValueError, RecursionError, MemoryError),
        ):
            return ast.parse(text)
    return None


def syntax_error_line(source: str) -> int | None:
    with _PARSING, warnings.catch_warnings(action="ignore"):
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
        for statement in tree.body if tree else ():
            _visit(statement, found, found.assigned, is_top=True)
    return found


def bound_by(node: ast.AST) -> list[str]:
    """The names that an import or a definition binds."""
    if isinstance(node, ast.Import | ast.ImportFrom):
        return [alias.asname or alias.name.partition(".")[0] for alias in node.names]
    return [node.name] if isinstance(node, DEFINITIONS) else []


def _visit(node: ast.AST, found: CodeFacts, scope: set[str], is_top: bool = False) -> None:
    match node:
        case ast.Import(aliases) | ast.ImportFrom(names=aliases, level=0):
            package = f"{node.module}." if isinstance(node, ast.ImportFrom) else ""
            names = {package + alias.name for alias in aliases}
            found.imports |= names
            found.required |= {name.partition(".")[0] for name in names if is_top}
            found.mentioned |= {alias.name for alias in aliases}
            found.is_partial |= aliases[0].name == "*"
            for name, alias in zip(bound_by(node), aliases, strict=True):
                if is_top:
                    found.imported.add((name, package + (alias.name if alias.asname else name)))
                else:
                    scope.add(name)
        case ast.FunctionDef() | ast.AsyncFunctionDef() | ast.ClassDef():
            (found.defined if is_top else scope).add(node.name)
        case ast.Name(name, ast.Load()) | ast.Attribute(attr=name, ctx=ast.Load()):
            found.mentioned.add(name)
        case ast.Name(name) | ast.arg(name) | ast.ExceptHandler(name=str(name)):
            scope.add(name)
        case ast.MatchAs(name=str(name)) | ast.MatchStar(str(name)):
            scope.add(name)
        case ast.Global(declared):
            found.assigned.update(declared)
        case ast.Attribute(attr=name):
            found.patched.add(name)
        case ast.Call(ast.Name(name)):
            found.called.add(name)
        case ast.Constant(str(text)) if (name := text.rpartition(".")[2]).isidentifier():
            found.quoted.add(name)
    for child in ast.iter_child_nodes(node):
        _visit(child, found, found.local if isinstance(node, SCOPES) else scope)
