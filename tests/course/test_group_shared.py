"""With nbgrader's `groupshared`, the members of a Unix group can each do every step."""

import os
import pwd

import pytest
from courses import answer, auto_scores, graded, hand_in, make_course, run
from hub.people import accounts, as_user, shared_folder

CELLS = [answer("q", "x = 1"), graded("t", 1, "assert x == 1")]


@pytest.mark.slow
def test_one_assistant_carries_on_where_another_stopped():
    with shared_folder() as folder, accounts(folder, "ann", "ben") as (ann, ben):
        root = make_course(folder / "course", CELLS, "c.CourseDirectory.groupshared = True")
        staff = pwd.getpwnam(ann).pw_gid
        os.chown(root, -1, staff)
        root.chmod(0o2770)

        def steps(user, answer):
            options = as_user(user) | {"extra_groups": [staff], "umask": 0o022}
            run(root, "grader", "release", "hw", **options)
            hand_in(root, "student", {"q": answer})
            for step in ("grade", "feedback", "report"):
                run(root, "grader", step, "hw", **options)
            return auto_scores(root)["student"]["t"]

        assert (steps(ann, "x = 0"), steps(ben, "x = 1")) == (0, 1)
        assert not (root / ".grader").stat().st_mode & 0o007
