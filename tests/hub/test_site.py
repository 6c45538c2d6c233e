"""`set_up` on hubs whose configuration already says things, and `grader doctor`."""

import os
import re
import subprocess
from types import SimpleNamespace

import pytest
from courses import answer, make_course, run
from hub.people import PLUG_IN, accounts, give, shared_folder
from jupyterhub.app import JupyterHub
from jupyterhub.spawner import LocalProcessSpawner
from traitlets.config import Config

from grader.course.config import Course
from grader.doctor import diagnose
from grader.exchange import folders
from grader.hub.site import set_up


@pytest.fixture(scope="module")
def people():
    with shared_folder() as folder, accounts(folder, "grader", "ta", "ann") as names:
        yield names


@pytest.fixture
def root(people):
    with shared_folder() as folder:
        make_course(folder / "course", [answer("x", "x = 1")], PLUG_IN)
        give(folder / "course", people[0])
        yield folder / "course"


def serve(c, root, people, **options):
    options.setdefault("exchange", root.parent / "exchange")
    set_up(c, root, staff=[people[1]], **options)


def test_sites_own_roles_services_authenticator_and_spawner_stay(root, people):
    c = Config()
    c.JupyterHub.authenticator_class = "dummy"
    c.JupyterHub.services = [{"name": "culler", "command": ["true"]}]
    c.JupyterHub.load_roles.append({"name": "server", "scopes": ["shares!server"]})
    c.LocalProcessSpawner.environment = {"EDITOR": "nano", "JUPYTER_CONFIG_PATH": "/site"}
    serve(c, root, people)
    hub = JupyterHub(config=c)
    assert hub.authenticator_class.__name__ == "DummyAuthenticator"
    assert hub.spawner_class is LocalProcessSpawner
    assert [service["name"] for service in hub.services] == ["culler", "test", "test-lab"]
    (server,) = [role for role in hub.load_roles if role["name"] == "server"]
    assert {"shares!server", "read:users:groups!user"} <= set(server["scopes"])
    environment = LocalProcessSpawner(config=c).environment
    assert environment["EDITOR"] == "nano"
    student = SimpleNamespace(user=SimpleNamespace(groups=[]))
    assert re.fullmatch("/site:.*/student:.*/all", environment["JUPYTER_CONFIG_PATH"](student))


def test_two_courses_share_a_hub_but_not_a_name(root, people):
    other = make_course(root.parent / "other", [], 'c.CourseDirectory.course_id = "CS101"')
    give(other, people[0])
    c = Config()
    for course in (root, other):
        serve(c, course, people)
    names = [role["name"] for role in JupyterHub(config=c).load_roles]
    assert len(names) == len(set(names)) == 5
    with pytest.raises(SystemExit, match="service named test already"):
        serve(c, root, people)


def test_root_never_runs_what_staff_wrote(root, people):
    with (root / "nbgrader_config.py").open("a") as file:
        file.write("open('ran', 'w').close()\n")
    serve(Config(), root, people)
    assert (root / "ran").owner() == people[0]


def test_groups_are_left_to_an_authenticator_that_manages_them(root, people):
    c = Config({"Authenticator": {"manage_groups": True}})
    serve(c, root, people)
    assert JupyterHub(config=c).load_groups == {}


@pytest.mark.parametrize(
    ("fault", "cause"),
    [
        (lambda root, _: os.chown(root, 0, 0), "useradd"),
        (lambda root, _: (root / "nbgrader_config.py").write_text("c.x ="), "cannot be run"),
        (lambda root, _: (root / "nbgrader_config.py").write_text(""), "course_id"),
        (
            lambda root, _: make_course(root, [], 'c.Exchange.root = "elsewhere"'),
            "pass exchange=",
        ),
        (
            lambda root, ann: (
                (squat := root.parent / "exchange" / "test").mkdir(parents=True),
                give(squat, ann),
            ),
            "belongs to another account",
        ),
    ],
)
def test_a_set_up_that_cannot_work_says_why(root, people, fault, cause):
    fault(root, people[2])
    with pytest.raises(SystemExit, match=cause):
        serve(Config(), root, people)


def test_a_course_that_holds_the_installation_is_not_locked_away(root, people, monkeypatch):
    monkeypatch.setattr("sys.prefix", str(root / ".venv"))
    with pytest.raises(SystemExit, match="installed inside it"):
        serve(Config(), root, people)


def failures(root, hub_config=None):
    found = diagnose(Course.load(root), hub_config)
    return {subject: finding for subject, finding in found if finding.level == "FAIL"}


def test_doctor_passes_a_laptop(tmp_path):
    make_course(tmp_path, [answer("x", "x = 1")], PLUG_IN)
    report = run(tmp_path, "grader", "doctor")
    for subject in ("sandbox", "exchange", "file modes", "versions", "time zone", "hub roles"):
        assert f" {subject}: " in report


@pytest.mark.parametrize(
    ("subject", "path", "mode"),
    [
        ("file modes", "course", 0o755),
        ("exchange", "exchange", 0o777),
        ("exchange", "exchange", 0o755),
        ("exchange", "exchange/test/inbound", 0o2777),
        ("exchange", "exchange/test/feedback", 0o2755),
    ],
)
def test_the_command_that_doctor_names_mends_the_mode(root, people, subject, path, mode):
    serve(Config(), root, people)
    (root.parent / path).chmod(mode)
    fix = failures(root)[subject].fix
    subprocess.run(re.search("`(.*)`", fix)[1], shell=True, check=True)
    assert failures(root) == {}


@pytest.mark.parametrize(
    ("config", "subject", "advice"),
    [
        ("", "nbgrader", "plug_in(c)"),
        (f'c.Deadlines.timezone = "Mars/Olympus"\n{PLUG_IN}', "time zone", "Europe/Berlin"),
    ],
)
def test_doctor_names_the_fix_for_a_setting(tmp_path, config, subject, advice):
    make_course(tmp_path, [answer("x", "x = 1")], config)
    assert advice in failures(tmp_path)[subject].fix


def test_doctor_points_a_class_on_one_account_to_ngshare(root, people):
    serve(Config(), root, people)
    for student in ("guest-one", "guest-two"):
        (entry := folders.course_folder(Course.load(root)) / f"inbound/{student}+hw+now").mkdir()
        give(entry, people[2])
    assert "ngshare" in failures(root)["accounts"].fix


def test_doctor_finds_what_a_handwritten_hub_configuration_lacks(root):
    config = root.parent / "jupyterhub_config.py"
    config.write_text(
        'c.JupyterHub.services = [{"name": "test"}]\n'
        'c.JupyterHub.load_roles = [{"name": "user", "scopes": ["self", "access:services"]}]\n'
    )
    report = run(root, "grader", "doctor", "--hub-config", config, status=1)
    assert "role user lets students open the staff's pages" in report
    assert "service lacks the scope read:users:groups" in report
    assert "role server lacks the scope list:services" in report
