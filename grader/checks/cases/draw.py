"""Ready-made inputs. Within the domain that the author states, they lean on what breaks code."""

import tempfile
from collections.abc import Callable, Sequence
from contextlib import ExitStack
from pathlib import Path
from typing import Any

import numpy as np

from grader.checks.cases.call_text import CallText
from grader.checks.cases.chance import Chance, Span
from grader.checks.rules import BrokenCheck
from grader.checks.values.model import Array

_WORDS = "red blue green oak elm fir north south rain snow tin iron sea hill owl fox".split()  # noqa: SIM905
_MOST_TRIES = 200


class Draw:
    """What a check with `cases=` is given. Each method draws one input of the case."""

    def __init__(self, chance: Chance, text: CallText, cleanup: ExitStack) -> None:
        self.rng, self.choice, self.count = chance.rng, chance.choice, chance.count
        self.integer, self.number = chance.integer, chance.number
        self.shuffled, self.assume = chance.shuffled, chance.assume
        self._uniform, self._noisy = chance._uniform, chance._noisy
        self._text, self._cleanup = text, cleanup
        self._styles: list[tuple[Array, str, Array, Array]] = []

    def numbers(
        self, count: Span, low: float = -10, high: float = 10, *, integers: bool = True
    ) -> Array:
        """An array of numbers in a range, at times with repeats, zeros, its ends, or integers."""
        size = self.count(count)
        values = self._uniform(low, high, size)
        style = self.choice(("plain", "repeats", "edges", "integers" if integers else "plain"))
        if style == "integers" and np.ceil(low) <= high:
            return self.rng.randint(np.ceil(low), np.floor(high) + 1, size, dtype=np.int64)
        if style == "repeats":
            values = self._repeating(values)
        if style == "edges":
            edges = self.rng.choice([low, high, min(max(0, low), high)], size)
            values = np.where(self.rng.rand(size) < 0.4, edges, values)
        return self._noisy(values)

    def points(
        self,
        rows: Span = (1, 20),
        columns: Span = (1, 4),
        *,
        like: "Array | None" = None,
        integers: bool = True,
        scales: bool = True,
        ties: bool = True,
    ) -> Array:
        """A matrix with a row for each point.

        At times it holds integers, or has large, tiny or mixed scales. With `ties` it may have
        equal rows, a small grid of values or a constant column, and without, no two rows are equal.
        `like` names earlier points, whose columns and scales these share.
        """
        size = self.count(rows)
        if like is None:
            styles = ["plain", *["integers"] * integers, *["large", "tiny", "mixed"] * scales]
            style = self.choice(styles + ["repeats", "constant", "integers"][: 2 + integers] * ties)
            centre, scale = self._place(style, self.count(columns))
        else:
            known = (each[1:] for each in self._styles if each[0] is like)
            plain = "plain", like.mean(axis=0).round(), np.ones(like.shape[1])
            style, centre, scale = next(known, plain)
        for _ in range(_MOST_TRIES):
            values = self._cloud(style, (size, len(centre)), ties, is_first=like is None)
            if style != "integers":
                values = ((values + centre) * scale).round(9) + 0.0
            if ties or len(set(map(bytes, values))) == size:
                self._styles.append((points := self._noisy(values), style, centre, scale))
                return points
        raise BrokenCheck(f"{size} different points could not be drawn.\nAsk for fewer rows.")

    def _place(self, style: str, width: int) -> tuple[Array, Array]:
        powers = {"large": [3], "tiny": [-3], "mixed": [-2, 0, 2]}.get(style, [0])
        scale = 10.0 ** np.resize(self.rng.permutation(powers), width)
        return self.rng.randint(-6, 7, width) * self.rng.randint(2), scale

    def _cloud(self, style: str, shape: tuple[int, int], ties: bool, is_first: bool) -> Array:
        if style == "integers":
            reach = 4 if ties else 50 + shape[0] ** 2
            return self.rng.randint(-reach, reach + 1, shape, dtype=np.int64)
        values: Array = self.rng.normal(0, 3, shape).round(2 if ties or shape[0] < 50 else 4)
        if style == "repeats" and ties:
            values = self._repeating(values)
        if style == "constant" and ties and is_first and values.size:
            values[:, self.rng.randint(shape[1])] = self.rng.randint(-8, 9) / 2
        return values

    def _repeating(self, values: Array) -> Array:
        return values[self.rng.randint(max(1, (len(values) + 1) // 2), size=len(values))]

    def groups(self, labels: Array, columns: Span = (1, 4), *, apart: float = 30) -> Array:
        """A point for each label, within 1 of its group's centre in every column.

        Two centres differ by about `apart` or more, so by default any clustering finds the groups.
        """
        names, group = np.unique(labels, return_inverse=True)
        width = self.count(columns)
        steps = np.column_stack([self.rng.permutation(len(names)) for _ in range(width)])
        centres = (steps * self.rng.uniform(1, 1.3, width) * apart).round(1)
        spread = self._uniform(-1, 1, (len(labels), width), digits=4)
        return self._noisy((centres[group] + spread).round(3))

    def labels(
        self,
        count: Span,
        classes: Span | Sequence[Any] = (1, 4),
        *,
        least: int = 1,
        gaps: bool = True,
        negative: bool = False,
        text: bool = False,
    ) -> Array:
        """An array of labels, balanced or not, mostly unsorted. Each class occurs `least` times.

        `classes` is their number, or a list of their names. Otherwise they are named 0, 1, 2...,
        and at times, as far as allowed, by numbers with gaps, by negative numbers or by words.
        """
        size = self.count(count)
        room = size // least if least else np.inf
        if isinstance(classes, list | np.ndarray | range):
            names = np.array(classes)
        else:
            low, high = (classes, classes) if isinstance(classes, int | np.integer) else classes
            names = self._names(self.count((low, int(max(low, min(high, room))))), gaps, negative)
            if text and self.choice((False, False, True)):
                names = np.array(self.words(len(names), distinct=True))
        if len(names) > room:
            raise BrokenCheck(
                f"{size} labels cannot hold {len(names)} classes {least} times each.\n"
                "Draw more labels, or lower `least`."
            )
        shares = self.rng.permutation(self.choice((1.0, 1.0, 0.4, 0.1)) ** np.arange(len(names)))
        rest = self.rng.choice(len(names), size - least * len(names), p=shares / shares.sum())
        picked = np.concatenate([np.repeat(np.arange(len(names)), least), rest])
        is_sorted = self.choice((False, False, False, False, True))
        labels: Array = names[np.sort(picked) if is_sorted else self.rng.permutation(picked)]
        return labels

    def _names(self, count: int, gaps: bool, negative: bool) -> Array:
        style = self.choice(["plain", *["near", "far"] * gaps, *["negative"] * negative])
        if style == "plain":
            return np.arange(count, dtype=np.int64)
        low, high = {"near": (0, count + 3), "far": (1, 40 + count)}.get(style, (-3, count))
        return self.rng.permutation(np.arange(low, high, dtype=np.int64))[:count]

    def predictions(self, labels: Array, classes: Sequence[Any] | None = None) -> Array:
        """Guesses at the labels: mostly right, all right, random, or one class for all."""
        names = np.unique(labels) if classes is None else np.array(classes)
        wrong = self.choice((0.3, 0.5, 0.5, 1, 0, None))
        if wrong is None:
            return np.repeat(self.rng.choice(names, 1), len(labels))
        guesses = self.rng.choice(names, len(labels))
        return np.where(self.rng.rand(len(labels)) < wrong, guesses, labels)

    def scores(self, labels: Array, low: float = 0, high: float = 1, *, ties: bool = True) -> Array:
        """A score for each label, mostly higher for higher labels. With `ties`, some are equal."""
        size = len(labels)
        digits = self.choice((3, 2, 1, 1)) if ties else 5 + len(str(size))
        values = np.sort(self._uniform(low, high, size, digits))
        lean = self.choice((1, 2, 0, -1, 9)) * np.unique(labels, return_inverse=True)[1]
        return self._noisy(values[(lean + self.rng.normal(size=size)).argsort().argsort()])

    def probabilities(self, count: Span, classes: Span = 0, *, ends: bool = False) -> Array:
        """Probabilities, some near 0 or 1 or just 0.5, and with `ends` also just 0 and 1.

        With `classes` it is a matrix with that many columns, whose rows add up to 1.
        """
        size = self.count(count)
        if classes:
            shares = self.rng.randint(0 if ends else 1, 9, (size, self.count(classes))) + 0.0
            shares[shares.sum(axis=1) == 0, 0] = 1
            return self._noisy(shares / shares.sum(axis=1, keepdims=True))
        kinds: list[list[float]] = [[0.5], [1e-6, 0.001, 0.999, 0.99999], [0, 1] * ends, []]
        special = self.choice(kinds)
        values = self._uniform(0.01, 0.99, size)
        if special:
            values = np.where(self.rng.rand(size) < 0.4, self.rng.choice(special, size), values)
        return self._noisy(values)

    def words(self, count: Span, *, distinct: bool = False) -> list[str]:
        """A list of short words. Equal ones are separate objects, so `is` does not find them."""
        size = self.count(count)
        stock = self.shuffled(_WORDS) + [f"word{n}" for n in range(size - len(_WORDS))]
        among = size if distinct else self.choice((2, 3, len(_WORDS)))
        picked = range(size) if distinct else self.rng.randint(among, size=size)
        return [stock[position].encode().decode() for position in picked]

    def text(self, words: Span = (0, 12), *, plain: bool = False) -> str:
        """Words that repeat. Unless `plain`, at times with capitals, signs, accents, odd spaces."""
        style = "" if plain else self.choice(("", "capitals", "signs", "spaces", "accents"))
        by_style: dict[str, list[Callable[[str], str]]] = {
            "capitals": [str.upper, str.title],
            "signs": ["{},".format, "{}!".format, "({})".format, "{}'s".format],
            "spaces": [" {}".format, "{}\n".format, "\t{} ".format],
            "accents": ["{}é".format, "Ü{}".format],
        }
        forms = [*by_style.get(style, []), str, str]
        return " ".join(forms[self.rng.randint(len(forms))](word) for word in self.words(words))

    def table(
        self,
        rows: Span = (1, 12),
        numeric: Span | Sequence[str] = (1, 3),
        categorical: Span | Sequence[str] = (1, 2),
        *,
        gaps: bool = False,
        positive: bool = False,
    ) -> Any:
        """A DataFrame of numbers and words, at times with an index other than 0, 1, 2...

        Give each kind of column a number, and they come in any order, or a list of names. With
        `gaps`, some cells are missing. With `positive`, every number is above 0.
        """
        import pandas as pd

        size = self.count(rows)
        columns: dict[str, Any] = {}
        for name in self._columns(numeric, ("size", "age", "price", "depth", "Rate")):
            high = self.choice((10, 100, 5000))
            columns[name] = self.numbers(size, high / 100 if positive else -high, high)
        for name in self._columns(categorical, ("kind", "area", "tone", "Brand", "label")):
            columns[name] = np.array(self.words(size), dtype=object)
        for name in columns if gaps and self.choice((True, True, True, False)) else ():
            if (missing := self.rng.rand(size) < 0.4 / len(columns)).any() and not missing.all():
                columns[name] = np.where(missing, np.nan, columns[name])
        is_named = isinstance(numeric, list) or isinstance(categorical, list)
        order = list(columns) if is_named else self.shuffled(list(columns))
        index = self.choice((None, self.rng.permutation(size), self.rng.permutation(3 * size)))
        return pd.DataFrame(
            {name: columns[name] for name in order}, None if index is None else index[:size]
        )

    def _columns(self, wanted: Any, stock: Sequence[str]) -> list[str]:
        if isinstance(wanted, list):
            return wanted
        count = self.count(wanted)
        return [*self.shuffled(stock), *(f"{stock[0]}{n}" for n in range(count))][:count]

    def file(self, name: str, text: str) -> str:
        """The path of a new file with this text. It is removed after the case."""
        path = Path(self._cleanup.enter_context(tempfile.TemporaryDirectory()), name)
        path.write_text(text, encoding="utf-8", newline="")
        written = f"with open({name!r}, 'w', encoding='utf-8') as file:\n    file.write({text!r})"
        self._text.name(spelling := str(path), repr(name), written)
        return spelling

    def axes(self) -> Any:
        """Matplotlib axes to draw on. They are not the current ones, so `plt.plot` misses them."""
        from matplotlib import pyplot

        figures = pyplot.figure(), pyplot.figure()
        for figure in figures:
            self._cleanup.callback(pyplot.close, figure)
        axes = figures[0].add_subplot()
        self._text.name(axes, "plt.subplots(1, 2)[1][0]")
        return axes
