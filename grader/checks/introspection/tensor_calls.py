"""What an entry of `forbid=` covers in PyTorch, which has several doors to each operation."""

import re

_PREFIX = re.compile(r"^(?:special|linalg|fft)_")


def operations(entries: tuple[str, ...]) -> dict[str, str]:
    """The entries that name a function of PyTorch, by the operation."""
    return {
        _operation(entry.rpartition(".")[2]): entry
        for entry in entries
        if entry.startswith("torch.") and entry.rpartition(".")[2].islower()
    }


def entry_for(function: object, forbidden: dict[str, str]) -> str:
    """`torch.softmax`, `x.softmax` and `torch.special.softmax` are all one operation."""
    name = getattr(function, "__name__", None)
    entry = forbidden.get(_operation(name), "") if isinstance(name, str) else ""
    if not entry:
        return ""
    owner = getattr(function, "__objclass__", None) or type(getattr(function, "__self__", None))
    homes = [getattr(function, "__module__", ""), *(base.__module__ for base in owner.__mro__)]
    return entry if any(str(home).partition(".")[0] == "torch" for home in homes) else ""


def _operation(name: str) -> str:
    return _PREFIX.sub("", name).replace("_", "")
