from datetime import datetime

import pytest

from grader.exchange.notices import Notice
from grader.files import write_whole

NOTICE = Notice(datetime(2030, 7, 1, 21, 59), "Europe/Berlin")


@pytest.mark.parametrize(
    ("stored", "read"),
    [
        (NOTICE.dumps(), NOTICE),
        (b'{"due": "2030-07-01T21:59:00", "timezone": "Europe/Berlin"}', NOTICE),
        (b'{"due": "2030-07-01T21:59:00", "format": 2}', Notice()),
        (b'{"due": "20', Notice()),
    ],
    ids=["present", "of version 0.1.0", "newer", "damaged"],
)
def test_a_notice_is_read_or_else_passed_over(tmp_path, stored, read):
    write_whole(Notice.path(tmp_path, "hw"), stored)
    assert Notice.read(tmp_path, "hw") == read
