"""Run a check's body with seeded random numbers, and record what it hands to `expect`."""

import inspect
import sys
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from typing import Any

from grader.checks import rules
from grader.checks.cases.arguments import state
from grader.checks.cases.series import Series
from grader.checks.introspection import function_name, origins, predicates
from grader.checks.introspection.call_watch import Watch
from grader.checks.introspection.forbid import validate_entry
from grader.checks.observation import Observation
from grader.checks.random_state import seeded
from grader.checks.rules import BrokenCheck, Rule
from grader.checks.values import figures, model, outcomes, views
from grader.checks.values.encode import Encoder
from grader.checks.values.model import Atom, DataTable, Members, Outcome, Plot, Typed, Value
from grader.checks.values.preview import excerpt
from grader.checks.values.type_names import type_name

MAX_OBSERVATIONS = 10_000
MAX_CHECK_BYTES = 2 * model.MAX_BYTES

_OVERSIZE = model.dumps(Atom("oversize", ""))


class Recorder:
    def __init__(
        self, body: Callable[..., object], forbid: tuple[str, ...], with_rules: bool, series: Series
    ) -> None:
        self.unfinished: set[object] = set()
        """The calls of `expect` that no rule has followed yet."""
        self.observations: list[Observation] = []
        self.watch = Watch(forbid, body)
        self._body = body
        self._series = series
        self._forbid = forbid
        self._with_rules = with_rules
        self._room = MAX_CHECK_BYTES

    def run(self, seed: int) -> BaseException | None:
        """Return the exception that stopped the check, if any."""
        try:
            for entry in self._forbid if self._with_rules else ():
                validate_entry(entry)
            with seeded(seed, self._body), _closing_new_figures():
                self.watch.run(self._run_cases if self._series.count else self._body)
            if self.unfinished and self._with_rules:
                raise BrokenCheck(
                    "An expect(...) has no rule, so it tests nothing.\n"
                    "End it with .equal(), .close() or another rule, brackets included."
                )
        except BaseException as error:
            return error
        return None

    def _run_cases(self) -> None:
        self._series.run(self._body, self.observations)

    def begin_call(
        self, function: object, arguments: Sequence[object], options: Mapping[str, object]
    ) -> Callable[[object], None]:
        """Note a call of an answer. Returns what to do with its result."""
        given = {f"argument {n}": each for n, each in enumerate(arguments, 1)} | dict(options)
        before = {label: state(value) for label, value in given.items()}
        name, series = self._name_of(function), self._series
        text = series.note_call(len(self.observations), name, arguments, options)

        def finish(result: object) -> None:
            changed = [label for label, value in given.items() if state(value) != before[label]]
            self.record(changed, name if self._with_rules else "", rules.Unchanged())
            if text and not any(result is each for each in given.values()):
                series.text.returned(result, text)

        return finish

    def _name_of(self, function: object) -> str:
        """What the check calls it, which a lambda or a decorated function does not know."""
        namespace = self._body.__globals__
        known = (name for name in self._body.__code__.co_names if namespace.get(name) is function)
        return next(known, None) or str(getattr(function, "__name__", "function"))

    def capture(self, rule: Callable[..., object], context: Mapping[str, object]) -> Rule:
        if not self._with_rules:
            return rules.Equal()
        return predicates.capture(rule, context, self._body.__code__)

    def locate(self, function: object) -> tuple[str, tuple[str, ...]]:
        """Where the source has the function. Only the solution's run is asked."""
        if not self._with_rules:
            return "", ()
        frame = inspect.currentframe()
        while frame and frame.f_code is not self._body.__code__:
            frame = frame.f_back
        return function_name.locate(function, self._body, frame.f_locals if frame else {})

    def record(self, value: object, label: str, rule: Rule) -> None:
        if len(self.observations) == MAX_OBSERVATIONS:
            raise BrokenCheck(
                f"A check can call expect() {MAX_OBSERVATIONS:,} times.\n"
                "Collect the values in a list and expect that."
            )
        encoder = Encoder(origins.is_local)
        try:
            data = model.dumps(self._describe(value, rule, encoder))
            if len(data) > self._room:
                raise model.TooLarge
        except model.TooLarge:
            if self._with_rules:
                raise BrokenCheck(
                    "The value is too large or too deeply nested to record.\n"
                    "Use a smaller input, or expect a part or a summary of the value."
                ) from None
            data = _OVERSIZE
        self._room -= len(data)
        if encoder.is_single_precision:
            rule = _for_single_precision(rule)
        packed = rules.dumps(label, rule) if self._with_rules else b""
        self.observations.append(Observation(data, packed))

    def _describe(self, value: object, rule: Rule, encoder: Encoder) -> Value:
        if isinstance(rule, rules.Written):
            return None
        if isinstance(rule, rules.Raises):
            return self._outcome(value, rule)
        plot = figures.describe_all(value) if isinstance(rule, rules.SamePlot) else None
        described = encoder.describe(value) if plot is None else plot
        if self._with_rules and isinstance(rule, rules.SamePlot) and isinstance(described, Plot):
            described = figures.without(described, "trim")  # It may be random.
        if self._with_rules and encoder.unsupported:
            raise BrokenCheck(
                f"A {encoder.unsupported[0]} cannot be compared.\nExpect numbers, text, "
                "containers, arrays, frames or plots, such as an attribute or the result of a call."
            )
        if self._with_rules and (fault := _misfit(described, rule, encoder.has_formula)):
            raise BrokenCheck(f"{fault}.\nChoose another rule, or mend the solution.")
        return (
            Typed(described, type_name(value)) if isinstance(rule, rules.SameTypes) else described
        )

    def _outcome(self, call: Any, rule: rules.Raises) -> Outcome:
        if not self._with_rules:
            return outcomes.observe(call, rule.kinds)
        try:
            inspect.signature(call).bind()
        except (TypeError, ValueError):
            raise BrokenCheck(
                "raises() makes the call itself, without arguments.\n"
                "Write expect(lambda: f(-1)).raises(ValueError)."
            ) from None
        ending = outcomes.observe(call, rule.kinds)
        if set(rule.kinds).isdisjoint(ending.kinds) or not ending.says(rule.saying):
            raise BrokenCheck(
                f"The solution does not raise what raises() asks for, but {excerpt(ending)}.\n"
                "Mend the check or the solution."
            )
        # The solution's own wording is not required, and so is not released.
        return Outcome(ending.kinds, rule.saying)


def _for_single_precision(rule: Rule) -> Rule:
    if rule is rules.USUAL_TOLERANCE:
        return rules.SINGLE_PRECISION_TOLERANCE
    if (
        isinstance(rule, rules.SameRows | rules.SameTypes)
        and rule.tolerance is rules.USUAL_TOLERANCE
    ):
        return type(rule)(rules.SINGLE_PRECISION_TOLERANCE)
    return rule


def _misfit(reference: Value, rule: Rule, has_formula: bool) -> str:
    """Why the rule would mean nothing for this reference."""
    match rule:
        case rules.Satisfies() | rules.Bound() if has_formula:
            return "A SymPy expression is compared with equal(), close() or same_rows()"
        case rules.SamePlot():
            panels = reference.panels if isinstance(reference, Plot) else []
            if not any(panel.layers or panel.images for panel in panels):
                return "plot() needs an Axes or Figure with points, lines, bars or an image on it"
        case rules.SameFrame() if not isinstance(reference, DataTable):
            return "frame() needs a DataFrame or a Series"
        case rules.SameRows() if views.length(reference) is None:
            return "" if isinstance(reference, Members) else "same_rows() needs a sequence"
        case rules.SamePartition() if not views.is_flat(reference):
            return "same_partition() needs a flat sequence of labels"
        case rules.Equal() | rules.Close() | rules.Bound() | rules.SameTypes() if isinstance(
            reference, Plot
        ):
            return "A plot is compared with plot() or satisfies()"
    return ""


@contextmanager
def _closing_new_figures() -> Iterator[None]:
    """Close the figures opened in this block, so that the next check does not draw on them."""
    before = _open_figures()
    try:
        yield
    finally:
        for number in _open_figures() - before:
            sys.modules["matplotlib.pyplot"].close(number)


def _open_figures() -> set[int]:
    pyplot = sys.modules.get("matplotlib.pyplot")
    return set(pyplot.get_fignums()) if pyplot else set()
