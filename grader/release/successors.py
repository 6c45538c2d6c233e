"""Which cell of a new release carries on each cell of the last one, with its marks and comments."""

from collections.abc import Callable, Hashable, Mapping
from dataclasses import dataclass
from difflib import SequenceMatcher

from grader.gradebook.outline import Key, Outline, Role, kinds_of
from grader.notebook.document import Notebook

ALIKE = 0.6


@dataclass(frozen=True)
class Outlined:
    key: Key
    kinds: frozenset[str]
    source: str
    context: str = ""
    """The text of the cell above, which tells written answers apart."""


def successors(
    outline: Outline, last: Mapping[str, Notebook], new: Mapping[str, Notebook]
) -> dict[Role, Key]:
    """`last` is the last release, if that is still known."""
    kinds: dict[Key, frozenset[str]] = {}
    for role in outline.roles:
        kinds[role.key] = kinds.get(role.key, frozenset()) | {role.kind}
    contexts = {cell.key: cell.context for cell in _outlined(last)}
    old = [
        Outlined(key, own, outline.sources[key[0]].get(key[1], ""), contexts.get(key, ""))
        for key, own in kinds.items()
    ]
    fresh = _outlined(new)
    titles = _renamed_notebooks(old, fresh)
    found: dict[Key, Outlined] = {}

    def pair_off(trait: Callable[[Outlined], Hashable], must_be_alike: bool = False) -> None:
        """Pair the cells that are alone in their notebook to have some value of `trait`."""
        sides: dict[Hashable, tuple[list[Outlined], list[Outlined]]] = {}
        taken = {cell.key for cell in found.values()}
        for cell in (cell for cell in old if cell.key not in found):
            title = titles.get(cell.key[0], cell.key[0])
            sides.setdefault((title, trait(cell)), ([], []))[0].append(cell)
        for cell in (cell for cell in fresh if cell.key not in taken):
            sides.setdefault((cell.key[0], trait(cell)), ([], []))[1].append(cell)
        for before, after in sides.values():
            if len(before) == len(after) == 1 and (not must_be_alike or _alike(*before, *after)):
                found[before[0].key] = after[0]

    pair_off(lambda cell: cell.key[1])
    pair_off(lambda cell: (cell.kinds, cell.source, cell.context))
    pair_off(lambda cell: (cell.kinds, cell.context), must_be_alike=True)
    pair_off(lambda cell: (cell.kinds, cell.source), must_be_alike=True)
    pair_off(lambda cell: cell.kinds, must_be_alike=True)
    return {
        role: found[role.key].key
        for role in outline.roles
        if role.key in found and role.kind in found[role.key].kinds
    }


def _outlined(notebooks: Mapping[str, Notebook]) -> list[Outlined]:
    return [
        Outlined((name, cell.grade_id), kinds, cell.source, above.source)
        for name, notebook in notebooks.items()
        for above, cell in zip((notebook.cells[0], *notebook.cells), notebook.cells, strict=False)
        if (kinds := frozenset(kinds_of(cell)))
    ]


def _renamed_notebooks(old: list[Outlined], new: list[Outlined]) -> dict[str, str]:
    """A notebook that is gone lives on in the new one that has most of its grade ids."""
    before, after = ({cell.key[0] for cell in cells} for cells in (old, new))
    keys, renamed = {cell.key for cell in new}, dict[str, str]()
    for title in sorted(before - after):
        ids = [cell.key[1] for cell in old if cell.key[0] == title]
        free = sorted(after - before - {*renamed.values()})
        shared = {name: sum((name, each) in keys for each in ids) for name in free}
        if shared and 2 * max(shared.values()) > len(ids):
            renamed[title] = max(shared, key=shared.__getitem__)
    return renamed


def _alike(old: Outlined, new: Outlined) -> bool:
    """All written answers have the same stub, so only their questions tell them apart."""
    is_written = {"GradeCell", "SolutionCell"} <= old.kinds and old.context
    texts = (old.context, new.context) if is_written else (old.source, new.source)
    before, after = (text.split() for text in texts)
    is_same_place = not is_written and old.context and old.context == new.context
    return (
        bool(is_same_place) or SequenceMatcher(None, before, after, autojunk=False).ratio() >= ALIKE
    )
