"""What `grade` and `check` print."""

import json
import sys
import time
from collections import Counter
from collections.abc import Callable, Collection, Iterator, Sequence
from contextlib import contextmanager
from textwrap import indent
from typing import TYPE_CHECKING

import typer

from grader.course.config import Course
from grader.course.nbgrader_settings import ignored_settings
from grader.record.result import CellScore, Status
from grader.reports.distribution import distribution
from grader.terminal import printable

if TYPE_CHECKING:
    from grader.grading.batch import Batch

LISTED = 20
BANDS = 5
LONG_SECONDS = 8


def say(text: str = "", colour: str | None = None) -> None:
    typer.secho("\n".join(map(printable, text.split("\n"))), fg=colour)


@contextmanager
def progress_bar(name: str) -> Iterator[Callable[[int, int], None] | None]:
    if not sys.stderr.isatty():
        yield None
        return
    from rich.console import Console
    from rich.markup import escape
    from rich.progress import MofNCompleteColumn, Progress

    columns = (*Progress.get_default_columns(), MofNCompleteColumn())
    with Progress(*columns, console=Console(stderr=True), transient=True) as bar:
        task = bar.add_task(f"Grading {escape(name)}", total=None)
        yield lambda done, total: bar.update(task, completed=done, total=total)


@contextmanager
def stages() -> Iterator[Callable[[str], None]]:
    """Shows the stage that a command is at: always on a terminal, and in a log if it takes long."""
    if sys.stderr.isatty():
        from rich.console import Console

        with Console(stderr=True).status("") as status:
            yield status.update
        return
    started = time.monotonic()

    def log(stage: str) -> None:
        if (seconds := time.monotonic() - started) > LONG_SECONDS:
            print(f"{stage} ({seconds:.0f} s so far)", file=sys.stderr)

    yield log


def print_batch(course: Course, name: str, batch: "Batch", students: Collection[str]) -> None:
    from grader.record.class_figures import ClassFigures
    from grader.record.grades import read_grades

    if not (batch.graded or batch.unchanged or batch.failed):
        say(f"Nobody has handed in {name}. Submissions go to", "yellow")
        say(f"{course.folder('submitted', name, '<student>')}, or come by `grader collect {name}`.")
        return
    earned, points, attention, statuses = {}, 0.0, [], Counter[str]()
    figures = ClassFigures()
    for grade in read_grades(course, name, students):
        statuses[grade.status] += 1
        figures.add(grade)
        if (result := grade.result) and grade.student not in batch.failed:
            earned[grade.student], points = result.earned, result.automatic_points
        absent = result and grade.status in (Status.UNREADABLE, Status.MISSING)
        reasons = [*grade.attention, *(result.repairs[-1:] if result and absent else ())]
        if reasons and grade.student not in batch.failed:
            attention.append(f"{grade.student}: {'; '.join(r.rstrip('.') for r in reasons)}")
    say(f"{name}: {len(batch.graded)} graded, {len(batch.unchanged)} unchanged", "green")
    if len(earned) <= 2 * BANDS:
        _print_points(earned, points)
    if figures.scores[1:]:
        say(f"\n{figures.handed_in} handed in. {figures.summary}")
    if len(earned) > 2 * BANDS and figures.scores:
        _print_spread(figures.scores, figures.out_of)
    say("\nStatus: " + ", ".join(f"{count} {status}" for status, count in statuses.most_common()))
    _print_list("Tests that the solution itself fails", batch.solution_fails, "yellow")
    moved = [f"{who}: {old:g} → {new:g}" for who, (old, new) in sorted(batch.moved.items())]
    _print_list("Scores that moved", moved, "cyan", limit=len(moved))
    _print_list(f"Need attention (all in `grader report {name}`)", attention, "yellow")
    if statuses[Status.HELD]:
        say("`grader status` shows how to settle each hold.", "yellow")
    _print_list("Settings of nbgrader that have no effect here", ignored_settings(course), "yellow")
    failed = [f"{who}: {why}" for who, why in sorted(batch.failed.items())]
    _print_list("Not graded, through no fault of theirs (run this again)", failed, "red")


def _print_points(earned: dict[str, float], points: float) -> None:
    if earned and points:
        width = max(map(len, earned))
        say(f"\nAutomatic points, of {points:g}")
        for student, score in earned.items():
            say(f"  {student:{width}}  {round(score, 2):g}")


def _print_spread(scores: Sequence[float], points: float) -> None:
    spread = distribution(scores, points, BANDS)
    for band, count in reversed(list(enumerate(spread.counts))):
        bar = "█" * -(-30 * count // max(spread.counts))
        say(f"  {100 * band // BANDS:3}-{100 * (band + 1) // BANDS:3}%  {count:4}  {bar}")


def _print_list(title: str, lines: Sequence[str], colour: str, limit: int = LISTED) -> None:
    if lines:
        say(f"\n{title}:", colour)
        for line in lines[:limit]:
            say("  " + " ".join(line.split()))
        if lines[limit:]:
            say(f"  and {len(lines) - limit} more")


def print_json(course: Course, name: str, batch: "Batch", students: Collection[str]) -> None:
    from grader.record.grades import read_grades

    rows = [
        {
            "student": grade.student,
            "status": grade.status,
            "automatic": grade.result.earned if grade.result else None,
            "total": grade.total if grade.final else None,
            "points": grade.points,
            "scores": [
                {"notebook": m.notebook, "grade_id": m.grade_id, "earned": m.earned}
                for m in grade.cells
            ],
            "repairs": grade.result.repairs if grade.result else (),
            "attention": grade.attention,
        }
        for grade in read_grades(course, name, students)
    ]
    typer.echo(json.dumps({"assignment": name, **vars(batch), "students": rows}))


def print_scores(scores: Sequence[CellScore]) -> bool:
    """Returns whether every visible test passes."""
    title = None
    for score in scores:
        if (heading := score.title or score.grade_id) != title:
            say("\n" * (title is not None) + (title := heading))
        if score.manual:
            is_open = score.blank and score.answer_ids
            say("  - Not answered yet." if is_open else "  - A person will mark this.")
        for verdict in score.verdicts:
            text = indent(verdict.text(detail=not score.blank, hint=not score.blank), "  ")
            first, _, explanation = text.partition("\n")
            say(first, "green" if verdict.passed else "red")
            if explanation:
                say(explanation)
    passes = [verdict.passed for score in scores for verdict in score.verdicts]
    say(f"\n{sum(passes)} of {len(passes)} visible tests pass. Grading may run hidden ones too.")
    return all(passes)
