"""Whether a notebook really runs confined on this machine."""

from collections.abc import Iterator

from grader.assignment.snapshot import assemble
from grader.course.config import Course
from grader.doctor.diagnosis import Diagnosis
from grader.engine.host.supervisor import MachineFault
from grader.grading.bench import open_bench
from grader.grading.notebook_run import run_work
from grader.notebook.document import Cell, Notebook

TRIAL = """
import os, subprocess, sys
os.mkdir("folder")
open("file", "w").close()
os.rename("file", "folder/file")
subprocess.run([sys.executable, "-c", ""], check=True)
try:
    os.listdir(bytes.fromhex({course!r}))
except PermissionError:
    pass
else:
    raise AssertionError("it could read the course")
"""


def sandbox(course: Course) -> Iterator[Diagnosis]:
    tags = {"nbgrader": {"grade": True, "grade_id": "trial", "points": 1}}
    cell = Cell("code", TRIAL.format(course=bytes(course.root).hex()), metadata=tags)
    assignment = assemble("trial", {"n": Notebook((cell,))}, {"n": {"trial": cell.source}}, {}, {})
    try:
        with open_bench(course, assignment, jobs=1) as bench:
            run = run_work(assignment.answered({}, solved=False), bench)
        faults = [failure.text or failure.cause for _, failure in run.failures()]
    except MachineFault as fault:
        faults = [str(fault)]
    if faults:
        fix = "Grade on another Linux. For trusted work only, there is --no-sandbox."
        yield Diagnosis("FAIL", f"a trial notebook failed: {faults[0].splitlines()[0]}", fix)
    else:
        yield Diagnosis("ok", "submissions run confined, as a trial notebook has just shown")
