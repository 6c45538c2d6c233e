"""Describe a SymPy expression by its values at fixed points, so that any form of it is the same.

The judge then compares numbers: it needs no SymPy, parses nothing, and cannot be kept busy.
"""

import math
import random
import sys
from collections.abc import Callable, Iterable
from fractions import Fraction
from functools import lru_cache
from typing import Any, Literal

import numpy as np

from grader.checks.values import views
from grader.checks.values.model import FRACTIONAL, SAMPLES, Formula, ItemList, Members, Value

# So many digits that what cancels is far smaller than any constant of nature.
_DIGITS = 250
_ZERO = 1e-150
_LONGEST_TEXT = 300
_RELATIONS: dict[str, tuple[Literal["=", "!=", "<", "<="], int]] = {
    "==": ("=", 1),
    "!=": ("!=", 1),
    "<": ("<", 1),
    "<=": ("<=", 1),
    ">": ("<", -1),
    ">=": ("<=", -1),
}
_Each = Callable[[Iterable[Any]], list[Value]]


class Unsupported(Exception):
    """The object has no value at a point."""


def is_symbolic(kind: type) -> bool:
    sympy = sys.modules.get("sympy")
    return sympy is not None and issubclass(kind, (sympy.Basic, sympy.MatrixBase, sympy.NDimArray))


def describe(value: Any, each: _Each) -> Value:
    """`each` describes the parts of a matrix or a set."""
    sympy = sys.modules["sympy"]
    if isinstance(value, sympy.MatrixBase | sympy.NDimArray):
        return ItemList("array", each(value.tolist()))
    if isinstance(value, sympy.Tuple):
        return ItemList("tuple", each(value))
    if isinstance(value, sympy.Dict):
        return each([dict(value)])[0]
    if value is sympy.true or value is sympy.false:
        return bool(value)
    if isinstance(value, sympy.FiniteSet) or value is sympy.EmptySet:
        return Members(each(value))
    if isinstance(value, sympy.Interval):
        ends = [value.start, value.end, value.left_open, value.right_open]
        return ItemList("tuple", each(["Interval", *ends]))
    if isinstance(value, sympy.Union):
        return ItemList("tuple", ["Union", Members(each(value.args))])
    if isinstance(value, sympy.Integer):
        return each([int(value)])[0]
    if isinstance(value, sympy.And | sympy.Or):
        return each([_solved(sympy, value)])[0]
    if isinstance(value, sympy.Rel) and all(isinstance(s, sympy.Expr) for s in value.args):
        relation, sign = _RELATIONS[value.rel_op]
        return _formula(sympy, sign * (value.lhs - value.rhs), relation, value)
    expression = value.as_expr() if isinstance(value, sympy.Poly) else value
    if not isinstance(expression, sympy.Expr) or expression.is_commutative is False:
        raise Unsupported
    if expression.is_number:
        number: complex = (
            _number(expression.doit()) if expression.is_finite is not False else math.nan
        )
        number = float(expression) if expression in (sympy.oo, -sympy.oo) else number
        return each([number if number.imag else number.real])[0]
    return _formula(sympy, expression, "", value)


def _solved(sympy: Any, condition: Any) -> Any:
    """Inequalities in one symbol, as `solve` gives them, stand for their set of numbers."""
    if len(condition.free_symbols) != 1 or not condition.has(sympy.Rel):
        raise Unsupported
    # `solve` writes x > 2 as (2 < x) & (x < oo).
    bounds = [part for part in condition.args if not part.has(sympy.oo, -sympy.oo)]
    if isinstance(condition, sympy.And) and len(bounds) == 1 and isinstance(bounds[0], sympy.Rel):
        return bounds[0]
    try:
        return condition.as_set()
    except (NotImplementedError, TypeError):
        raise Unsupported from None


def _meant(sympy: Any, number: Any) -> Any:
    """The fraction that a float stands for, so that terms with 0.1 in them cancel exactly."""
    exact = Fraction(str(number))
    for digits in range(8):
        near = exact.limit_denominator(10**digits)
        if abs(near - exact) <= abs(exact) / 10**14:
            exact = near
            break
    return sympy.Rational(exact.numerator, exact.denominator).evalf(_DIGITS)


def _formula(sympy: Any, expression: Any, relation: Any, shown: Any) -> Formula:
    plain = _with_functions(sympy, expression.removeO()).doit()
    floats = [each for each in plain.atoms(sympy.Float) if 1e-300 < abs(each) < 1e300]
    plain = plain.xreplace({each: _meant(sympy, each) for each in floats})
    symbols = sorted(expression.free_symbols, key=str)
    # Sums and indices may have no value between whole numbers.
    is_discrete = plain.has(sympy.Sum, sympy.Product)
    values, domain = [], []
    for index in range(SAMPLES):
        point = {symbol: _coordinate(sympy, str(symbol), index) for symbol in symbols}
        is_whole = all(number.is_Integer for number in point.values())
        values.append(_at(plain, point) if is_whole or not is_discrete else math.nan)
        domain.append(_is_in_domain(point, is_discrete))
    samples = views.pack(np.array(values, dtype=complex))
    return Formula(str(shown)[:_LONGEST_TEXT], relation, samples, views.pack(np.array(domain)))


def _with_functions(sympy: Any, expression: Any) -> Any:
    """Let each unknown function, as in f(x), be a smooth one that depends on its name."""

    def smooth(call: Any) -> Any:
        draw = random.Random(str(call.func)).randint
        inner = sum(sympy.Rational(draw(11, 99), 307) * argument for argument in call.args)
        return 2 + sympy.sin(inner + draw(1, 99)) + inner**2 / draw(2, 99)

    return expression.replace(
        lambda part: isinstance(part, sympy.core.function.AppliedUndef), smooth
    )


@lru_cache(maxsize=8192)
def _coordinate(sympy: Any, name: str, index: int) -> Any:
    """It depends on the symbol's name alone, so a student's own Symbol("x") is the solution's x.

    Released references hold values at these points, so they must never change.
    """
    draw = random.Random(f"{name} {index}").random
    size, sign, whole = draw(), draw() < 0.5, draw() < 0.5
    # Points take turns at being small, moderate or large, and positive, mixed or negative.
    is_negative = (False, sign, False, sign, True)[index % 5]
    if index >= FRACTIONAL + 10 or (index >= FRACTIONAL and whole):
        return sympy.Integer(-int(size * 9) if is_negative else 1 + int(size * 12))
    number = (0.05 + 0.9 * size, 0.3 + 3 * size, 2 + 40 * size**2)[index % 3]
    return sympy.Float(-number if is_negative else number, _DIGITS)


def _is_in_domain(point: dict[Any, Any], is_discrete: bool) -> bool:
    """Whole numbers count only where some are needed, as x = 1 is often a hole in a formula."""
    takes_whole = is_discrete or any(symbol.is_integer for symbol in point)
    return all(
        (takes_whole if number.is_Integer else not symbol.is_integer)
        and not (symbol.is_nonnegative and number < 0)
        and not (symbol.is_nonpositive and number > 0)
        and not (symbol.is_nonzero and number == 0)
        and not (symbol.is_even and number % 2)
        and not (symbol.is_odd and not number % 2)
        for symbol, number in point.items()
    )


def _at(expression: Any, point: dict[Any, Any]) -> complex:
    try:
        if expression.has(*_binders()):
            return _number(expression.subs(point).doit())
        return _number(expression.xreplace(point))
    except (ArithmeticError, TypeError, ValueError, NotImplementedError):
        return math.nan


def _binders() -> tuple[type, ...]:
    """What has a variable of its own, which must not be replaced."""
    sympy = sys.modules["sympy"]
    return sympy.Sum, sympy.Product, sympy.Integral, sympy.Derivative, sympy.Subs, sympy.Limit


def _number(expression: Any) -> complex:
    try:
        number = complex(expression.evalf(30, maxn=_DIGITS))
    except (ArithmeticError, TypeError, ValueError):
        return math.nan
    return complex(*(0.0 if abs(part) < _ZERO else part for part in (number.real, number.imag)))
