"""Fit the solution's function to the student's code, which was written for their own version.

Their version may take a list where the solution's takes an array, have a further parameter, or
return another container. None of that is the slip that follow-through forgives.
"""

import copy
import functools
import inspect
import sys
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager, suppress
from types import CodeType, FrameType, FunctionType
from typing import Any

Containers = dict[str, str]
"""The container in which the tests pass each parameter to the solution."""


def _container(value: object) -> str:
    name = type(value).__name__
    return name if name in ("list", "tuple", "range", "ndarray", "Series", "DataFrame") else ""


@contextmanager
def noting_containers(values: Mapping[str, object]) -> Iterator[dict[str, Containers]]:
    """Watch the first call of each of the values that is a function."""
    noted: dict[str, Containers] = {name: {} for name in values}
    waiting: dict[CodeType, str] = {
        value.__code__: name for name, value in values.items() if isinstance(value, FunctionType)
    }
    names = {code.co_name for code in waiting}

    def on_event(frame: FrameType, event: str, argument: object) -> None:
        if event == "call" and frame.f_code.co_name in names and frame.f_code in waiting:
            found = {name: _container(value) for name, value in frame.f_locals.items()}
            noted[waiting.pop(frame.f_code)] = found
            if not waiting:
                sys.setprofile(None)

    if waiting:
        sys.setprofile(on_event)
    try:
        yield noted
    finally:
        if waiting:
            sys.setprofile(None)


def stand_in(
    reference: object, containers: Containers, own: object, may_run_own: bool, samples: list[object]
) -> object:
    """The solution's value. A function takes what the student's takes, and returns the like.

    `may_run_own` is false where the student's version has failed by anything but its values.
    `samples` gets the first result of the student's version.
    """
    if not isinstance(reference, FunctionType):
        return reference
    signature = inspect.signature(reference)

    @functools.wraps(reference)
    def fitted(*arguments: object, **options: object) -> object:
        runnable = own if may_run_own and callable(own) else None
        try:
            bound = _bind(signature, own, arguments, options)
            for name, value in bound.arguments.items():
                bound.arguments[name] = _converted(value, containers.get(name, ""))
            if runnable and not samples:
                samples.append(_sample(runnable, arguments, options))
            result = reference(*bound.args, **bound.kwargs)
        except Exception:
            if not runnable:
                raise
            return runnable(*arguments, **options)
        return _like(result, samples[0]) if samples else result

    return fitted


def _bind(
    signature: inspect.Signature, own: Any, arguments: tuple[object, ...], options: dict[str, Any]
) -> inspect.BoundArguments:
    try:
        return signature.bind(*arguments, **options)
    except TypeError:  # The student may have renamed the parameters.
        theirs = inspect.signature(own).bind(*arguments, **options)
        return signature.bind(*theirs.args, **theirs.kwargs)


def _sample(own: Callable[..., object], arguments: object, options: object) -> object:
    with suppress(Exception):
        copies: Any = copy.deepcopy((arguments, options))
        return own(*copies[0], **copies[1])
    return None


def _converted(value: Any, container: str) -> object:
    """The same items in another container, if the value has one and the change is possible."""
    given = _container(value)
    if given and given != container:
        with suppress(ValueError):  # Rows of different lengths make no array.
            if container == "ndarray":
                return sys.modules["numpy"].asarray(value)
            if container in ("list", "tuple") and given != "DataFrame":
                items = value.tolist() if hasattr(value, "tolist") else list(value)
                return items if container == "list" else tuple(items)
    return value


def _like(result: Any, sample: Any) -> object:
    is_several = isinstance(result, tuple) and isinstance(sample, tuple | list)
    if is_several and len(result) == len(sample):
        result = tuple(map(_like, result, sample))
    return _converted(result, _container(sample))
