"""Use each loaded library once, so that what it loads and caches on first use is not paid for in
every fork. Nothing here may start a thread."""

import importlib
import io
import sys
from collections.abc import Callable
from contextlib import suppress

Show = Callable[[object], object]


def _numpy(show: Show) -> None:
    import numpy.random

    values = numpy.random.default_rng(0).random(2)
    show(numpy.unique(values))


def _pandas(show: Show) -> None:
    import pandas

    frame = pandas.read_csv(io.StringIO("a,b\n1,x\n2,x"))
    show(frame.groupby("b").mean().describe())
    show(frame["b"].value_counts())


def _sklearn(show: Show) -> None:
    import sklearn.utils.parallel

    sklearn.utils.resample(sklearn.utils.check_array([[0.0], [1.0]]), random_state=0)
    sklearn.utils.parallel._get_threadpool_controller()


def _pyplot(show: Show) -> None:
    pyplot = importlib.import_module("matplotlib.pyplot")
    figure, axes = pyplot.subplots()
    try:
        axes.scatter([0], [0], label="a")
        axes.legend()
        show(figure)
    finally:
        pyplot.close(figure)


def _torch(show: Show) -> None:
    # The first optimiser takes seconds to import what it needs. backward() may start threads.
    torch = sys.modules["torch"]
    optimiser = torch.optim.SGD([torch.zeros(1, requires_grad=True)], lr=1)
    optimiser.zero_grad()
    optimiser.step()


def _sympy(show: Show) -> None:
    sympy = sys.modules["sympy"]
    show(sympy.diff(sympy.exp(sympy.Dummy(real=True) + 1) ** 2))


def _pytest(show: Show) -> None:
    importlib.import_module("grader.engine.worker.python_files.pytest_session")
    for plugin in sys.modules["_pytest.config"].default_plugins:
        importlib.import_module(f"_pytest.{plugin}")


REHEARSALS = {
    "pytest": _pytest,
    "torch": _torch,
    "sympy": _sympy,
    "numpy": _numpy,
    "pandas": _pandas,
    "sklearn": _sklearn,
    "matplotlib.pyplot": _pyplot,
}


def rehearse(show: Show) -> None:
    show([1.0])
    for library, rehearsal in REHEARSALS.items():
        if library in sys.modules:
            with suppress(Exception):  # Under another version, this only costs speed.
                rehearsal(show)
