"""The real ngshare server and client. `make test-slow` installs them in .venv/ngshare."""

import subprocess
import sys
from contextlib import contextmanager, suppress
from functools import partial
from importlib.util import find_spec
from pathlib import Path
from secrets import token_hex

import pytest
import requests
from courses import BIN, make_course, need, run
from hub.people import PLUG_IN
from jupyterhub.utils import random_port
from serving import eventually
from student.campus import CELLS, ONLY_FOR_TWO, RIGHT, Panel, fill_in, words

from grader.course.clock import now
from grader.course.config import Course
from grader.record.actions import schedule
from grader.record.grades import read_grades

pytestmark = [
    pytest.mark.slow,
    pytest.mark.filterwarnings("ignore:unclosed file:ResourceWarning"),  # The client's.
]

NGSHARE = Path(sys.prefix, "ngshare")
TOKENS = {user: token_hex(16) for user in ("ta", "ann")}
CLIENT = """
import sys
sys.path.append("{folder}/client")
import ngshare_exchange
ngshare_exchange.configureExchange(c, "{url}")
"""


def succeeds(method, url, **form):
    with suppress(requests.ConnectionError), requests.Session() as session:
        session.trust_env = False
        headers = {"Authorization": f"token {TOKENS['ta']}"}
        return session.request(method, url, data=form, headers=headers).ok


@contextmanager
def started(command, ready, **options):
    with subprocess.Popen(command, **options) as process:
        try:
            eventually(lambda: ready() or process.poll() is not None)
            assert process.poll() is None
            yield
        finally:
            process.terminate()


@pytest.fixture(scope="module")
def hub_api(tmp_path_factory):
    """ngshare asks a hub whose token it has been given."""
    need((NGSHARE / "client").is_dir(), "needs ngshare: make .venv/ngshare/installed")
    public, own, proxy = (f"http://127.0.0.1:{random_port()}" for _ in range(3))
    folder, users = tmp_path_factory.mktemp("hub"), {token: user for user, token in TOKENS.items()}
    (folder / "jupyterhub_config.py").write_text(
        f"c.JupyterHub.bind_url, c.JupyterHub.hub_bind_url = {public!r}, {own!r}\n"
        f"c.ConfigurableHTTPProxy.api_url = {proxy!r}\n"
        f"c.JupyterHub.authenticator_class, c.JupyterHub.api_tokens = 'null', {users!r}\n"
    )
    api, environment = f"{own}/hub/api", {"PATH": f"{BIN}:/usr/bin:/bin"}
    ready = partial(succeeds, "GET", f"{public}/hub/api/user")
    with started([sys.executable, "-m", "jupyterhub"], ready, cwd=folder, env=environment):
        yield api


@contextmanager
def ngshare(folder, hub_api, libraries=""):
    """Yields the client's configuration. Only with --vngshare does the server keep to loopback."""
    port = random_port()
    url = f"http://127.0.0.1:{port}/api"
    command = [NGSHARE / "bin/python", "-m", "ngshare", "--vngshare", "--port", str(port)]
    command += ["--database", f"sqlite:///{folder}/ngshare.db", "--storage", folder / "stored"]
    hub = {"API_URL": hub_api, "SERVICE_PREFIX": "/api/", "API_TOKEN": "", "CLIENT_ID": ""}
    environment = {f"JUPYTERHUB_{name}": value for name, value in hub.items()}
    environment["PYTHONPATH"] = str(libraries)
    ready = partial(succeeds, "POST", f"{url}/course/test", instructors='["ta"]')
    with started([*command, "--admins", "ta"], ready, env=environment):
        assert succeeds("POST", f"{url}/student/test/ann", first_name="", last_name="", email="")
        yield CLIENT.format(folder=NGSHARE, url=url)


@pytest.fixture
def become(monkeypatch):
    def become(user):
        monkeypatch.setenv("JUPYTERHUB_USER", user)
        monkeypatch.setenv("JUPYTERHUB_API_TOKEN", TOKENS[user])

    monkeypatch.setattr(sys, "path", list(sys.path))
    become("ta")
    return become


def test_a_course_goes_from_release_to_feedback_and_obeys_before_duedate(tmp_path, hub_api, become):
    with ngshare(tmp_path, hub_api) as client:
        config = f"{client}\nc.ExchangeCollect.before_duedate = True\n{PLUG_IN}"
        root = make_course(tmp_path / "course", CELLS, config)
        assert "Students can fetch it now" in run(root, "grader", "release", "hw")
        become("ann")
        ann = Panel(tmp_path / "ann", client)
        ann.press("fetch")
        fill_in(ann.notebook, {**RIGHT, "double": ONLY_FOR_TWO})
        mine = ann.notebook.rename(ann.notebook.with_name("Work.ipynb"))
        (ann.home / "hw/Untitled.ipynb").write_text('{"cells": [], "nbformat": 4}')
        ann.press("check")
        assert "2 of 2 checks pass" in ann.text()
        code = ann.submit().split("receipt ")[1][:12]
        fill_in(mine, {"cube": ""})
        assert "worse" in words(ann.press("submit").question.html)

        schedule.set_due(Course.load(root), "hw", now())
        fill_in(mine, RIGHT)
        ann.submit()
        become("ta")
        assert "1 collected" in run(root, "nbgrader", "collect", "hw")
        for command in ("collect", "grade"):
            run(root, "grader", command, "hw")
        run(root, "grader", "feedback", "hw", "--publish")
        kept = [path.name[-12:] for path in sorted(root.glob(".grader/hw/attempts/ann/*"))]
        assert len(kept) == 2 and kept[0] == code
        assert [(one.seconds_late, one.total) for one in read_grades(Course.load(root), "hw")] == [
            (0, 8)
        ]

        become("ann")
        listed = run(ann.home, "nbgrader", "list", "--cached")
        assert (
            listed.count("feedback ready to be fetched") == 1 and "Feedback is ready" in ann.text()
        )
        (page,) = ann.press("feedback").open
        assert page.endswith("/Work.html") and "another number" in (ann.home / page).read_text()


def test_a_release_that_ngshare_drops_is_not_announced(tmp_path, hub_api, become):
    """It does so under SQLAlchemy 2, which is what a plain `pip install ngshare` gives it."""
    (tmp_path / "libraries").mkdir()
    (tmp_path / "libraries/sqlalchemy").symlink_to(Path(find_spec("sqlalchemy").origin).parent)
    with ngshare(tmp_path, hub_api, tmp_path / "libraries") as client:
        root = make_course(tmp_path / "course", CELLS, client + PLUG_IN)
        ours = run(root, "grader", "release", "hw", status=1)
        theirs = run(root, "nbgrader", "release_assignment", "hw", status=1)
    for said in (ours, theirs):
        assert "has not stored hw" in said and "can fetch it" not in said and "Success" not in said
