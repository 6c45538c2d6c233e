"""Seed the global random generators for one check, and put their state back after it."""

import importlib
import random
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress

from numpy.random import MT19937, mtrand

_GENERATOR = MT19937()


@contextmanager
def seeded(seed: int, body: Callable[..., object]) -> Iterator[None]:
    state, generator = random.getstate(), mtrand.get_bit_generator()
    if "torch" in body.__code__.co_names:  # The check may be about to import it.
        with suppress(ImportError):
            importlib.import_module("torch")
    torch = getattr(sys.modules.get("torch"), "default_generator", None)
    torch_state = torch and torch.get_state()
    # Swapping NumPy's generator is much faster than saving and restoring its state.
    mtrand.set_bit_generator(_GENERATOR)
    reseed(seed)
    try:
        yield
    finally:
        random.setstate(state)
        mtrand.set_bit_generator(generator)
        if torch:
            torch.set_state(torch_state)


def reseed(seed: int) -> None:
    random.seed(seed)
    mtrand.seed(seed % 2**32)
    if torch := getattr(sys.modules.get("torch"), "default_generator", None):
        torch.manual_seed(seed % 2**63)
