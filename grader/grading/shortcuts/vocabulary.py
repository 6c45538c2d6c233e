"""The libraries whose effects are known, and the words that give an effect away."""

import re
from enum import Enum, auto
from functools import lru_cache


class Effect(Enum):
    NONE = auto()
    """Beyond the values that the code names, and the global random generators."""
    WORLD = auto()
    """On files, or on the settings of libraries."""
    ANYTHING = auto()


CALM = """
    __future__ abc bisect cmath collections copy dataclasses enum fractions functools heapq
    itertools kmodes math matplotlib mpl_toolkits numbers numpy operator pandas random re scipy
    sklearn statistics statsmodels string textwrap typing
"""
"""These keep nothing from one call to the next, but through the words in `SETTINGS`."""
WORLDLY = """
    contextlib csv datetime decimal glob io json os pathlib pprint seaborn shutil sys tempfile time
    warnings
"""
"""These may change or watch the world in any way, but leave the notebook's variables alone."""
OURS = ("grader.check", "grader.expect", "grader.call")

DRAWS = re.compile(
    r"rand\w*|sample|matlib|plotting|boxplot|box|kmodes|scipy|seaborn|sklearn|statistics|statsmodels"
)
"""The libraries, and the attributes of others, that may use the global random generators."""
SETTINGS = re.compile(
    r"(re)?set_(option|config|printoptions|cmap|state|bit_generator|loglevel|\w+_format\w*)"
    r"|set(err|errcall|bufsize|state)|seed|options|\w+_context|errstate|printoptions|rc\w*|style"
    r"|xkcd|io(n|ff)|interactive|export_\w+|colormaps|fontManager|set_(bad|under|over)"
    r"|autumn|bone|cool|copper|flag|gray|hot|hsv|inferno|jet|magma|nipy_spectral|pink|plasma|prism"
    r"|spring|summer|viridis|winter|(un|de)?register\w*|enable_\w+|open\w*|\w*[sS]ave\w*"
    r"|\w*[wW]rite\w*|dump\w*|tofile|\w*memmap|mmap_mode|memory|fetch_\w+|HDFStore|PdfPages"
    r"|print_(figure|png)|out_file|buf|__enter__"
    r"|to_(?!(numpy|list|dict|frame|datetime|numeric|timedelta|period|series)$)\w+"
)
UNBOUNDED = re.compile(
    r"eval|query|(from_)?formula|attrgetter|methodcaller|get_type_hints|read_pickle|allow_pickle"
    r"|use|switch_backend|bmat|close_figures"
    r"|modules|fork|set(trace|profile)|_getframe|(f|gi|cr|tb)_\w*(globals|locals|back|frame)|\w+hook"
    r"|exc_info|std(out|err)|redirect_\w+|\*|__(?!(init|name|doc|version|enter)__)\w+__"
)
"""Attributes with which code can reach variables that it does not name, or keep figures open."""
UNBOUNDED_GLOBALS = re.compile(
    r"exec|eval|globals|locals|vars|dir|(set|del)attr|get_ipython|breakpoint|help"
    r"|In|Out|__+|_i+|_i?\d+|_[iod]h|__(?!name__)\w+__"
)
KEYWORDS = {"mmap_mode", "memory", "allow_pickle", "out_file", "buf"}
"""Arguments that count as the attribute of the same name would."""
LABELS = {"columns", "index", "name"}
"""Attributes of data, which code assigns to without changing a library, a class or a function."""
AUTOMAGIC = re.compile(
    r"\s*(cd|cp|mv|rm|rmdir|mkdir|reset\w*|run|load|load_ext|time|timeit|prun|pylab|pip|store|xdel"
    r"|env|set_env|popd|pushd|config|precision|matplotlib|sx|system|rerun)\b(?!\s*[.=\[]).*\s*"
)
"""A lone line that IPython takes for a magic, even where Python could read it."""
_CALM, _WORLDLY = set(CALM.split()), set(WORLDLY.split())


def is_known(dotted: str) -> bool:
    return dotted in OURS or dotted.partition(".")[0] in _CALM or is_worldly(dotted)


def is_setting(dotted: str) -> bool:
    """Whether the import is made for its effect."""
    return "experimental" in dotted


def is_worldly(dotted: str) -> bool:
    return dotted.partition(".")[0] in _WORLDLY


@lru_cache(maxsize=8192)
def draws(name: str) -> bool:
    return bool(DRAWS.fullmatch(name))


@lru_cache(maxsize=8192)
def of_attribute(name: str) -> Effect:
    if UNBOUNDED.fullmatch(name):
        return Effect.ANYTHING
    return Effect.WORLD if SETTINGS.fullmatch(name) else Effect.NONE


@lru_cache(maxsize=8192)
def of_global(name: str) -> Effect:
    if UNBOUNDED_GLOBALS.fullmatch(name):
        return Effect.ANYTHING
    return Effect.WORLD if name == "open" else Effect.NONE
