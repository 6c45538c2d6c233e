"""The process of one job. It reads its task from standard input."""

import os
import pickle
import signal
import sys
import traceback
from contextlib import suppress
from pathlib import Path

from grader.course.config import Course
from grader.errors import GraderError
from grader.gradebook import database, log
from grader.record.transactions import transaction
from grader.web.jobs.job_process import Job, Section, Work, read

NICENESS = 5


def give_way() -> None:
    """Let the server answer first when the cores are busy."""
    if hasattr(os, "nice"):
        os.nice(NICENESS)


def run(folder: Path) -> None:
    root, sandbox, task = pickle.load(sys.stdin.buffer)
    job = read(folder)
    assert job
    give_way()
    try:
        course = Course.load(root)
        try:
            task(Work(course, job, folder, sandbox))
        finally:
            _log(course, job)
        job.state = "failed" if any(each.tone == "bad" for each in job.sections) else "done"
    except (GraderError, OSError) as error:
        cause, *advice = str(error).split("\n")
        job.state, job.sections = "failed", [*job.sections, Section(cause, advice, "bad")]
    except Exception as error:
        fault = Section(f"A fault in grader: {error!r}", [], "bad", traceback.format_exc())
        job.state, job.sections = "failed", [*job.sections, fault]
    job.files = sorted(path.name for path in folder.glob("files/[!.]*"))
    job.save(folder)


def _log(course: Course, job: Job) -> None:
    line = log.LogLine(job.author, job.assignment, "", "", "job", "", job.title, job.started)
    with suppress(database.NoGradebook), transaction(course, write=True) as connection:
        log.add_lines(connection, [line])


if __name__ == "__main__":
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    with suppress(KeyboardInterrupt):
        run(Path(sys.argv[1]))
