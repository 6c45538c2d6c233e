"""Groups through the server's forms."""

from courses import hand_in
from serving import serving

RIGHT = {"double": "def double(x): return 2 * x", "why": "Ours."}


def test_groups_are_read_counted_once_adjusted_and_parted_only_after_a_question(root, tmp_path):
    (sheet := tmp_path / "teams.csv").write_text("id,team\nann,<b>\nbob,<B>\ncy,\ndi,\n")
    hand_in(root, "ann", RIGHT, "paper")
    with serving(root) as staff:
        assert "0 groups" in staff.page("a/paper/groups")
        said = staff.submit("a/paper/groups/roster", roster=staff.upload(sheet))["notice"]
        assert "Groups: 1 with 2 members." in said
        assert "two members or more" in staff.submit("a/paper/groups", 400, members="cy")["error"]
        staff.submit("a/paper/groups", members="cy, di", title="Late owls")
        assert (
            "Groups: 2 with 2 members." in staff.submit("a/hw/groups/copy", other="paper")["notice"]
        )
        assert "1 graded" in staff.run("a/paper/grade")
        assert "1 answer to mark" in staff.page("a/paper")

        staff.submit("a/paper/adjust", student="bob", points="-1,5", reason="Away.")
        page = staff.page("a/paper/groups")
        assert "Adjusted by -1.5. Away." in page and "<td>&lt;b&gt;</td>" in page
        assert '<input type="hidden" name="student" value="bob">' in page
        question = staff.submit("a/paper/groups/leave", 409, student="bob")["confirm"]
        assert "bob: 1.5 points so far → held" in question
        assert "2 groups" in staff.page("a/paper/groups")
        staff.submit("a/paper/groups/leave", student="bob", confirmed="yes")
        assert "1 grade held" in staff.page("a/paper")
