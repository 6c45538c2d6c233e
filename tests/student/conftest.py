import shutil

import pytest
from student.campus import Panel, make_campus

from grader.course.config import Course
from grader.exchange import operations


@pytest.fixture(scope="session")
def pristine_campus(tmp_path_factory):
    top = tmp_path_factory.mktemp("campus")
    make_campus(top / "live")
    return (top / "live").rename(top / "pristine")


@pytest.fixture
def course(pristine_campus):
    live = shutil.copytree(pristine_campus, pristine_campus.with_name("live"), symlinks=True)
    yield Course.load(live / "course")
    shutil.rmtree(live)


@pytest.fixture
def ann(course, monkeypatch):
    """She has fetched the assignment. As on the try-out hub, she shares the course's account."""
    monkeypatch.setenv("JUPYTERHUB_USER", "ann")
    monkeypatch.setattr("grader.exchange.mailbox.FIRST_WAIT", 0)
    panel = Panel(course.root.with_name("ann"), f'c.Exchange.root = "{course.exchange}"')
    assert panel.press("fetch").open == ("hw/hw.ipynb",)
    operations.update_students(course)
    return panel
