"""The term's settings, final grades and a student's leaving, through the server's forms."""

import csv
import io
import re
import zipfile
from pathlib import Path

from lms.downloads import collect, exported, grader, right
from serving import serving

SETTINGS = """
[categories.all]
weight = 100
assignments = ["hw"]
imported = { "<oral>" = 10 }
"""


def download(staff, page):
    return staff.get(staff.address + re.search('href="/(jobs/[^"]*/files/[^"]*)"', page)[1]).content


def test_a_term_is_set_up_and_ended_in_the_browser(root, tmp_path):
    times = "id,submitted at\nquirin7,2020-03-02 11:00\nbo,2020-03-01 11:00\n"
    collect({"quirin7.ipynb": right(), "bo.ipynb": right()}, times)
    grader("grade", "hw")
    with serving(root) as staff:
        seen = re.search('name="seen" value="(.*?)"', staff.page("term"))[1]
        assert (
            "slipdays in term.toml"
            in staff.submit("term", 400, seen=seen, text="slipdays = 1")["error"]
        )
        staff.submit("term", seen=seen, text=SETTINGS)
        assert "has changed" in staff.submit("term", 400, seen=seen, text="")["error"]
        asked = staff.submit("a/hw/times", 409, due="2020-03-01 12:00")["confirm"]
        assert "quirin7" in asked and "7.2" in asked and "due" not in Path("term.toml").read_text()
        staff.submit("a/hw/times", due="2020-03-01 12:00", slip_days="1", confirmed="yes")
        assert "hw slip days: at most 1" in grader("term") and "differs" not in grader("term")
        staff.submit("roster/quirin7", 409, slip_days="2")
        staff.submit("roster/quirin7", slip_days="2", confirmed="yes")
        assert "Slip days left: <b>1</b>" in staff.page("roster/quirin7")

        (sheet := tmp_path / "oral.csv").write_text("id;points\nquirin7;7,5\n")
        staff.submit("final/scores", item="<oral>", sheet=staff.upload(sheet))
        page = staff.page("final")
        assert (
            "<b>87.5</b>" in page and "&lt;oral&gt; has no score" in page and "<oral>" not in page
        )
        staff.submit("roster/bo/excuse", item="<oral>")
        table = download(staff, staff.run("final", kind="csv")).decode("utf-8-sig")
        assert [row["percent"] for row in csv.DictReader(io.StringIO(table))] == ["100", "87.5"]

        staff.run("term/next", folder="next-year", days="364")
        assert "2021-02-28 12:00" in (tmp_path / "next-year" / "term.toml").read_text()
        staff.submit("term/next", 400, folder="../elsewhere", days="364")

        archive = zipfile.ZipFile(io.BytesIO(download(staff, staff.run("roster/quirin7/export"))))
        assert "submitted/hw/hw.ipynb" in archive.namelist()
        staff.submit("roster/quirin7/delete", 400, id="bo")
        staff.run("roster/quirin7/delete", id="quirin7")
        staff.page("roster/quirin7", 404)
        assert "Export" in staff.page("jobs")
    assert exported("hw").keys() == {"bo"}
    kept = [p for p in Path(".grader").rglob("*") if p.is_file()]
    assert not [p for p in kept if b"quirin7" in p.read_bytes() or p.suffix == ".zip"]
