"""A pytest plugin that makes a check of each test that calls `expect` without declaring one."""

from collections.abc import Generator
from functools import partial

import pytest

from grader.checks.api import check
from grader.checks.pytest_checks import only_expects


def pytest_configure(config: pytest.Config) -> None:
    config.addinivalue_line("markers", "points(n): what the test is worth")


@pytest.hookimpl(wrapper=True)
def pytest_runtest_call(item: pytest.Item) -> Generator[None, None, None]:
    if not isinstance(item, pytest.Function) or not only_expects(test := item.obj):
        return (yield)
    function = getattr(test, "__func__", test)
    checked = check(function.__qualname__)(function)
    item.obj = checked if function is test else partial(checked, test.__self__)
    try:
        return (yield)
    finally:
        item.obj = test
