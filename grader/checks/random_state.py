"""Seed the global random generators for one check, and put their state back after it."""

import importlib
import random
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager, nullcontext, suppress
from types import FrameType
from typing import Any

from numpy.random import MT19937, mtrand

from grader.checks.introspection import origins

_GENERATOR = MT19937()


@contextmanager
def seeded(seed: int, body: Callable[..., object]) -> Iterator[None]:
    state, generator = random.getstate(), mtrand.get_bit_generator()
    if "torch" in body.__code__.co_names:  # The check may be about to import it.
        with suppress(ImportError):
            importlib.import_module("torch")
    torch = getattr(sys.modules.get("torch"), "default_generator", None)
    random.seed(seed)
    # Swapping NumPy's generator is much faster than saving and restoring its state.
    mtrand.set_bit_generator(_GENERATOR)
    mtrand.seed(seed % 2**32)
    try:
        with _torch_seeded(torch, seed, body) if torch else nullcontext():
            yield
    finally:
        random.setstate(state)
        mtrand.set_bit_generator(generator)


@contextmanager
def _torch_seeded(generator: Any, seed: int, body: Callable[..., object]) -> Iterator[None]:
    """What the check draws is always the same, as any layer that it builds draws its weights.

    Only what the answer draws follows `seed`. A release tries the solution under another seed than
    0, and so finds a result that depends on the order in which an answer draws its numbers.
    """
    before, profiler = generator.get_state(), sys.getprofile()
    if seed:
        sys.setprofile(_Swap(generator, seed, body).on_event)
    generator.manual_seed(0)
    try:
        yield
    finally:
        if seed:
            sys.setprofile(profiler)
        generator.set_state(before)


class _Swap:
    """Gives the generator another state for as long as the answer's code runs."""

    def __init__(self, generator: Any, seed: int, body: Callable[..., object]) -> None:
        self._generator, self._body = generator, body
        self._other = generator.manual_seed(seed % 2**63).get_state()
        self._answer: FrameType | None = None

    def on_event(self, frame: FrameType, event: str, argument: object) -> None:
        if event == "return" and frame is self._answer:
            self._swap(None)
        elif event == "call" and self._answer is None and self._is_answer(frame):
            self._swap(frame)

    def _is_answer(self, frame: FrameType) -> bool:
        is_check = frame.f_code.co_filename == self._body.__code__.co_filename
        return not is_check and origins.is_local(str(frame.f_globals.get("__name__")))

    def _swap(self, answer: FrameType | None) -> None:
        state = self._generator.get_state()
        self._generator.set_state(self._other)
        self._answer, self._other = answer, state
