import json
import os
import shutil
import subprocess
import time
from contextlib import ExitStack

import psutil
import pytest
from courses import BIN, answer, auto_scores, graded, hand_in, make_course, run
from distributed import Client

pytestmark = pytest.mark.slow

CELLS = [
    answer("q", "def mean(path):\n    return sum(map(int, open(path))) / 2"),
    graded(
        "q-tests",
        2,
        """
        from grader import check, expect
        @check("The mean of the file")
        def _():
            expect(mean("numbers.txt")).close()
        """,
    ),
]


def wait_for(condition):
    for _ in range(1200):
        if found := condition():
            return found
        time.sleep(0.1)
    raise TimeoutError


class Cluster:
    def __init__(self, folder, stack):
        self.folder, self.stack = folder, stack
        file = folder / "scheduler.json"
        listen = ["--host", "127.0.0.1", "--port", "0", "--dashboard-address", "127.0.0.1:0"]
        self.start("scheduler", *listen, "--no-dashboard", "--scheduler-file", file)
        wait_for(lambda: file.exists() and file.read_text().endswith("}"))
        self.address = json.loads(file.read_text())["address"]
        self.client = stack.enter_context(Client(self.address, set_as_default=False))

    def start(self, *arguments, **options):
        process = subprocess.Popen([BIN / "dask", *arguments], cwd=self.folder, **options)
        self.stack.enter_context(process)
        self.stack.callback(process.kill)
        return process

    def worker(self, name, **options):
        listen = ["--host", "127.0.0.1", "--dashboard-address", "127.0.0.1:0", "--no-dashboard"]
        shape = ["--no-nanny", "--nthreads", "1", "--name", name]
        before = len(self.client.nthreads())
        process = self.start("worker", self.address, *listen, *shape, **options)
        self.client.wait_for_workers(before + 1, timeout=120)
        return process


@pytest.fixture(scope="module")
def cluster(tmp_path_factory):
    with ExitStack() as stack:
        yield Cluster(tmp_path_factory.mktemp("cluster"), stack)


@pytest.fixture(scope="module")
def course(tmp_path_factory):
    root = make_course(tmp_path_factory.mktemp("course"), CELLS)
    (root / "source/hw/numbers.txt").write_text("1\n4\n")
    run(root, "grader", "release", "hw")
    for n in range(16):
        code = f"import time\ntime.sleep(0.2)\n{CELLS[0]['source']} + {n % 2}"
        hand_in(root, f"s{n:02}", {"q": code})
    return root


def test_a_worker_killed_mid_run_costs_no_grade(cluster, course, tmp_path):
    local = shutil.copytree(course, tmp_path / "local")
    run(local, "grader", "grade", "hw")
    doomed, _ = cluster.worker("doomed"), cluster.worker("survivor")
    command = [BIN / "grader", "grade", "hw", "--scheduler", cluster.address]
    with subprocess.Popen(command, cwd=course) as grading:
        # A warm process and a fork of it: the worker is in the middle of a job.
        wait_for(lambda: len(psutil.Process(doomed.pid).children(recursive=True)) > 1)
        doomed.kill()
        assert grading.wait(300) == 0
    assert auto_scores(course) == auto_scores(local)
    assert sorted(row["q-tests"] for row in auto_scores(course).values()) == [0] * 8 + [2] * 8


def test_a_worker_with_another_library_version_is_refused_by_name(cluster, course, tmp_path):
    (tmp_path / "sitecustomize.py").write_text("import numpy\nnumpy.__version__ = '0.1'\n")
    cluster.worker("outdated", env={**os.environ, "PYTHONPATH": str(tmp_path)})
    said = run(course, "grader", "grade", "hw", "--force", "--scheduler", cluster.address, status=1)
    assert "the worker outdated has numpy 0.1" in said
    assert "Traceback" not in said
