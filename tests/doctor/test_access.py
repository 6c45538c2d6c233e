from http.server import BaseHTTPRequestHandler, HTTPServer
from threading import Thread

import pytest
from courses import answer, make_course

from grader.course.config import Course
from grader.course.roster.identity import Person
from grader.doctor.access import live_roster
from grader.errors import GraderError
from grader.gradebook.students import enrol


class Hub(BaseHTTPRequestHandler):
    def do_GET(self):
        self.send_response(200 if self.headers["Authorization"] == "token right" else 403)
        self.end_headers()
        self.wfile.write(b'{"users": ["al"]}')


def ask(tmp_path, monkeypatch, token):
    course = Course.load(make_course(tmp_path, [answer("x", "x = 1")]))
    enrol(course, [Person("al"), Person("bo")])
    with HTTPServer(("127.0.0.1", 0), Hub) as hub:
        monkeypatch.setenv("no_proxy", "127.0.0.1")
        monkeypatch.setenv("JUPYTERHUB_API_URL", f"http://127.0.0.1:{hub.server_port}")
        monkeypatch.setenv("JUPYTERHUB_API_TOKEN", token)
        Thread(target=hub.handle_request, daemon=True).start()
        return live_roster(course)


def test_a_student_outside_the_hub_s_group_is_named(tmp_path, monkeypatch):
    assert "1 on the roster, such as bo" in ask(tmp_path, monkeypatch, "right").text


def test_a_hub_that_refuses_is_reported(tmp_path, monkeypatch):
    with pytest.raises(GraderError, match=r"does not show the group .* 403"):
        ask(tmp_path, monkeypatch, "wrong")
