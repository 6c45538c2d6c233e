"""Run pytest's tests one at a time, from modules that are already loaded.

No file is searched for or read, so neither a student's `conftest.py` nor their settings count.
"""

import os
from collections.abc import Generator, Sequence
from pathlib import Path
from types import ModuleType
from typing import Any

import pytest
from _pytest.runner import runtestprotocol

from grader.checks import pytest_plugin

UNUSED_PLUGINS = """
    cacheprovider stepwise faulthandler junitxml pastebin doctest unraisableexception
    threadexception setuponly setupplan
"""
OPTIONS = ("-c", os.devnull, "--noconftest", "--assert=plain", "--capture=no", "--tb=no", "-qq")


class _Loaded(pytest.Module):
    loaded: ModuleType

    def _getobj(self) -> ModuleType:
        return self.loaded


class PytestSession:
    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self.items: dict[tuple[str, ...], list[pytest.Item]] = {}
        self.errors: list[BaseException] = []
        unused = [f"-pno:{name}" for name in UNUSED_PLUGINS.split()]
        with pytest.MonkeyPatch.context() as patch:
            patch.setenv("PYTEST_DISABLE_PLUGIN_AUTOLOAD", "1")
            patch.delenv("PYTEST_PLUGINS", raising=False)
            config = pytest.Config.fromdictargs({}, [*OPTIONS, f"--rootdir={folder}", *unused])
        self.session = pytest.Session.from_config(config)
        config._do_configure()
        config.pluginmanager.unregister(name="terminalreporter")
        config.pluginmanager.register(self)
        config.pluginmanager.register(pytest_plugin)
        config.hook.pytest_sessionstart(session=self.session)

    def add_fixtures(self, module: ModuleType) -> None:
        self.session.config.pluginmanager.register(module)

    def collect(self, path: str, module: ModuleType) -> None:
        collector = _Loaded.from_parent(self.session, path=self.folder / path)
        collector.loaded = module
        for item in self.session.genitems(collector):
            classes = (node.name for node in item.listchain() if isinstance(node, pytest.Class))
            name = getattr(item, "originalname", item.name)
            self.items.setdefault((path, *classes, name), []).append(item)

    def cases(self, path: str, names: Sequence[str]) -> list[pytest.Item]:
        """One item, or one for each set of parameters."""
        return self.items.get((path, *names), [])

    def run(self, item: pytest.Item) -> None:
        """Raise what stopped the test. A skipped test has not passed either."""
        self.errors.clear()
        # Formatting a traceback takes longer than all the tests, and nobody would read it.
        vars(item)["repr_failure"] = vars(item)["_repr_failure_py"] = lambda *_, **__: ""
        self.session._setupstate.teardown_exact(item.parent)  # type: ignore[arg-type]
        # With the parent for the next item, fixtures of a wider scope stay set up.
        reports = runtestprotocol(item, nextitem=item.parent)  # type: ignore[arg-type]
        if self.errors:
            raise self.errors[0]
        if not all(report.passed for report in reports):
            raise AssertionError("the test did not pass")

    @pytest.hookimpl(wrapper=True)
    def pytest_runtest_makereport(self, call: pytest.CallInfo[None]) -> Generator[None, Any, Any]:
        report = yield
        if call.excinfo and not hasattr(report, "wasxfail"):
            self.errors.append(call.excinfo.value)
        return report
