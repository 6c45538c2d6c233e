"""`grader hub`, run by an ordinary account."""

import re
import socket
import subprocess
import time

import psutil
import pytest
import requests
from courses import BIN, answer, graded, make_course, run
from hub.people import PLUG_IN, accounts, as_user, give, shared_folder

pytestmark = pytest.mark.slow

CELLS = [
    answer("x", "### BEGIN SOLUTION\nx = 1\n### END SOLUTION"),
    graded("x-test", 1, "assert x == 1"),
]


def test_hub_needs_no_root_stays_on_loopback_and_keeps_its_users_apart():
    with shared_folder() as folder, accounts(folder, "teacher") as (teacher,):
        root = make_course(folder / "course", CELLS, PLUG_IN)
        give(root, teacher)
        options = as_user(teacher)
        options["env"]["PATH"] = "/usr/bin:/bin"
        run(root, "grader", "release", "hw", **options)
        command = [BIN / "grader", "hub", "--port", "0"]
        with psutil.Popen(command, cwd=root, stdout=subprocess.PIPE, text=True, **options) as hub:
            try:
                printed = ""
                while "Ctrl+C" not in printed:
                    line = hub.stdout.readline()
                    assert line, (root / ".grader" / ".hub" / "hub.log").read_text()
                    printed += line
                assert "for trying, not for a class" in printed
                assert "is running" in run(root, "grader", "hub", status=1, **options)
                submit_as_both(printed)
                family = hub.children(recursive=True)
                pids = {process.pid for process in family}  # Some are forks that end at once.
                sockets = [one for one in psutil.net_connections() if one.pid in pids]
                assert {one.laddr.ip for one in sockets if one.status == "LISTEN"} == {"127.0.0.1"}
            finally:
                hub.terminate()
        assert hub.returncode == 0
        assert psutil.wait_procs(family, timeout=60)[1] == []
        run(root, "grader", "collect", "hw", **options)
        assert sorted(each.name for each in root.glob("submitted/*")) == ["student1", "student2"]
        assert "ngshare" in run(root, "grader", "doctor", **options)


def submit_as_both(printed):
    url = re.search(r"http://\S+", printed)[0]
    passwords = dict(re.findall(r"^  (student\d) +(\S+)$", printed, re.MULTILINE))
    assert log_in(url, "student1", passwords["student2"])[1] == 403
    sessions = {name: log_in(url, name, password)[0] for name, password in passwords.items()}
    for name, session in sessions.items():
        server = f"{url}/user/{name}"
        while not (page := session.get(f"{server}/lab")).url.startswith(server):
            assert "Spawn failed" not in page.text
            time.sleep(0.2)
        form = {"course_id": "test", "assignment_id": "hw"}
        form["_xsrf"] = session.cookies.get("_xsrf", path=f"/user/{name}/")
        session.post(f"{server}/assignments/fetch", data=form)
        listed = session.post(f"{server}/assignments/submit", data=form).json()["value"]
        assert [attempt["student_id"] for attempt in listed[-1]["submissions"]] == [name]


def log_in(url, name, password):
    session = requests.Session()
    session.trust_env = False
    session.get(f"{url}/hub/login")
    form = {"username": name, "password": password, "_xsrf": session.cookies["_xsrf"]}
    return session, session.post(f"{url}/hub/login", data=form).status_code


def test_a_port_in_use_is_named(tmp_path):
    make_course(tmp_path, CELLS)
    with socket.create_server(("127.0.0.1", 0)) as taken:
        port = taken.getsockname()[1]
        assert f"port {port} cannot be" in run(tmp_path, "grader", "hub", "--port", port, status=1)
    assert not (tmp_path / ".grader" / "exchange").exists()
