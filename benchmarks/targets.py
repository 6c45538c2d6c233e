"""Time whole commands beside an earlier version of grader, and check that the scores agree."""

import argparse
import json
import random
import re
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from pathlib import Path

from measurement import Measured, heading, measure, row, scores
from plain_courses import (
    HEAVY,
    LIGHT,
    NAME,
    SLOW_SETUP,
    STANDARD_LIBRARY,
    Homework,
    plain_course,
    write_class,
    write_source,
)

REPOSITORY = Path(__file__).resolve().parent.parent
STOCK_SAMPLE = 5


def total(runs: Iterable[Measured]) -> Measured:
    found = list(runs)
    seconds, cpu = sum(run.seconds for run in found), sum(run.cpu for run in found)
    return Measured(seconds, cpu, max(run.megabytes for run in found))


@dataclass
class Benchmark:
    options: argparse.Namespace
    folder: Path
    baseline_five: Measured | None = None
    differences: list[str] = field(default_factory=list)

    def report(self, work: str, ours: Measured, other: Measured | None, agreement: str) -> None:
        beside: list[object] = [""] * 4
        if other:
            ratios = other.seconds / ours.seconds, other.cpu / ours.cpu
            beside = [other.seconds, other.cpu, *(f"{ratio:.1f}x" for ratio in ratios)]
        row(work, ours.seconds, ours.cpu, *beside, agreement)

    def agreement(self, work: str, ours: Path, other: Path) -> str:
        found, expected = scores(ours), scores(other)
        differing = sorted(found ^ expected, key=str) if found else ["nothing was graded"]
        self.differences += [f"{work}: {each}" for each in differing]
        return "DIFFER" if differing else f"{len(found)} equal"

    def beside_baseline(self, work: str, root: Path, name: str) -> tuple[Measured, Measured]:
        """Both versions grade a copy of one course."""
        theirs = shutil.copytree(root, f"{root}-baseline")
        other = measure(Path(theirs), self.options.baseline, "grade", name)
        ours = measure(root, "grader", "grade", name)
        self.report(work, ours, other, self.agreement(work, root, Path(theirs)))
        return ours, other

    def beside_plain_run(self, work: str, root: Path, name: str) -> str:
        if not self.options.verify:
            return "not compared"
        plain = Path(shutil.copytree(root, tempfile.mkdtemp(dir=self.folder), dirs_exist_ok=True))
        with (plain / "nbgrader_config.py").open("a") as config:
            config.write("\nc.Grader.shortcuts = False\n")
        measure(plain, "grader", "grade", name, "--force")
        return self.agreement(work, root, plain)

    def simulated(self, source: Path, name: str, students: int, program: str | Path) -> Path:
        root = Path(tempfile.mkdtemp(dir=self.folder))
        shutil.copytree(source, root / "source")
        (root / "nbgrader_config.py").write_text('c.CourseDirectory.course_id = "benchmark"\n')
        measure(root, program, "release", name)
        measure(root, program, "simulate", name, "--students", students)
        return root

    def names(self, source: Path) -> list[str]:
        found = sorted({path.parent.name for path in source.glob("*/*.ipynb")})
        return [name for name in found if name in (self.options.assignment or found)]

    def five(self) -> None:
        """The assignments as they were at the baseline, which also releases and simulates them."""
        source, students = self.folder / "source", self.options.students
        archive = ["git", "-C", REPOSITORY, "archive", self.options.revision, "source"]
        subprocess.run(
            ["tar", "-xC", self.folder], input=subprocess.check_output(archive), check=True
        )
        runs = []
        for name in self.names(source):
            root = self.simulated(source, name, students, self.options.baseline)
            runs.append(self.beside_baseline(f"{name} as it was, {students}", root, name))
        self.baseline_five = total(other for _, other in runs)
        self.report("All as they were", total(ours for ours, _ in runs), self.baseline_five, "")

    def today(self) -> None:
        """Today's assignments, beside the baseline's total from `five`."""
        runs, students = [], self.options.students
        for name in self.names(REPOSITORY / "source"):
            root = self.simulated(REPOSITORY / "source", name, students, "grader")
            runs.append(measure(root, "grader", "grade", name))
            work = f"{name} today, {students}"
            self.report(work, runs[-1], None, self.beside_plain_run(work, root, name))
        self.report("All of today's", total(runs), self.baseline_five, "")

    def plain(self, label: str, homework: Homework, students: int) -> Measured:
        root = plain_course(self.folder / label, homework, students)
        return self.beside_baseline(f"{label}, {students}", root, NAME)[0]

    def setup(self) -> None:
        self.plain("Slow set-up", SLOW_SETUP, self.options.setup_students)

    def heavy(self) -> None:
        self.plain("Heavy", HEAVY, self.options.heavy_students)

    def light(self) -> None:
        """nbgrader is timed on one student and on a few, and its time per student is scaled."""
        students = self.options.light_students
        ours = self.plain("Light", LIGHT, students)
        roots = [plain_course(self.folder / f"stock-{n}", LIGHT, n) for n in (1, STOCK_SAMPLE)]
        one, few = (measure(root, "nbgrader", "autograde", NAME) for root in roots)
        share = (students - 1) / (STOCK_SAMPLE - 1)
        seconds = one.seconds + (few.seconds - one.seconds) * share
        scaled = Measured(seconds, one.cpu + (few.cpu - one.cpu) * share, 0)
        unmatched = scores(roots[1]) - scores(self.folder / "Light")
        self.differences += [f"nbgrader: {each}" for each in unmatched]
        self.report("Light, beside nbgrader", ours, scaled, "DIFFER" if unmatched else "equal")

    def regrade(self) -> None:
        """Beside the first grading of the same class."""
        name, students = self.options.regraded, self.options.regrade_students
        root = self.simulated(REPOSITORY / "source", name, students, "grader")
        first = measure(root, "grader", "grade", name)
        self.report(f"{name}, first grading of {students}", first, None, "")
        edits = {
            "After a reworded hint": (r'hint="', 'hint="Think again. '),
            "After a changed check": (r"\n    expect\(", "\n    expect(1).equal()\n    expect("),
        }
        for work, (old, new) in edits.items():
            _edit_middle_test(root / "source" / name / f"{name}.ipynb", old, new)
            measure(root, "grader", "release", name)
            again = measure(root, "grader", "grade", name)
            self.report(work, again, first, self.beside_plain_run(work, root, name))

    def data(self) -> None:
        """Each at a quarter of the size too, to show how the time grows."""
        heading("Course data", "release, s", "CPU s", "MB", "grade two, s", "autograded/, MB")
        for share in (4, 1):
            self._release(
                f"{self.options.megabytes // share} MB", self.options.megabytes // share, 0
            )
        for share in (4, 1):
            self._release(f"{self.options.files // share} files", 0, self.options.files // share)

    def _release(self, label: str, megabytes: int, files: int) -> None:
        root, dice = self.folder / "data", random.Random(0)
        write_source(root, STANDARD_LIBRARY)
        (data := root / "source" / NAME / "data").mkdir()
        block = "".join(f'{n}, {dice.random():.4f}, "name {n}"\n' for n in range(40_000))
        with (data / "table.csv").open("w") as table:
            while table.tell() < megabytes * 10**6:
                table.write(block)
        for number in range(files):
            (data / f"{number}.txt").write_text(str(number))
        released = measure(root, "grader", "release", NAME)
        write_class(root, STANDARD_LIBRARY, 2)
        graded = measure(root, "grader", "grade", NAME)
        if not any(score for _, _, score in scores(root)):
            self.differences.append(f"{label}: nobody earned a point")
        kept = sum(path.lstat().st_size for path in (root / "autograded").rglob("*")) / 2**20
        row(label, released.seconds, released.cpu, round(released.megabytes), graded.seconds, kept)
        shutil.rmtree(root)


def _edit_middle_test(path: Path, old: str, new: str) -> None:
    notebook = json.loads(path.read_text())
    tests = [c for c in notebook["cells"] if c["metadata"].get("nbgrader", {}).get("grade")]
    tests = [cell for cell in tests if re.search(old, "".join(cell["source"]))]
    cell = tests[len(tests) // 2]
    cell["source"] = re.sub(old, new, "".join(cell["source"]), count=1)
    path.write_text(json.dumps(notebook, indent=1))


PARTS: dict[str, Callable[[Benchmark], None]] = {
    part.__name__: part
    for part in (
        *(Benchmark.five, Benchmark.today, Benchmark.setup, Benchmark.regrade),
        *(Benchmark.light, Benchmark.heavy, Benchmark.data),
    )
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("baseline", type=Path, help="the `grader` command of the earlier version")
    parser.add_argument("parts", nargs="*", help=f"some of: {', '.join(PARTS)}")
    parser.add_argument("--revision", default="1fbfc49", help="the commit of the earlier version")
    parser.add_argument("--assignment", action="append", help="only this one, in five and today")
    parser.add_argument("--regraded", default="knn", help="the assignment for regrade")
    parser.add_argument(
        "--verify", action="store_true", help="compare today and regrade with a plain run too"
    )
    sizes = {"students": 40, "setup-students": 60, "regrade-students": 200, "light-students": 200}
    sizes |= {"heavy-students": 60, "megabytes": 1000, "files": 50_000}
    for name, size in sizes.items():
        parser.add_argument(f"--{name}", type=int, default=size, help=f"by default {size}")
    options = parser.parse_intermixed_args()
    options.baseline = options.baseline.absolute()
    if not options.baseline.is_file():
        parser.error(f"there is no command at {options.baseline}")
    if not set(options.parts) <= PARTS.keys():
        parser.error(f"the parts are {', '.join(PARTS)}")
    chosen = [name for name in PARTS if name in (options.parts or PARTS)]
    with tempfile.TemporaryDirectory() as folder:
        benchmark = Benchmark(options, Path(folder))
        if chosen != ["data"]:
            heading("Work", "s", "CPU s", "Beside, s", "CPU s", "Ratio", "Of CPU", "Scores")
        for name in chosen:
            PARTS[name](benchmark)
    sys.exit("\n".join(benchmark.differences) or 0)


if __name__ == "__main__":
    main()
