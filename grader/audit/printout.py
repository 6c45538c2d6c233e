"""An audit, for the terminal."""

from textwrap import indent, shorten

from rich import box
from rich.console import Console
from rich.table import Table
from rich.text import Text

from grader.audit.findings import Audit, Finding, Tally, Trial
from grader.audit.variations.search import WeakSpot
from grader.terminal import printable

MOST_DETAILS = 6


def print_audit(console: Console, audit: Audit) -> None:
    table = Table("question", title=audit.assignment, title_justify="left", box=box.SIMPLE_HEAD)
    for trial in Trial:
        table.add_column(trial, justify="right", no_wrap=True)
    table.collapse_padding, table.pad_edge = True, False
    for question, tally in audit.questions.items():
        table.add_row(Text(question), *(_cell(tally, trial) for trial in Trial))
    console.print(table)
    for finding in audit.findings:
        _print_finding(console, finding, audit.assignment)
    for spot in audit.weak_spots:
        count, some = len(spot.authors), ", ".join(spot.authors[:MOST_DETAILS])
        said = f"? {spot.exercise.label} has full marks, yet {spot.summary}"
        console.print(said, style="bold yellow", soft_wrap=True)
        console.print(printable(f"  {count} handed in: {some}{', …' * (count > MOST_DETAILS)}"))
        _print_spot(console, spot)
        console.print()
    for note in audit.notes:
        console.print(f"Note: {note}", soft_wrap=True)
    console.print(_summary(audit), style="green" if audit.passed else "red", soft_wrap=True)
    console.print()


def _cell(tally: Tally, trial: Trial) -> Text:
    run, good = tally.run[trial], tally.as_expected[trial]
    excused = tally.equivalent if trial is Trial.MUTANT else 0
    counts = f"{good}+{excused}/{run}" if excused else f"{good}/{run}"
    if not run:
        return Text("-", "dim")
    return Text(counts) if good + excused == run else Text(f"✗ {counts}", "bold red")


def _print_finding(console: Console, finding: Finding, name: str) -> None:
    def show(text: str, style: str = "") -> None:
        # Wrapping would break the lines that are meant to be pasted.
        console.print(text, style=style, soft_wrap=True)

    show(f"✗ {finding.question}", "bold red")
    show(f"  {finding.problem}")
    for detail in finding.details[:MOST_DETAILS]:
        show(f"    {shorten(detail, 400)}")
    if (more := len(finding.details) - MOST_DETAILS) > 0:
        show(f"    and {more} more")
    if finding.survivor:
        show(indent("\n".join(finding.survivor.before), "    - "), "red")
        show(indent("\n".join(finding.survivor.after), "    + "), "green")
    if finding.spot:
        _print_spot(console, finding.spot)
    if finding.survivor:
        advice = "Or" if finding.spot else "Add a test that does or"
        show(f"  {advice}, if both are right, put this in {name}.answers.py:")
        show(finding.excuse.rstrip(), "cyan")
    console.print()


def _print_spot(console: Console, spot: WeakSpot) -> None:
    for line in [*spot.call.split("\n"), *spot.difference.split("\n")]:
        console.print(f"    {printable(line)}", soft_wrap=True)
    console.print(f"  To test for it, put this in {spot.exercise.tests[-1]}:", soft_wrap=True)
    console.print(spot.check, style="cyan", soft_wrap=True)


def _summary(audit: Audit) -> str:
    count, total = len(audit.findings), audit.total
    verdict = "passed" if audit.passed else f"{count} finding{'s' * (count > 1)}"
    if not total.run[Trial.MUTANT]:
        return f"{audit.assignment}: {verdict}."
    return (
        f"{audit.assignment}: {verdict}. The tests caught {total.as_expected[Trial.MUTANT]} of "
        f"{total.run[Trial.MUTANT]} mutants ({audit.caught_share:.1%}); "
        f"{total.equivalent} excused as equivalent."
    )
