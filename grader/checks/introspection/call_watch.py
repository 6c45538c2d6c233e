"""Notice when an answer has a forbidden library do its work.

Python code of a library is seen when it starts to run, however it was reached. Compiled code
gives no such sign, so it counts as used when the answer loads it. Only the few functions that
may do so are followed step by step.
"""

import builtins
import sys
import threading
from collections import ChainMap
from collections.abc import Callable, Mapping
from types import CodeType, FrameType, ModuleType
from typing import Any

from grader.checks.introspection import origins, tensor_calls
from grader.checks.introspection.bytecode import Mention, mentions, resolve
from grader.checks.introspection.forbid import Forbidden

_WORKING_METHODS = ("__init__", "__new__", "__call__")
_BOOKKEEPERS = ("importlib._bootstrap", "grader.checks.")
_CALL = ("grader.checks.api", "call")


class _Trail:
    """One function of the answer that names something which may be forbidden."""

    def __init__(self, code: CodeType) -> None:
        self.unread: dict[int, list[Mention]] = {}
        for mention in mentions(code):
            self.unread.setdefault(mention.line, []).append(mention)
        self.traps: dict[int, dict[int, str]] = {}
        """By line and offset, the instructions that load something forbidden."""


class Watch:
    def __init__(self, forbid: tuple[str, ...], body: Callable[[], object]) -> None:
        self.used = ""
        """The first entry of `forbid` that the answer used."""
        self._entries = forbid
        self._forbidden = Forbidden(forbid)
        self._body = body
        # Hashing a code object is slow. Its id will do, as long as the object is kept alive.
        self._plans: dict[int, str | _Trail] = {}
        self._kept: list[CodeType] = []
        self._profiler: Any = None

    def run(self, check: Callable[[], object]) -> None:
        """`check` runs the body, once or for each of its cases."""
        if not self._entries:
            check()
            return
        self._look_for_aliases()
        outer, tracer = (sys.gettrace(), threading.gettrace()), self._on_call
        threading.settrace(tracer)
        sys.settrace(tracer)
        profiler = self._profiler = sys.getprofile()
        if self._forbidden.operations:
            sys.setprofile(self._on_compiled_call)
        try:
            check()
            if sys.gettrace() is not tracer:  # What ran unwatched cannot be vouched for.
                self.used = self.used or self._entries[0]
        finally:
            if self._forbidden.operations:
                sys.setprofile(profiler)
            sys.settrace(outer[0])
            threading.settrace(outer[1])

    def _look_for_aliases(self) -> None:
        """Catch an answer such as `predict = model.predict`, which has no code to trace."""
        namespace = self._body.__globals__
        for code in origins.nested(self._body.__code__):
            names = set(filter(self._may_be_alias, code.co_names))
            for mention in mentions(code) if names else ():
                if mention.is_global and mention.path[0] in names:
                    entry = self._forbidden.entry_for_value(resolve(mention.path, namespace))
                    if entry and not self._is_own(mention.path[0]):
                        self.used = entry

    def _may_be_alias(self, name: str) -> bool:
        value = self._body.__globals__.get(name)
        if isinstance(value, ModuleType):
            return origins.is_local(value.__name__)
        return name not in ("expect", "call") and self._forbidden.may_lead_to(value)

    def _is_own(self, name: str) -> bool:
        return name in origins.cell_bindings(self._body.__code__)

    def _on_call(self, frame: FrameType, event: str, argument: object) -> Any:
        plan = self._plans.get(id(frame.f_code))
        if plan is None:
            self._kept.append(frame.f_code)
            plan = self._plans[id(frame.f_code)] = self._plan(frame)
        if not plan or self.used:
            return None
        if isinstance(plan, _Trail):
            return self._on_step
        if self._runs_for_answer(frame):
            self.used = plan
        return None

    def _on_compiled_call(self, frame: FrameType, event: str, function: object) -> None:
        """No name leads to the method in `(x / 2).softmax(0)`, so it is seen as it is called."""
        if callable(self._profiler):
            self._profiler(frame, event, function)
        if event == "c_call" and not self.used:
            entry = tensor_calls.entry_for(function, self._forbidden.operations)
            if entry and not self._is_check(frame) and not _module(frame).startswith(_BOOKKEEPERS):
                is_for_answer = self._is_answer(frame) or self._runs_for_answer(frame)
                self.used = entry if is_for_answer else ""

    def _plan(self, frame: FrameType) -> str | _Trail:
        """The entry that this code belongs to, or a trail to follow, or "" for neither."""
        if self._is_answer(frame):
            return _Trail(frame.f_code) if self._looks_suspect(frame) else ""
        return self._forbidden.entry_for_code(_module(frame), frame.f_code.co_qualname)

    def _is_check(self, frame: FrameType) -> bool:
        return frame.f_code.co_filename == self._body.__code__.co_filename

    def _is_answer(self, frame: FrameType) -> bool:
        ours = frame.f_globals is self._body.__globals__ or origins.is_local(_module(frame))
        return ours and not self._is_check(frame)

    def _looks_suspect(self, frame: FrameType) -> bool:
        code, forbidden = frame.f_code, self._forbidden
        if any(name.partition(".")[0] in forbidden.words for name in code.co_names):
            return True
        in_reach = (*map(frame.f_globals.get, code.co_names), *frame.f_locals.values())
        if not any(map(forbidden.may_lead_to, in_reach)):
            return False
        scope = _scope(frame)
        return any(forbidden.entry_for_value(resolve(each.path, scope)) for each in mentions(code))

    def _on_step(self, frame: FrameType, event: str, argument: object) -> Any:
        trail, line = self._plans[id(frame.f_code)], frame.f_lineno
        assert isinstance(trail, _Trail)
        if event == "line":
            if line in trail.unread and (traps := self._traps(trail.unread.pop(line), frame)):
                trail.traps[line] = traps
            # A line may load it in a branch that is never taken.
            frame.f_trace_opcodes = line in trail.traps
            frame.f_trace_lines = bool(trail.unread or trail.traps)
        elif event == "opcode":
            self.used = self.used or trail.traps.get(line, {}).get(frame.f_lasti, "")
        return self._on_step

    def _traps(self, named: list[Mention], frame: FrameType) -> dict[int, str]:
        scope = _scope(frame)
        only_asks = any(each.path[0] in ("isinstance", "issubclass") for each in named)
        values = {each.offset: resolve(each.path, scope) for each in named}
        return {
            offset: entry
            for offset, value in values.items()
            if not (only_asks and isinstance(value, type))
            and (entry := self._forbidden.entry_for_value(value))
        }

    def _runs_for_answer(self, called: FrameType) -> bool:
        """Whether the answer called this library code, other than by an import or a repr."""
        entered = called
        while (caller := entered.f_back) is not None:
            if self._is_check(caller) or (_module(caller), caller.f_code.co_name) == _CALL:
                return _does_work(entered) and self._is_students(entered.f_locals.get("self"))
            if _module(caller).startswith(_BOOKKEEPERS):
                return False
            if self._is_answer(caller):
                return _does_work(entered)
            entered = caller
        return False

    def _is_students(self, owner: object) -> bool:
        """Whether the check is calling a method of an object that the answer handed it."""
        if owner is None:
            return False
        names = [name for name, value in self._body.__globals__.items() if value is owner]
        return origins.is_local(type(owner).__module__) or not all(map(self._is_own, names))


def _does_work(frame: FrameType) -> bool:
    """False for special methods, which merely reading `iris.data` or printing a model runs."""
    name = frame.f_code.co_name
    return name in _WORKING_METHODS or not name.endswith("__")


def _module(frame: FrameType) -> str:
    return str(frame.f_globals.get("__name__"))


def _scope(frame: FrameType) -> Mapping[str, object]:
    unbound = dict.fromkeys(frame.f_code.co_varnames)
    return ChainMap(dict(frame.f_locals), unbound, frame.f_globals, vars(builtins))
