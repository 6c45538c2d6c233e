"""`grader group` and `grader adjust` for the staff, and `grader partner` for students."""

from __future__ import annotations

from typing import TYPE_CHECKING, Annotated

import typer

from grader.cli.record import Student, points
from grader.errors import GraderError

if TYPE_CHECKING:
    from grader.record.actions.group_changes import Regrouping

app = typer.Typer()


@app.command()
def group(
    assignment: str,
    students: Annotated[
        list[str] | None, typer.Argument(help="The members: ids, email addresses or names.")
    ] = None,
    *,
    name: Annotated[str, typer.Option(help="By default, a number.")] = "",
    alone: Annotated[
        bool, typer.Option("--alone", help="Take these students out of their groups.")
    ] = False,
    like: Annotated[
        str, typer.Option(metavar="ASSIGNMENT", help="Take the groups of another assignment.")
    ] = "",
    size: Annotated[
        int | None,
        typer.Option(
            metavar="N", help="Let students on the hub form groups of up to N. 0 ends it."
        ),
    ] = None,
    yes: Annotated[bool, typer.Option("--yes", help="Do it though grades change.")] = False,
) -> None:
    """List an assignment's groups, or make these students one."""
    from grader.cli.summary import say
    from grader.course.config import Course
    from grader.exchange.operations import update_students
    from grader.exchange.services import partners
    from grader.gradebook.memberships import Group
    from grader.gradebook.students import find_student
    from grader.record.actions import group_changes

    if (like and students) or ((alone or name) and not students) or (alone and name):
        raise typer.BadParameter("give students, with --name or --alone if you like; or --like.")
    course = Course.load()
    work = course.require(assignment)
    if size is not None:
        partners.set_size(course, work, size)
        say(partners.size_in_words(work, size))
    ids = tuple(dict.fromkeys(find_student(course, work, each).id for each in students or ()))
    if len(ids) == 1 and not alone:
        raise typer.BadParameter("a group has two members or more. To leave one, add --alone.")
    if like:
        outcome = group_changes.copy_groups(course, work, course.require(like), may_move_grades=yes)
    elif ids:
        formed = [] if alone else [Group(name, ids)]
        outcome = group_changes.set_groups(course, work, formed, ids * alone, may_move_grades=yes)
    else:
        outcome = group_changes.Regrouping(
            [*dict.fromkeys(group_changes.read_groups(course, work).values())]
        )
    if like or ids:
        update_students(course)
    for each in outcome.groups:
        if not ids or {*each.members} & {*ids, *outcome.changed}:
            say(f"{each.name}: {', '.join(each.members)}")
    if not outcome.groups:
        say(f"{work} has no groups.")
    elif left := sorted({*outcome.changed} - {m for each in outcome.groups for m in each.members}):
        say(f"Now alone: {', '.join(left)}")
    show_moves(outcome)


def show_moves(outcome: Regrouping) -> None:
    from grader.cli.summary import say

    if lines := outcome.lines():
        say("The groups changed after grading. `grader status` shows what is left to do.", "yellow")
        for line in lines:
            say(f"  {line}")


# So that -2 is a number of points, and no option.
@app.command(context_settings={"ignore_unknown_options": True})
def adjust(
    assignment: str,
    student: Student,
    by: Annotated[
        float, typer.Argument(parser=points, metavar="POINTS", help="Such as -2. 0 takes it back.")
    ],
    reason: Annotated[str, typer.Option(help="For the log and this student's feedback.")] = "",
) -> None:
    """Add points to one student's total, or take some off, and leave their partners' alone."""
    from grader.course.config import Course
    from grader.gradebook.students import find_student
    from grader.record.actions import group_changes
    from grader.record.grades import read_grades

    course = Course.load()
    name = course.require(assignment)
    person = find_student(course, name, student)
    group_changes.adjust(course, name, person.id, by, reason)
    for grade in read_grades(course, name, [person.id]):
        total = f"{grade.total:g} of {grade.points:g}, " if grade.has_score else ""
        typer.echo(f"{person}: {total}{grade.status}.")


@app.command()
def partner(
    assignment: str,
    who: Annotated[str, typer.Argument(help="A user name. To agree, name who asked you.")] = "",
    decline: Annotated[
        bool, typer.Option("--decline", help="Say no to them, or take your request back.")
    ] = False,
    leave: Annotated[bool, typer.Option("--leave", help="Leave your group.")] = False,
    course: Annotated[str, typer.Option(metavar="ID", help="If you are in several.")] = "",
) -> None:
    """For students on a hub: see your group, ask somebody to work with you, or agree."""
    from pathlib import Path

    from grader.cli.summary import say
    from grader.panel.catalogue import Catalogue
    from grader.student import teamwork

    if (leave and who) or (decline and not who):
        raise typer.BadParameter("give a user name, with or without --decline; or give --leave.")
    listed = Catalogue(Path.cwd()).listing().assignments
    found = [own for key, own in listed.items() if key[1] == assignment and course in ("", key[0])]
    if len(found) != 1:
        problem = "several of your courses have" if found else "you have no assignment"
        advice = "Name one with --course." if found else "`nbgrader list` shows those you have."
        raise GraderError(f"{problem} {assignment!r}.\n{advice}")
    if not (who or leave):
        for line in teamwork.standing(found[0].notice):
            say(line)
        return
    reply = teamwork.ask(found[0], "leave" if leave else "decline" if decline else "invite", who)
    if not reply.granted:
        raise GraderError(reply.text)
    say(reply.text)
