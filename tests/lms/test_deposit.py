"""Collecting again, and downloads that are refused in whole or in part."""

import json
import struct
import zipfile
from pathlib import Path

import pytest
from lms.downloads import collect, grader, moodle, submitted, worksheet, zipped

pytestmark = pytest.mark.usefixtures("root")
AL = moodle("Al Ex", 1)


def at(time):
    return worksheet((1, "Al Ex", "al@x.example", time))


def snapshot():
    files = (
        p for p in Path().rglob("*") if p.is_file() and p.suffix not in (".zip", ".csv", ".lock")
    )
    return {path: (path.read_bytes(), path.stat().st_mtime_ns) for path in files}


def replaced():
    return sorted(path.read_text() for path in Path(".grader/hw/replaced").rglob("*.ipynb"))


def claiming(size, archive):
    """The zip, with its index stating another size for its last file."""
    start = archive.rindex(b"PK\x01\x02") + 24
    return archive[:start] + struct.pack("<I", size) + archive[start + 4 :]


def test_collecting_twice_changes_nothing():
    collect({AL: "mine"}, at("2030-07-01 12:00"))
    before = snapshot()
    assert "0 collected, 1 unchanged" in collect({AL: "mine"}, at("2030-07-01 12:00"))
    assert "0 collected, 1 unchanged" in collect({AL: "mine"})
    assert snapshot() == before


def test_a_ta_s_mending_survives_the_same_download():
    collect({AL: "broken"})
    Path("submitted/al-ex/hw/hw.ipynb").write_text("mended")
    collect({AL: "broken"}, at("2030-07-01 12:00"))
    assert submitted()["al-ex"] == {
        "hw.ipynb": "mended",
        "timestamp.txt": "2030-07-01 10:00:00.000000 UTC",
    }


def test_newer_work_replaces_older_and_nothing_is_lost():
    collect({AL: "first"}, at("2030-07-01 12:00"))
    assert "Replaced" in collect({AL: "second"}, at("2030-07-02 12:00"))
    assert "is older" in collect({AL: "first"}, at("2030-07-01 12:00"), status=1)
    assert (submitted()["al"]["hw.ipynb"], replaced()) == ("second", ["first"])
    collect({AL: "first"}, at("2030-07-01 12:00"), "--force")
    assert (submitted()["al"]["hw.ipynb"], replaced()) == ("first", ["first", "second"])


def test_an_older_canvas_download_replaces_nothing():
    collect({"exal_1_20_hw-1.ipynb": "second"})
    assert "is older" in collect({"exal_1_10_hw.ipynb": "first"}, status=1)
    assert submitted()["exal"]["hw.ipynb"] == "second"


def test_an_upload_without_a_notebook_replaces_nothing():
    collect({AL: "mine"})
    assert "has no notebook" in collect({moodle("Al Ex", 1, "hw.pdf"): ""}, status=1)
    assert submitted() == {"al-ex": {"hw.ipynb": "mine"}}


def test_the_sheet_s_times_can_be_in_another_zone():
    collect({AL: "mine"}, at("2030-07-01 12:00"), "--timezone", "America/New_York")
    assert submitted()["al"]["timestamp.txt"].startswith("2030-07-01 16:00:00")


def test_a_repeated_hour_in_a_sheet_counts_as_the_earlier_one():
    collect({AL: "mine"}, at("Sunday, 27 October 2030, 2:30 AM"))
    assert submitted()["al"]["timestamp.txt"].startswith("2030-10-27 00:30:00")


def test_an_unclear_time_in_a_sheet_stops_before_anything_is_written():
    assert "line 2 of sheet.csv" in collect({AL: "mine"}, at("01/07/2030 12:00"), status=1)
    assert submitted() == {}


def test_work_that_the_sheet_knows_of_but_the_zip_lacks_is_reported():
    sheet = worksheet((1, "Al Ex", "al@x.example", "-"), (2, "Bo Ex", "bo@x.example", "1.7.2030"))
    assert "bo (Bo Ex) handed something in" in collect({AL: "mine"}, sheet, status=1)


@pytest.mark.parametrize(
    "path", ["../up.ipynb", "/top.ipynb", "a\\..\\..\\up", "C:\\up", f"{AL}/../x"]
)
def test_a_download_with_a_path_that_leaves_its_folder_is_refused(path):
    assert "leaves its folder" in collect({AL: "mine", path: ""}, status=1)
    assert submitted() == {}


def test_a_download_past_the_size_limit_is_refused():
    archive = bytearray(zipped({f"s{number}.ipynb": "" for number in range(3)}))
    index = 0
    while (index := archive.find(b"PK\x01\x02", index + 1)) > 0:
        archive[index + 24 : index + 28] = struct.pack("<I", 4 * 10**9)
    assert "more than 10,000 MB" in collect(bytes(archive), status=1)


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b"<html>Please log in</html>", "is not a zip"),
        (zipped({AL: "mine" * 100})[:-30], "not a whole one"),
        (zipped({}), "holds no submissions"),
        (zipped({"notes.txt": ""}), "holds no submissions"),
    ],
    ids=["page", "cut off", "empty", "no work"],
)
def test_what_is_no_download_is_refused(content, cause):
    assert cause in collect(content, status=1)


def nested(depth):
    return zipped({"in.zip": nested(depth - 1)} if depth else {"hw.ipynb": ""})


@pytest.mark.parametrize(
    ("own", "cause"),
    [
        (zipped({"../../hw.ipynb": ""}), "leaves its folder"),
        (claiming(10**9, zipped({"hw.ipynb": ""})), "more than 500 MB"),
        (claiming(5, zipped({"hw.ipynb": bytes(10**6)})), "is damaged"),
        (zipped({"hw.ipynb": ""}, zipfile.ZIP_BZIP2), "another method than deflate"),
        (zipped({"hw.ipynb": "", "a/" * 2000 + "b": ""}), "too long a path"),
        (zipped({"hw.ipynb": "", "a": "", "a/b": ""}), "is both a file and a folder"),
        (nested(5), "has no notebook"),
        (b"not a zip", "is not a zip"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_one_student_s_bad_zip_costs_nobody_else(own, cause):
    assert cause in collect({AL: "mine", moodle("Bo Ex", 2, "hw.zip"): own}, status=1)
    assert submitted()["al-ex"] == {"hw.ipynb": "mine"}


def test_file_names_cannot_send_commands_to_the_terminal():
    assert r"\x1b]0;x\x07.txt" in collect({AL: "mine", "\x1b]0;x\x07.txt": ""})


def test_the_course_s_own_folder_is_no_download():
    assert "own submissions" in grader("collect", "hw", "--from", ".", status=1)


def test_without_a_download_or_an_exchange_the_way_on_is_named():
    assert "--from" in grader("collect", "hw", status=1)


LEDGER = Path(".grader/hw/receipts.json")


def test_the_ledger_of_version_0_1_0_still_protects_a_ta_s_mending():
    collect({AL: "broken"})
    assert json.loads(LEDGER.read_text())["format"] == 1
    digest = "4b0553576d35796e87c26dc170b128a44159f049196f2bae63a98af4a8f23dd4"
    entry = {"digest": digest, "participant": "1", "version": 0}
    LEDGER.write_text(json.dumps({"al-ex": entry, "format": {"participant": "2"}}))
    Path("submitted/al-ex/hw/hw.ipynb").write_text("mended")
    assert "1 unchanged" in collect({AL: "broken"})
    assert submitted()["al-ex"]["hw.ipynb"] == "mended"


@pytest.mark.parametrize(
    ("text", "cause"),
    [('{"format": 2}', "newer grader"), ('{"format": 1}', "is damaged"), ("[]", "is damaged")],
)
def test_a_ledger_that_cannot_be_read_stops_the_collection(text, cause):
    collect({AL: "first"})
    LEDGER.write_text(text)
    assert cause in collect({AL: "second"}, status=1)
    assert submitted()["al-ex"]["hw.ipynb"] == "first"
