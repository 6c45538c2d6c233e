"""Grade on arrival: a process beside the server that watches the exchange.

The watch keeps each new attempt at once, and waits for no lock to do so. An intake for each
assignment then collects and grades it.
"""

import logging
import os
import pickle
import subprocess
import sys
import threading
import time
from contextlib import suppress
from pathlib import Path
from typing import Self

from grader.assignment.snapshot import released_names
from grader.course.config import Course
from grader.errors import GraderError
from grader.exchange import collector, folders, gate, operations
from grader.exchange.services import desk
from grader.grading.bench import Sandboxing
from grader.web.jobs.intake import Intake, Troubles
from grader.web.jobs.worker import give_way
from grader.web.server_state import Site

TICK = 0.1
SECONDS_BETWEEN_REVIEWS = 2.0
SECONDS_BETWEEN_CUSTOM_COLLECTS = 60.0
SECONDS_TO_SETTLE = 120.0
"""Stock nbgrader copies an attempt in place, so a new one is looked at again for this long."""
TROUBLES = "troubles.json"


class Watch:
    """The server's hold on the process, which ends when the server does, however that ends."""

    def __init__(self, site: Site) -> None:
        self.site = site
        self.process: subprocess.Popen[bytes] | None = None

    def keep_alive(self) -> None:
        if self.process and self.process.poll() is None:
            return
        self.__exit__()
        try:
            if not operations.has_exchange(Course.load(self.site.root)):
                return
        except (GraderError, OSError):  # The pages show it, and the next call looks again.
            return
        site, command = self.site, [sys.executable, "-P", "-m", __name__]
        self.process = subprocess.Popen(
            command, cwd=site.root, stdin=subprocess.PIPE, start_new_session=True
        )
        assert self.process.stdin
        pickle.dump((site.root, site.sandbox, troubles_file(site)), self.process.stdin)
        self.process.stdin.flush()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        if self.process and self.process.stdin:
            with suppress(OSError):
                self.process.stdin.close()


def troubles_file(site: Site) -> Path:
    return site.place("arrivals") / TROUBLES


class Inbound:
    def __init__(self, root: Path, sandbox: Sandboxing, troubles: Troubles) -> None:
        self.root, self.sandbox, self.troubles = root, sandbox, troubles
        self.course: Course | None = None
        self.folder: Path | None = None
        self.intakes: dict[str, Intake] = {}
        self.seen: dict[str, tuple[float, int]] = {}
        """When each entry was first seen, and its change time when it was last taken in."""
        self.listed_at = self.collected_at = float("-inf")

    def review(self) -> None:
        """Follow changes to the configuration and to what is released."""
        self.folder = None
        course = self.course = Course.load(self.root)
        if not operations.has_exchange(course):
            return
        for name in released_names(course):
            if name not in self.intakes:
                self.intakes[name] = Intake(self.root, name, self.sandbox, self.troubles)
        if not operations.is_custom(course):
            self.folder = folders.prepare(course) / "inbound"
            gate.tend(course)
            self.look(again=True)
        elif time.monotonic() - self.collected_at > SECONDS_BETWEEN_CUSTOM_COLLECTS:
            self.collected_at = time.monotonic()
            for intake in self.intakes.values():
                intake.expect("*")

    def look(self, *, again: bool = False) -> None:
        if not self.folder or not self.course:
            return
        changed_at = self.folder.stat().st_mtime
        # Two changes within one tick of the file system's clock leave the same time.
        if not again and changed_at == self.listed_at and time.time() - changed_at > 2 * TICK:
            return
        self.listed_at, now = changed_at, time.monotonic()
        for entry in os.listdir(self.folder):  # noqa: PTH208
            first_seen, taken_at = self.seen.get(entry, (now, 0))
            if entry.startswith(".") or (taken_at and now - first_seen > SECONDS_TO_SETTLE):
                continue
            with suppress(FileNotFoundError):
                changed = (self.folder / entry).lstat().st_ctime_ns
                if changed != taken_at and self.take(self.course, self.folder / entry):
                    self.seen[entry] = first_seen, changed

    def answer(self) -> None:
        if self.folder and self.course and desk.has_requests(self.course):
            desk.answer_requests(self.course)

    def take(self, course: Course, entry: Path) -> bool:
        for name, intake in self.intakes.items():
            student, found, _ = entry.name.partition(f"+{name}+")
            if found and student:
                warnings = collector.take_in(course, name, student, entry)
                self.troubles.put(name, entry.name, " ".join(warnings))
                intake.expect(student)
                return True
        return False


def watch(root: Path, sandbox: Sandboxing, troubles: Troubles) -> None:
    inbound, reviewed_at = Inbound(root, sandbox, troubles), float("-inf")
    while True:
        try:
            if time.monotonic() - reviewed_at > SECONDS_BETWEEN_REVIEWS:
                reviewed_at = time.monotonic()
                inbound.review()
                troubles.put("", "", "")
            inbound.look()
            inbound.answer()
        except (GraderError, OSError) as error:
            troubles.put("", "", str(error))
        time.sleep(TICK)


def main() -> None:
    root, sandbox, path = pickle.load(sys.stdin.buffer)

    def end_with_the_server() -> None:
        sys.stdin.buffer.read()
        os._exit(0)  # A batch may be ended at any moment, and the warm processes clean up.

    logging.basicConfig(format="%(asctime)s %(message)s", datefmt="%Y-%m-%d %H:%M:%S")
    threading.Thread(target=end_with_the_server, daemon=True).start()
    give_way()
    try:
        watch(root, sandbox, Troubles(path))
    except Exception:
        logging.exception("the watch on the exchange failed, and will be started again")
        os._exit(1)


if __name__ == "__main__":
    main()
