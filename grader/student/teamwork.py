"""A student's partners: asking for one, and the feedback on work that one of them handed in."""

from pathlib import Path

from grader.errors import GraderError
from grader.exchange.mailbox import pages_path
from grader.exchange.notices import Notice
from grader.exchange.requests import PARTNER, Reply
from grader.files import write_whole
from grader.student.coursework import Coursework

FEEDBACK = "group"
"""The folder under `feedback/`, where nbgrader names its own after the time of each attempt."""
REPLY_SECONDS = 5
WAITING = "Your request is waiting for the course. Look again in a while."


def ask(coursework: Coursework, wish: str, partner: str = "") -> Reply:
    """`wish` is to "invite" a partner, which also accepts one, to "decline" or to "leave"."""
    if not (mailbox := coursework.mailbox):
        raise GraderError("This course takes no requests here.\nAsk its staff.")
    request = mailbox.send(PARTNER, coursework.name, wish=wish, partner=partner)
    return mailbox.reply(request, REPLY_SECONDS) or Reply(True, WAITING)


def standing(notice: Notice) -> list[str]:
    lines = [
        f"You work with {', '.join(notice.partners)}." if notice.partners else "You work alone."
    ]
    if notice.sender:
        lines.append(f"The work that {notice.sender} submitted counts for you.")
    lines += [f"You have asked {partner}, and are waiting." for partner in notice.asked]
    lines += [f"Your consent is needed to work with {', '.join(each)}." for each in notice.asked_by]
    return lines


def posted_pages(coursework: Coursework) -> list[Path]:
    box = coursework.mailbox
    return sorted(pages_path(box.path, coursework.name).glob("*.html")) if box else []


def fetch_pages(coursework: Coursework) -> list[Path]:
    pages = {
        coursework.folder / "feedback" / FEEDBACK / page.name: page
        for page in posted_pages(coursework)
    }
    for target, page in pages.items():
        write_whole(target, page.read_bytes())
    return list(pages)
