"""Which cells of a notebook can make a difference to which later ones.

A name has state unless only imports, plain functions and constants bind it. Code that can reach
a name with state may change it, and may tie it to whatever else the same statement reaches.
"""

from collections import defaultdict
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass

from grader.grading.shortcuts.footprint import CHANCE, WORLD, Footprint, Kind, Step
from grader.grading.shortcuts.vocabulary import is_setting

WHOLE_PACKAGES = {"numpy", "pandas"}
"""These load their parts by themselves."""
LAST_RESULT = "_"
"""IPython binds this to the value of each cell."""


@dataclass(frozen=True)
class Reach:
    """What running one cell involves."""

    names: frozenset[str]
    """All that it can read, through any chain of functions and values."""
    state: frozenset[str]
    """Those of them that it can change."""
    binds: frozenset[str]
    runs_code: bool
    draws_at_random: bool
    """Whether it may use the notebook's own global generators."""


class Dependence:
    def __init__(
        self, cells: Sequence[Footprint], others: Iterable[Footprint], loaded: Collection[str]
    ) -> None:
        """`others` is code whose functions and values may be put in the place of the notebook's.
        The imports in `loaded` have already been made."""
        self.cells = cells
        steps = [step for cell in (*cells, *others) for step in cell]
        bound = {origin for step in steps for origin in step.origins.values()}
        # After `import scipy.stats` anywhere, a plain `import scipy` gives that as well.
        packages = tuple(f"{name}." for name in bound - WHOLE_PACKAGES)
        imports = {name for step in steps for name in step.imports if name not in loaded}
        self.extending = {name for name in imports if name.startswith((*packages, "mpl_toolkits"))}
        self.stateful = {WORLD}
        self.links: defaultdict[str, set[str]] = defaultdict(set)
        origins: defaultdict[str, set[str]] = defaultdict(set)
        for step in steps:
            self.stateful |= step.changes
            if step.kind in (Kind.LITERAL, Kind.CODE):
                self.stateful |= step.binds
            for name in step.binds if step.kind is not Kind.CHECK else ():
                self.links[name] |= self._uses(step)
                origins[name].add(step.origins.get(name, ""))
        self.same_import = {name for name, each in origins.items() if len(each) == 1 and all(each)}
        self.same_import -= self.stateful
        for step in steps:
            if step.kind is not Kind.INERT:
                named = self._uses(step) | (step.binds if step.kind is not Kind.CHECK else set())
                for name in self._closure(named) & self.stateful - {WORLD}:
                    self.links[name] |= named
        self.reads_results = any(LAST_RESULT in step.uses - step.binds for step in steps)
        self.first_import: dict[str, int] = {}
        for index, cell in enumerate(cells):
            for step in cell:
                if not step.origins or not step.imports.isdisjoint(imports):
                    break  # The rest of the cell may never be reached.
                for name in step.origins:
                    self.first_import.setdefault(name, index)

    def _uses(self, step: Step) -> set[str]:
        return step.uses if step.imports.isdisjoint(self.extending) else {*step.uses, WORLD}

    def _closure(self, names: Iterable[str]) -> set[str]:
        found = set(names)
        pending = list(found)
        while pending:
            new = self.links.get(pending.pop(), found) - found
            found |= new
            pending += new
        return found

    def reach(self, index: int, *, with_checks: bool = True) -> Reach:
        steps = [s for s in self.cells[index] if with_checks or s.kind is not Kind.CHECK]
        running = [step for step in steps if step.kind is not Kind.INERT]
        binds = {name for step in steps if step.kind is not Kind.CHECK for name in step.binds}
        names = self._closure(
            {name for step in running for name in self._uses(step)} | (binds & self.stateful)
        )
        names |= self._closure(name for step in steps for name in step.hints)
        for step in (step for step in steps if step.origins):
            if not step.imports.isdisjoint(self.extending) or any(map(is_setting, step.imports)):
                names.add(WORLD)
        if len(steps) < len(self.cells[index]):
            names.add("check")
        # To import once more what is bound already changes nothing.
        binds -= {n for n in binds & self.same_import if self.first_import.get(n, index) < index}
        kinds = {step.kind for step in running}
        return Reach(
            frozenset(names),
            frozenset(names & self.stateful),
            frozenset(binds),
            runs_code=bool(kinds - {Kind.LITERAL}),
            draws_at_random=Kind.CODE in kinds and CHANCE in names,
        )


def needed(reaches: Sequence[Reach], targets: Collection[int]) -> dict[int, bool]:
    """The cells that must run for the targets to do as they would in a run of all cells.

    Each comes with whether a later one of them can look at the values that it leaves.
    """
    found: dict[int, bool] = {}
    live: set[str] = set()
    later_code = later_draws = False
    for index in range(max(targets, default=-1), -1, -1):
        reach = reaches[index]
        is_seen = not live.isdisjoint(reach.state) or (later_code and WORLD in reach.state)
        is_bound = not live.isdisjoint(reach.binds)
        if index in targets or is_seen or is_bound or (later_draws and reach.draws_at_random):
            found[index] = is_seen
            live |= reach.names
            later_code |= reach.runs_code
            later_draws |= reach.draws_at_random
    return found
