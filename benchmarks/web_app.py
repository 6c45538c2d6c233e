"""Time the web app beside the Formgrader: python benchmarks/web_app.py [SMALL LARGE]"""

import json
import os
import random
import re
import secrets
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from functools import partial
from pathlib import Path
from statistics import fmean, median
from typing import Any, NamedTuple

import psutil
import requests
from jupyterhub.utils import random_port
from measurement import BIN, measure

QUESTIONS = 6
SAMPLES = 5
WORDS = "distance scale unit large column neighbour vote noise test split because so the of a is"
WHY = "a/hw/mark/hw/why"
PAGES = {
    "assignments": "",
    "assignment": "a/hw",
    "class list": "a/hw/students",
    "student": "a/hw/students/s0001",
    "marking screen": WHY,
    "first answer": f"{WHY}/answer?anew=yes&go=unmarked",
    "differences": f"{WHY}/differences",
    "mistakes": "a/hw/mistakes",
    "roster": "roster",
    "log": "log",
}


def cell(kind: str, source: str, grade_id: str, **tags: Any) -> dict[str, Any]:
    roles = {"schema_version": 3, "grade": False, "solution": False, "locked": False, **tags}
    data = {"cell_type": kind, "id": grade_id, "source": source}
    data |= {"metadata": {"nbgrader": {"grade_id": grade_id, "task": False, **roles}}}
    return data | ({"execution_count": None, "outputs": []} if kind == "code" else {})


def build(root: Path, students: int) -> None:
    """Six small functions, of which one in five is wrong, and a written answer of 60 words."""
    cells = []
    for n in range(QUESTIONS):
        model = f"def f{n}(x):\n    ### BEGIN SOLUTION\n    return x + {n}\n    ### END SOLUTION"
        test = cell(
            "code", f"assert f{n}(1) == {n + 1}", f"t{n}", grade=True, locked=True, points=2
        )
        cells += [cell("code", model, f"f{n}", solution=True), test]
    cells.append(cell("markdown", "So.", "why", grade=True, solution=True, points=4))
    kernel = {"kernelspec": {"name": "python3", "display_name": "Python 3", "language": "python"}}
    notebook = {"cells": cells, "metadata": kernel, "nbformat": 4, "nbformat_minor": 5}
    (root / "source/hw").mkdir(parents=True)
    (root / "source/hw/hw.ipynb").write_text(json.dumps(notebook))
    (root / "nbgrader_config.py").write_text('c.CourseDirectory.course_id = "bench"\n')
    measure(root, "grader", "release", "hw")
    for student in range(students):
        dice = random.Random(student)
        answers = {
            f"f{n}": f"def f{n}(x):  # {student}\n    return x + {n + (dice.random() < 0.2)}"
            for n in range(QUESTIONS)
        }
        hand_in(root, student, answers | {"why": " ".join(dice.choices(WORDS.split(), k=60))})
    measure(root, "grader", "grade", "hw")


def hand_in(root: Path, student: int, answers: dict[str, str]) -> None:
    notebook = json.loads((root / "release/hw/hw.ipynb").read_text())
    for each in notebook["cells"]:
        each["source"] = answers.get(each["metadata"]["nbgrader"]["grade_id"], each["source"])
    (folder := root / f"submitted/s{student:04}/hw").mkdir(parents=True, exist_ok=True)
    (folder / "hw.ipynb").write_text(json.dumps(notebook))


class Client(requests.Session):
    address = ""

    def fetch(self, path: str, **options: Any) -> requests.Response:
        response = self.request(options.pop("method", "GET"), self.address + path, **options)
        response.raise_for_status()
        return response


@contextmanager
def started(root: Path, *command: object) -> Iterator[tuple["subprocess.Popen[str]", Client]]:
    environment = {**os.environ, "PATH": f"{BIN}{os.pathsep}{os.environ['PATH']}"}
    pipes: dict[str, Any] = {"stdout": subprocess.PIPE, "stderr": subprocess.DEVNULL, "text": True}
    arguments = list(map(str, command))
    with (
        subprocess.Popen(arguments, cwd=root, env=environment, **pipes) as server,
        Client() as client,
    ):
        client.trust_env = False
        try:
            yield server, client
        finally:
            server.terminate()


class Cost(NamedTuple):
    """In milliseconds. On a busy machine, only the server's CPU time means anything."""

    wall: float
    cpu: float

    def __str__(self) -> str:
        return f"{self.wall:.0f} ({self.cpu:.0f})"

    def over(self, other: "Cost") -> str:
        return f"{self.wall / other.wall:.1f}x ({self.cpu / max(other.cpu, 1):.1f}x)"


def cost(server: "subprocess.Popen[str]", action: Callable[[], object]) -> Cost:
    def now() -> Cost:
        return Cost(1e3 * time.perf_counter(), 1e3 * sum(process.cpu_times()[:2]))

    process = psutil.Process(server.pid)
    start = now()
    action()
    end = now()
    return Cost(end.wall - start.wall, end.cpu - start.cpu)


def typical(costs: list[Cost]) -> Cost:
    # CPU time is counted in ticks of 10 ms, which only a mean evens out.
    return Cost(median(each.wall for each in costs), fmean(each.cpu for each in costs))


def usual(server: "subprocess.Popen[str]", action: Callable[[], object], samples: int) -> Cost:
    action()
    return typical([cost(server, action) for _ in range(samples)])


def formgrader(root: Path) -> dict[str, Cost]:
    port, token = random_port(), secrets.token_hex()
    options = [
        "--allow-root",
        "--ip=127.0.0.1",
        f"--port={port}",
        f"--IdentityProvider.token={token}",
    ]
    with started(root, BIN / "jupyter-server", *options) as (server, client):
        client.address = f"http://127.0.0.1:{port}/formgrader/"
        client.headers["Authorization"] = f"token {token}"
        while server.poll() is None:
            with suppress(requests.ConnectionError):
                here = client.fetch("api/submitted_notebooks/hw/hw").json()[0]["id"]
                break
            time.sleep(0.2)

        def onward() -> None:
            """The next page, and the scores and comments that its script then asks for."""
            nonlocal here
            here = re.findall("submissions/(\\w+)", client.fetch(f"submissions/{here}/next").url)[0]
            for part in ("grades", "comments"):
                client.fetch(f"api/{part}", params={"submission_id": here})

        listing = usual(server, lambda: client.fetch("api/submissions/hw"), 2)
        return {"next answer": usual(server, onward, 2 * SAMPLES), "class list": listing}


def ours(root: Path, students: int, *, with_batch: bool) -> tuple[dict[str, Cost], ...]:
    """Idle, and while the class is graded again with an endless loop in it."""
    with started(root, BIN / "grader", "web", "--no-browser", "--port", 0) as (server, client):
        assert server.stdout
        login = server.stdout.readline().split()[-1]
        client.address = login.partition("?")[0]
        client.headers["X-XSRFToken"] = re.findall('data-token="(.*?)"', client.get(login).text)[0]
        here = ""

        def onward() -> None:
            nonlocal here
            here = client.fetch(f"{WHY}/answer", params={"id": here, "go": "unmarked"}).json()["id"]

        idle = {
            "first answer, after a start": cost(server, onward),
            "next answer": usual(server, onward, 2 * SAMPLES),
        }
        idle |= {
            name: usual(server, partial(client.fetch, path), SAMPLES)
            for name, path in PAGES.items()
        }
        if not with_batch:
            return idle, {}
        hand_in(root, 0, {"f0": "while True: pass"})
        job = client.fetch("a/hw/grade", method="POST", data={"force": "yes"}).json()["location"]
        samples: dict[str, list[Cost]] = {"next answer": [], "class list": []}
        # Only while every core is busy: the loop goes on alone for much longer.
        while (now := client.fetch(f"{job[1:]}/state").json())["done"] < students - 1:
            assert now["state"] == "running", now
            if now["done"]:
                samples["next answer"].append(cost(server, onward))
                samples["class list"].append(
                    cost(server, lambda: client.fetch(PAGES["class list"]))
                )
            time.sleep(0.3)
        return idle, {name: typical(own) for name, own in samples.items()}


def main(small: int = 600, large: int = 2000) -> None:
    print("Wall time in ms, with the server's CPU time in brackets.")
    with tempfile.TemporaryDirectory() as folder:
        build(root := Path(folder, "small"), small)
        theirs, (idle, busy) = formgrader(root), ours(root, small, with_batch=True)
        print(f"| {small} students | Formgrader | grader | Ratio | During a batch | Ratio |")
        for name, own in theirs.items():
            row = (
                name,
                own,
                idle[name],
                own.over(idle[name]),
                busy[name],
                busy[name].over(idle[name]),
            )
            print("|", " | ".join(map(str, row)), "|", flush=True)
        build(root := Path(folder, "large"), large)
        print(f"\n| Page | {small} students | {large} students | Ratio |")
        for name, own in ours(root, large, with_batch=False)[0].items():
            print(f"| {name} | {idle[name]} | {own} | {own.over(idle[name])} |")


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
