"""Start `grader web` on a course, and use it as a browser's script would."""

import os
import re
import subprocess
import time
from contextlib import contextmanager

import requests
from courses import BIN


class Staff(requests.Session):
    """A logged-in client. Paths are given without their first slash."""

    def __init__(self, process, login):
        super().__init__()
        self.process, self.login, self.address = process, login, login.partition("?")[0]
        self.trust_env = False
        page = super().get(login).text
        self.headers["X-XSRFToken"] = re.search('data-token="(.*?)"', page)[1]

    def page(self, path="", status=200, **query):
        response = self.get(self.address + path.lstrip("/"), params=query)
        assert response.status_code == status, response.text
        return response.text

    def json(self, path, **query):
        response = self.get(self.address + path.lstrip("/"), params=query)
        assert response.ok, response.text
        return response.json()

    def submit(self, path, status=200, **fields):
        response = self.post(self.address + path.lstrip("/"), data=fields)
        assert response.status_code == status, response.text
        return response.json()

    def upload(self, path):
        response = self.put(f"{self.address}uploads", path.read_bytes(), params={"name": path.name})
        return response.json()["ticket"]

    def run(self, path, state="done", **fields):
        """Start a job, and return its page once it has ended."""
        job = self.submit(path, **fields)["location"]
        ended = eventually(lambda: (now := self.json(f"{job}/state")["state"]) != "running" and now)
        page = self.page(job)
        assert ended == state, page
        return page


def eventually(condition, seconds=180):
    deadline = time.monotonic() + seconds
    while not (outcome := condition()):
        assert time.monotonic() < deadline, "it never happened"
        time.sleep(0.1)
    return outcome


@contextmanager
def serving(root, port=0, user="ta"):
    command = [BIN / "grader", "web", "--no-browser", "--port", str(port)]
    environment = {**os.environ, "JUPYTERHUB_USER": user}
    with subprocess.Popen(
        command, cwd=root, env=environment, stdout=subprocess.PIPE, text=True
    ) as process:
        try:
            with Staff(process, process.stdout.readline().split()[-1]) as staff:
                yield staff
        finally:
            process.terminate()
