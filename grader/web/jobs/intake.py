"""Collect and grade one assignment's arrivals, on a pipeline that is kept warm."""

import json
import logging
import threading
import time
from concurrent.futures import Future, ThreadPoolExecutor, wait
from contextlib import ExitStack, suppress
from datetime import UTC, datetime, timedelta
from pathlib import Path

from grader.assignment.snapshot import released
from grader.course.config import Course
from grader.course.environment import environment_digest
from grader.course.lock import lock
from grader.errors import GraderError
from grader.exchange import collector, operations
from grader.files import write_whole
from grader.gradebook import releases
from grader.grading.batch import BatchRun
from grader.grading.bench import Sandboxing
from grader.grading.pipeline import Pipeline, open_pipeline
from grader.record.actions.group_changes import with_partners
from grader.record.actions.published import published_totals
from grader.record.actions.schedule import standings
from grader.web.server_state import release_state

SECONDS_BETWEEN_REVIEWS = 3.0
SECONDS_WARM = 900.0
"""After an arrival, for an assignment that is no longer open."""
STILL_OPEN = timedelta(days=1)
MOST_AT_ONCE = 8


class Troubles:
    """What staff should know about arrivals, in a file that the pages show."""

    def __init__(self, path: Path) -> None:
        self.path, self.lock = path, threading.Lock()
        self.texts: dict[tuple[str, str], str] = {}
        path.unlink(missing_ok=True)

    def put(self, name: str, subject: str, text: str) -> None:
        """An empty text says that the trouble is over. An empty name means all assignments."""
        with self.lock, suppress(OSError):
            if self.texts.get((name, subject), "") != text:
                self.texts[name, subject] = text
                rows = [[key[0], said] for key, said in self.texts.items() if said]
                write_whole(self.path, json.dumps(rows).encode())

    @staticmethod
    def read(path: Path, name: str) -> list[str]:
        with suppress(OSError, ValueError):
            return [text for about, text in json.loads(path.read_bytes()) if about in ("", name)]
        return []


class Intake:
    def __init__(self, root: Path, name: str, sandbox: Sandboxing, troubles: Troubles) -> None:
        self.root, self.name, self.sandbox, self.troubles = root, name, sandbox, troubles
        self.expected: set[str] = set()
        self.bell = threading.Event()
        self.pool = ThreadPoolExecutor(MOST_AT_ONCE)
        self.stack = ExitStack()
        self.warm: tuple[object, Pipeline] | None = None
        self.arrived_at = float("-inf")
        threading.Thread(target=self._attend, daemon=True).start()

    def expect(self, student: str) -> None:
        """An attempt of this student has been kept. "*" asks a custom exchange for news."""
        self.expected.add(student)
        self.bell.set()

    def _attend(self) -> None:
        while True:
            try:
                course = Course.load(self.root)
                if self.expected:
                    with lock(course, self.name):
                        self._work(course)
                elif self._is_open(course):
                    self._pipeline(course)
                else:
                    self._cool()
                self.troubles.put(self.name, "", "")
            except Exception as error:
                self.troubles.put(self.name, "", _worded(error))
                self._cool()
                time.sleep(10 * SECONDS_BETWEEN_REVIEWS)
            self.bell.wait(0 if self.expected else SECONDS_BETWEEN_REVIEWS)
            self.bell.clear()

    def _work(self, course: Course) -> None:
        """Until nothing is under way. An endless loop holds up nobody who comes after it."""
        running: dict[str, Future[None]] = {}
        try:
            while True:
                self.bell.clear()
                running = {who: future for who, future in running.items() if not future.done()}
                ready = self.expected - running.keys()
                self.expected -= ready
                if ready and (new := self._collect(course, ready)):
                    self.arrived_at = time.monotonic()
                    future = self.pool.submit(self._grade, course, self._pipeline(course), new)
                    future.add_done_callback(lambda _: self.bell.set())
                    # Two runs must not grade one group's work at once.
                    running |= dict.fromkeys(with_partners(course, self.name, new), future)
                if not running:
                    return
                self.bell.wait()
        finally:
            wait(set(running.values()))

    def _collect(self, course: Course, students: set[str]) -> list[str]:
        """A grade that is published changes only when a person collects."""
        published = published_totals(course, self.name)
        if operations.is_custom(course):
            is_wanted = not published and self._is_open(course)
            return operations.collect(course, self.name).collected if is_wanted else []
        attempts = course.private(self.name) / "attempts"
        wanted = sorted(students - published.keys() - course.excluded_students)
        return [
            student
            for student, standing in standings(course, self.name, wanted).items()
            if collector.hand_over(course, self.name, attempts / student, standing, update=True)
        ]

    def _grade(self, course: Course, pipeline: Pipeline, students: list[str]) -> None:
        try:
            run = BatchRun(course, self.name, self.sandbox)
            run.grade(pipeline, run.due(students, force=False, alone=True), lambda done, of: None)
            operations.after_grading(course, self.name, students)
            failed = run.batch.failed
        except Exception as error:
            failed = dict.fromkeys(students, _worded(error))
        if failed:  # The pipeline may be what is broken, so the next arrival gets a new one.
            self.warm = (None, pipeline) if self.warm else None
        for student in students:
            text = f"{student} was not graded: {failed[student]}" if student in failed else ""
            self.troubles.put(self.name, student, text)

    def _is_open(self, course: Course) -> bool:
        if time.monotonic() - self.arrived_at < SECONDS_WARM:
            return True
        if due := releases.due(course, self.name):
            return datetime.now(UTC).replace(tzinfo=None) < due + STILL_OPEN
        return not published_totals(course, self.name)

    def _pipeline(self, course: Course) -> Pipeline:
        state = release_state(course, self.name), environment_digest(course, self.name)
        if not self.warm or self.warm[0] != state:
            self._cool()
            opening = open_pipeline(course, released(course, self.name), sandbox=self.sandbox)
            self.warm = state, self.stack.enter_context(opening)
        return self.warm[1]

    def _cool(self) -> None:
        self.warm = None
        with suppress(Exception):  # What went wrong has been told already.
            self.stack.close()


def _worded(error: Exception) -> str:
    if isinstance(error, GraderError | OSError):
        return str(error)
    logging.exception("grading on arrival failed", exc_info=error)
    return f"a fault in grader: {error!r}"
