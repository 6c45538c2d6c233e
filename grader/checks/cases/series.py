"""Run a check's body once for each of its cases."""

from collections.abc import Callable, Mapping, Sequence, Sized
from contextlib import ExitStack

from grader.checks.cases.call_text import CallText
from grader.checks.cases.chance import Chance, Unwanted
from grader.checks.cases.draw import Draw
from grader.checks.cases.pools import Pools
from grader.checks.observation import Case
from grader.checks.rules import BrokenCheck

MOST_ATTEMPTS = 100


class Series:
    def __init__(self, pools: Pools, name: str, count: int, numbers: Sequence[int]) -> None:
        self.count = count
        """What the check gives as `cases=`."""
        self.cases: list[Case] = []
        self.text = CallText()
        self._pools, self._name, self._numbers = pools, name, numbers

    def run(self, body: Callable[[Draw], object], observations: Sized) -> None:
        """The first error ends the series. `observations` grows as the body records values."""
        for number in self._numbers:
            self.cases.append(Case(number, len(observations)))
            if not any(self._attempt(body, n, observations) for n in range(MOST_ATTEMPTS)):
                raise BrokenCheck(
                    f"draw.assume() refused {MOST_ATTEMPTS} inputs in a row.\n"
                    "Draw inputs that meet the condition more often."
                )

    def _attempt(self, body: Callable[[Draw], object], attempt: int, observations: Sized) -> bool:
        case, self.text = self.cases[-1], CallText()
        chance = Chance(self._pools, self._name, case.number, self.count, attempt)
        try:
            with ExitStack() as cleanup:
                body(Draw(chance, self.text, cleanup))
        except Unwanted:
            if len(observations) > case.start:
                raise BrokenCheck(
                    "draw.assume() comes after call() or expect().\nMove it above them."
                ) from None
            return False
        return True

    def note_call(
        self, position: int, name: str, arguments: Sequence[object], options: Mapping[str, object]
    ) -> str:
        """Returns the call as code. Only a run with examples has a use for that."""
        if not self.cases or not self._pools.examples:
            return ""
        text, case = self.text.of_call(name, arguments, options), self.cases[-1]
        lines = "\n".join([*self.text.take_statements(), text])
        self.cases[-1] = case._replace(calls=(*case.calls, (position, lines)))
        return text
