"""A simulated class submits within one minute, with results on submit and `grader web` running.

Each student is a process that presses the panel's buttons. They share one Unix account, as on the
try-out hub, and there is no browser or proxy. Usage: deadline_rush.py [STUDENTS [SECONDS]]
"""

import json
import multiprocessing
import os
import random
import re
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from multiprocessing.connection import Connection
from pathlib import Path

from measurement import BIN, measure
from plain_courses import LIGHT, NAME, write_class, write_source

from grader.exchange.notices import Notice
from grader.nbgrader_plugin import patches
from grader.panel.actions import perform
from grader.panel.catalogue import Catalogue
from grader.panel.jobs import Jobs
from grader.panel.outcome import Outcome

COURSE = "benchmark"
IDLE_STUDENTS = 6
"""The first of them waits for the pipeline to warm up, and is not counted."""
PATIENCE = 1800


def press(catalogue: Catalogue, fields: dict[str, str]) -> Outcome:
    job = perform(catalogue, Jobs(), {"course": COURSE, "assignment": NAME, **fields})
    while not job.outcome:
        time.sleep(0.005)
    return job.outcome


def student(home: Path, pipe: Connection) -> None:
    os.environ["JUPYTERHUB_USER"] = home.name
    moment = pipe.recv()
    time.sleep(max(0, moment - time.time()))
    catalogue, pressed = Catalogue(home), time.time()
    review = press(catalogue, {"action": "submit"}).question
    assert review and review.accept, review
    agreed = time.time()
    done = press(catalogue, review.fields).question
    receipt = re.search(r"receipt (\w{12})", done.html if done else "")
    pipe.send((receipt and receipt[1], pressed, agreed, time.time()))


def start(home: Path) -> Connection:
    ours, theirs = multiprocessing.Pipe()
    multiprocessing.get_context("fork").Process(target=student, args=(home, theirs)).start()
    theirs.close()
    return ours


def has_result(top: Path, home: Path) -> bool:
    boxes = top.glob(f"exchange/{COURSE}/mail/{home.name}+*")
    return any(Notice.read(box, NAME).results for box in boxes)


def wait_for_result(top: Path, home: Path, pause: float) -> float:
    end = time.time() + PATIENCE
    while not has_result(top, home):
        if time.time() > end:
            sys.exit(f"{home.name} got no result.")
        time.sleep(pause)
    return time.time()


def prepare(top: Path, students: int) -> list[Path]:
    root, settings = top / "course", f'c.Exchange.root = "{top}/exchange"\n'
    write_source(root, LIGHT)
    with (root / "nbgrader_config.py").open("a") as config:
        config.write(settings)
    measure(root, "grader", "release", NAME)
    measure(root, "grader", "results", NAME, "--tries", 3)
    write_class(root, LIGHT, students)
    homes = sorted(Path(shutil.move(root / "submitted", top / "home")).iterdir())
    for home in homes:
        (home / "nbgrader_config.py").write_text(f'{settings}c.Exchange.cache = "{home}/.cache"\n')
    return homes


def idle(top: Path, homes: list[Path]) -> None:
    waits = []
    for home in homes:
        (pipe := start(home)).send(0)
        _, _, agreed, _ = pipe.recv()
        waits.append(wait_for_result(top, home, 0.01) - agreed)
        time.sleep(2)
    notebooks = [home / NAME / f"{NAME}.ipynb" for home in homes]
    script = Path(__file__).with_name("own_time.py")
    own = json.loads(subprocess.check_output([sys.executable, script, *notebooks], cwd=top))
    print(f"Idle: the notebook's own time is {own:.2f} s. From Submit to the result: ", end="")
    print(f"median {statistics.median(waits[1:]):.2f} s, at most {max(waits[1:]):.2f} s.")


def rush(top: Path, homes: list[Path], seconds: float) -> None:
    # All are started first, or a busy machine would stretch the minute.
    pipes, dice, began = list(map(start, homes)), random.Random(0), time.time()
    for pipe in pipes:
        pipe.send(began + dice.uniform(0, seconds))
    receipts, presses, _, ends = zip(*(pipe.recv() for pipe in pipes), strict=True)
    last = max(wait_for_result(top, home, 0.5) for home in homes)
    shelves = top / "course" / ".grader" / NAME / "attempts"
    kept = sum(any(shelves.glob(f"{h.name}/*+{r}")) for h, r in zip(homes, receipts, strict=True))
    waits = [end - pressed for pressed, end in zip(presses, ends, strict=True)]
    print(f"Rush: {len(homes)} students pressed Submit within {max(presses) - began:.0f} s.")
    print(f"  {sum(map(bool, receipts))} got a receipt, and {kept} attempts are kept under it.")
    print(f"  To the receipt: median {statistics.median(waits):.2f} s, at most {max(waits):.2f} s.")
    print(f"  All had their result {last - began:.0f} s after the first press.")
    if kept < len(homes):
        sys.exit("Work was lost.")


def main(students: int = 300, seconds: int = 60) -> None:
    patches.install()
    print(f"Load before: {os.getloadavg()[0]:.1f} on {os.cpu_count()} cores.")
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as name:
        homes = prepare(top := Path(name), IDLE_STUDENTS + students)
        command = [BIN / "grader", "web", "--no-browser", "--port", "0"]
        with subprocess.Popen(command, cwd=top / "course", stdout=subprocess.DEVNULL) as server:
            try:
                idle(top, homes[:IDLE_STUDENTS])
                rush(top, homes[IDLE_STUDENTS:], seconds)
            finally:
                server.terminate()


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
