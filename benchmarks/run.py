"""Time every command beside nbgrader's. Usage: python benchmarks/run.py [PART...]"""

import shutil
import subprocess
import sys
import tempfile
from collections.abc import Callable
from pathlib import Path

import whole_term
from measurement import BIN, Measured, heading, measure, quickest, row, scores
from plain_courses import HEAVY, LIGHT, NAME, STANDARD_LIBRARY, Homework, plain_course

from grader.engine.host.parallel import cores

REPOSITORY = Path(__file__).resolve().parent.parent
SAMPLE = 8


def versus(work: str, ours: float, stock: float) -> None:
    row(work, ours, stock, f"{stock / ours:.1f}x")


def beside_stock(folder: Path, label: str, homework: Homework, students: int) -> None:
    """Stock is timed on one student and on a sample, and only its time per student is scaled."""
    ours = plain_course(folder / "ours", homework, students)
    one = plain_course(folder / "one", homework, 1)
    sample = plain_course(folder / "sample", homework, SAMPLE)

    def stock(*command: str) -> tuple[float, float]:
        first, several = (measure(r, "nbgrader", *command, NAME).seconds for r in (one, sample))
        return first, first + (several - first) / (SAMPLE - 1) * (students - 1)

    heading(label, "grader, s", "nbgrader, s", "ratio")
    stock_one, stock_all = stock("autograde")
    graded = measure(ours, "grader", "grade", NAME)
    if not scores(sample) or not scores(sample) <= scores(ours):
        raise SystemExit("The scores differ from nbgrader's.")
    versus(f"grade {students}", graded.seconds, stock_all)
    single = quickest(ours, "grader", "grade", NAME, "--force", "--student", "generated-0000")
    versus("grade one", single, min(stock_one, quickest(one, "nbgrader", "autograde", NAME, "-f")))
    feedback = measure(ours, "grader", "feedback", NAME).seconds
    versus(f"feedback for {students}", feedback, stock("generate_feedback")[1])
    solved = f"source/{NAME}/{NAME}.ipynb"
    checked = quickest(one, "grader", "check", solved)
    versus("check", checked, quickest(one, "nbgrader", "validate", solved))
    again = measure(ours, "grader", "grade", NAME).seconds
    notebooks = sorted(ours.glob(f"autograded/*/{NAME}/*.ipynb"))[:20]
    timer = [BIN / "python", Path(__file__).with_name("own_time.py"), *notebooks]
    own = float(subprocess.check_output(timer))
    print(f"\nScores equal nbgrader's on its {SAMPLE}. Peak memory: {graded.megabytes:.0f} MB.")
    print(f"Grading again with nothing changed: {again / graded.seconds:.0%} of the first run.")
    share = (graded.seconds - single) / (students - 1) / (own / cores())
    print(f"Own computing: {own:.3f} s each. Start-up aside, grading takes {share:.2f}x that")
    print(f"divided by the {cores()} cores.")


def every_command(root: Path, name: str) -> dict[str, Measured]:
    """On a class that is in submitted/, which first goes through a zip as from an LMS."""
    for folder in root.glob("submitted/*"):
        shutil.move(folder / name, root / "download" / folder.name)
    archive = shutil.make_archive(str(root / "download"), "zip", root / "download")
    shutil.rmtree(root / "submitted")
    commands = {
        "collect": ["collect", name, "--from", archive],
        "grade": ["grade", name],
        "regrade": ["grade", name],
        "feedback": ["feedback", name],
        "report": ["report", name],
        "export": ["export", name, "--out", "grades.csv"],
    }
    return {label: measure(root, "grader", *command) for label, command in commands.items()}


def scale(folder: Path) -> None:
    small, large = (
        every_command(plain_course(folder / str(size), LIGHT, size), NAME) for size in (200, 2000)
    )
    heading("Light notebooks", "200, s", "2,000, s", "time", "200, MB", "2,000, MB", "memory")
    for label in small:
        a, b = small[label], large[label]
        time, memory = f"{b.seconds / a.seconds:.1f}x", f"{b.megabytes / a.megabytes:.2f}x"
        row(label, a.seconds, b.seconds, time, round(a.megabytes), round(b.megabytes), memory)


def course(folder: Path) -> None:
    steps = ["release", "audit", "check", "grade one", "collect", "grade", "regrade", "feedback"]
    heading("Class of 60, s", *steps, "report", "export", "stock release", "stock validate")
    for name in sorted(path.parent.name for path in REPOSITORY.glob("source/*/*.ipynb")):
        root = folder / name
        shutil.copytree(REPOSITORY / "source", root / "source")
        (root / "nbgrader_config.py").touch()
        stock = [measure(root, "nbgrader", "generate_assignment", name)]
        ours = [measure(root, "grader", step, name) for step in ("release", "audit")]
        measure(root, "grader", "simulate", name, "--students", 60)
        notebook = min(root.glob(f"submitted/*/{name}/*.ipynb"))
        ours.append(measure(root, "grader", "check", notebook, may_fail=True))
        stock.append(measure(root, "nbgrader", "validate", notebook))
        alone = shutil.copytree(root, folder / f"{name}-alone")
        ours.append(measure(alone, "grader", "grade", name, "--student", notebook.parts[-3]))
        row(name, *(each.seconds for each in (*ours, *every_command(root, name).values(), *stock)))


def audit(folder: Path) -> None:
    shutil.copytree(REPOSITORY / "source", folder / "source")
    measure(folder, "grader", "release", "knn")
    measure(folder, "grader", "simulate", "knn", "--students", 10)
    heading("knn", "grader, s", "nbgrader, s", "ratio")
    stock = measure(folder, "nbgrader", "autograde", "knn").seconds
    versus(
        "audit, beside autograde of 10", measure(folder, "grader", "audit", "knn").seconds, stock
    )


def start(folder: Path) -> None:
    heading("Start-up", "grader, s", "nbgrader --version, s", "ratio")
    stock = quickest(folder, "nbgrader", "--version")
    versus("grader --help", quickest(folder, "grader", "--help"), stock)
    versus("import grader", quickest(folder, "python", "-c", "import grader"), stock)


def term(folder: Path) -> None:
    sample = whole_term.graded_sample(folder / "sample", REPOSITORY / "source")
    roots = [whole_term.write_term(folder / str(size), sample, size) for size in (1, 8)]
    heading("300 students, CPU s", "one assignment", "eight", "ratio")
    for label, seconds in {
        "status": lambda root: whole_term.cpu_seconds(root, "status"),
        "export": lambda root: whole_term.cpu_seconds(root, "export", "--out", "grades.csv"),
        "overview": whole_term.overview_seconds,
        "its check": lambda root: whole_term.overview_seconds(root, "?anew=yes"),
    }.items():
        one, eight = map(seconds, roots)
        row(label, one, eight, f"{eight / one:.1f}x")


PARTS: dict[str, Callable[[Path], None]] = {
    "light": lambda folder: beside_stock(folder, "Light", LIGHT, 200),
    "heavy": lambda folder: beside_stock(folder, "Heavy", HEAVY, 60),
    "stdlib": lambda folder: beside_stock(folder, "Standard library", STANDARD_LIBRARY, 200),
    "scale": scale,
    "course": course,
    "term": term,
    "audit": audit,
    "start": start,
}

if __name__ == "__main__":
    if not set(sys.argv[1:]) <= PARTS.keys():
        sys.exit(f"The parts are {', '.join(PARTS)}.")
    for part in sys.argv[1:] or PARTS:
        with tempfile.TemporaryDirectory() as scratch:
            PARTS[part](Path(scratch))
