"""The part of the hub's set-up that runs as the course's own account.

Staff can edit nbgrader_config.py and everything else in the course, so root must neither run
that file nor write there. `site.set_up` starts this module and reads the last line it prints.
"""

import json
import stat
import sys
from pathlib import Path

from grader.course.config import CONFIG_FILE, Course
from grader.course.roster.sheet import read_roster
from grader.errors import GraderError
from grader.exchange import folders, operations
from grader.gradebook.students import enrol, enrolled


def prepare(root: Path, sheet: Path | None) -> dict[str, str | list[str]]:
    course = Course.load()
    course.root.chmod(stat.S_IMODE(course.root.stat().st_mode) & ~folders.outsiders(course))
    if not operations.is_custom(course):
        folders.link(course, root)
        if (own := folders.course_folder(course).parent).resolve() != root.resolve():
            raise GraderError(
                f"the course's {CONFIG_FILE} has its exchange in {own}, but the hub in {root}.\n"
                f'Remove c.Exchange.root there, or pass exchange="{own}" to set_up.'
            )
        folders.prepare(course)
    if sheet:
        enrol(course, read_roster(sheet))
    return {"course_id": course.course_id, "students": [one.id for one in enrolled(course)]}


if __name__ == "__main__":
    try:
        answer = prepare(Path(sys.argv[1]), Path(sys.argv[2]) if sys.argv[2] else None)
    except (GraderError, OSError) as error:
        sys.exit(str(error))
    print("\n" + json.dumps(answer))
