"""Record a release in the gradebook, with the marks following their cells."""

from collections.abc import Iterator, Mapping

from grader.assignment.snapshot import Assignment, last_snapshot, with_sources
from grader.course.late_policy import LatePolicy
from grader.gradebook import releases
from grader.gradebook.entries import Entry
from grader.gradebook.outline import Role, read_outline, save_outline
from grader.notebook.document import Notebook
from grader.record.marking.carried_rubrics import take_rubrics
from grader.record.transactions import Edit
from grader.release.successors import successors


def record_release(edit: Edit, assignment: Assignment, tested: Mapping[str, Notebook]) -> list[str]:
    """Returns the grade ids of the cells that went with marks or comments on them.

    `tested` has the hidden tests and no solutions, which is how the gradebook keeps cells.
    """
    course, connection, name = edit.course, edit.connection, assignment.name
    last = last_snapshot(course, name)
    before = (
        {n: with_sources(each, last.tests[n]) for n, each in last.release.items()} if last else {}
    )
    carried = successors(edit.outline, before, tested)
    gone = [role for role in edit.outline.roles if role not in carried]
    # The log keeps what a person had entered there.
    lost = {grade_id for entry in edit.entries() for grade_id in _take_out(entry, gone)}
    for old, new in {(role.key, key) for role, key in carried.items()}:
        edit.log("name of the cell", "/".join(old), "/".join(new))
    save_outline(connection, edit.outline, tested, carried)
    edit.outline = read_outline(connection, name)
    take_rubrics(edit)
    edit.log(
        "release", (releases.snapshot_digest(connection, name) or "")[:8], assignment.digest[:8]
    )
    releases.save_snapshot_digest(connection, name, assignment.digest)
    has_work = course.students(name) or releases.assignment_names(connection)[name]
    if not has_work and not releases.is_policy_chosen(connection, name):
        releases.save_late_policy(connection, name, LatePolicy.configured(course))
    return sorted(lost)


def _take_out(entry: Entry, gone: list[Role]) -> Iterator[str]:
    for role in gone:
        row = entry.scores.pop(role.key, None) if role.takes_score else None
        comment = entry.comments.pop(role.key, "") if role.takes_comment else ""
        if comment or (row and row.has_mark):
            yield role.grade_id
