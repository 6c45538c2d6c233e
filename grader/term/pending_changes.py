"""Compare term.toml with the settings in force, and put it in force."""

from dataclasses import dataclass
from datetime import datetime

from grader.course import clock
from grader.course.config import Course
from grader.course.late_policy import LatePolicy
from grader.course.term_file import TERM_FILE, TermFile, read_term
from grader.course.term_rules import Category, Rules, Window
from grader.errors import GraderError
from grader.gradebook import database, releases, schedules
from grader.gradebook.database import Connection
from grader.record.transactions import read_schedule, transaction
from grader.term.changes import Change, Unconfirmed, changing

Settings = dict[tuple[str, str], str]
"""Each setting in words, by its assignment, if it has one, and its name."""
LATE = "late policy"


@dataclass(frozen=True)
class Plan:
    rules: Rules
    windows: dict[str, Window]
    dues: dict[str, datetime]
    policies: dict[str, LatePolicy]

    def in_words(self, course: Course) -> Settings:
        rules, words = self.rules, dict[tuple[str, str], str]()
        words["", "slip days"] = str(rules.slip_days or "")
        words["", "pass mark"] = "" if rules.pass_mark is None else f"{rules.pass_mark:g}%"
        for name, category in rules.categories.items():
            words["", f"category {name}"] = _category(category)
        scale = sorted(rules.scale, key=rules.scale.__getitem__, reverse=True)
        words["", "scale"] = ", ".join(f"{grade} from {rules.scale[grade]:g}%" for grade in scale)
        for name in sorted(
            {*self.windows, *self.dues, *self.policies},
            key=lambda name: (self.dues.get(name, datetime.max), name),
        ):
            window = self.windows.get(name, Window())
            times = {
                "opens": window.opens,
                "due date": self.dues.get(name),
                "closes": window.closes,
            }
            for what, time in times.items():
                words[name, what] = clock.show_time(course, time) if time else ""
            words[name, "time limit"] = f"{window.minutes:g} minutes" if window.minutes else ""
            words[name, "slip days"] = (
                "" if window.slip_days is None else f"at most {window.slip_days}"
            )
            words[name, LATE] = str(self.policies.get(name, ""))
        return {key: text for key, text in words.items() if text}


def in_force(course: Course) -> Plan:
    if not database.exists(course):
        return Plan(Rules(), {}, {}, {})
    with transaction(course) as connection:
        return _read(course, connection)


def pending(course: Course) -> list[tuple[str, str]]:
    """The settings in which the file differs from what is in force."""
    old = in_force(course)
    before, after = old.in_words(course), _planned(course, old, read_term(course)).in_words(course)
    return [key for key in before | after if before.get(key) != after.get(key)]


def apply(change: Change, text: str | None = None) -> None:
    """Put the course's file in force, or else `text`, which the caller is to make that file."""
    course, connection = change.course, change.connection
    term = read_term(course, text)
    for name in term.windows:
        change.add_assignment(name, LatePolicy.configured(course, term.late))
    old = _read(course, connection)
    new = _planned(course, old, term)
    schedules.save_rules(connection, new.rules)
    for name in {*old.windows, *new.windows}:
        schedules.save_window(connection, name, new.windows.get(name, Window()))
    for name, due in term.dues.items():
        releases.save_due(connection, name, due)
    for name, policy in new.policies.items():
        if policy != old.policies[name]:
            releases.save_late_policy(connection, name, policy)
    before, after = old.in_words(course), new.in_words(course)
    for key in before | after:
        change.log(key[1], before.get(key, ""), after.get(key, ""), key[0])


def set_late_policy(change: Change, name: str, policy: LatePolicy) -> None:
    old = read_schedule(change.course, change.connection, name).policy
    releases.save_late_policy(change.connection, name, policy, is_chosen=True)
    zones = [f" ({one.timezone})" * (old.timezone != policy.timezone) for one in (old, policy)]
    change.log(LATE, f"{old}{zones[0]}", f"{policy}{zones[1]}", name)


def take_up(course: Course, name: str) -> None:
    """Before a release: a plan that was never put in force must not let an exam out early."""
    if not (course.root / TERM_FILE).exists() or not (differences := pending(course)):
        return
    try:
        with changing(course) as change:
            apply(change)
    except Unconfirmed:
        if any(assignment == name and what != LATE for assignment, what in differences):
            raise GraderError(
                f"{TERM_FILE} has other times for {name} than are in force, and changes that move "
                "grades.\nSee them with `grader term`, put them in force, and release again."
            ) from None


def _read(course: Course, connection: Connection) -> Plan:
    known, names = (
        schedules.read_schedules(course, connection),
        releases.assignment_names(connection),
    )
    return Plan(
        schedules.read_rules(connection),
        schedules.read_windows(connection),
        {name: one.due for name, one in known.items() if one.due},
        {name: known[name].policy for name in names},
    )


def _planned(course: Course, old: Plan, term: TermFile) -> Plan:
    """A due date or a late policy that the file is silent on stays as it is."""
    policies = dict.fromkeys(old.policies, LatePolicy.configured(course, term.late))
    return Plan(
        term.rules, term.windows, old.dues | term.dues, policies if term.late else old.policies
    )


def _category(category: Category) -> str:
    items = [
        *category.assignments,
        *(f"{name} (imported, of {most:g})" for name, most in category.imported.items()),
    ]
    words = [f"{category.weight:g}% for {', '.join(items)}"]
    words += ["by points"] * category.by_points
    words += [f"the lowest {category.drop_lowest} dropped"] * bool(category.drop_lowest)
    words += [] if category.pass_mark is None else [f"pass mark {category.pass_mark:g}%"]
    return "; ".join(words)
