"""The list of assignments.

Proving every grade of a large course takes about a second. So the page first shows what the
last visit found for each assignment that the log has been silent on, and then asks for it all anew.
"""

from grader.assignment.snapshot import released_names
from grader.gradebook import database, log
from grader.record.transactions import transaction
from grader.web.request import Request, Response
from grader.web.server_state import Seen, release_state
from grader.web.views.assignment import standing

LARGE_CLASS = 100
"""A smaller one is quick to read, and is never kept."""


def overview(request: Request) -> Response:
    course, kept, now = request.course, request.site.seen, 0
    released, changed = released_names(course), dict[str, int]()
    usable = {} if request.flag("anew") else dict(kept)
    if database.exists(course):
        with transaction(course) as connection:
            now = log.last_line(connection)
            changed = log.last_lines(
                connection, min((s.line for s in usable.values()), default=now)
            )
    standings, is_kept = [], False
    for name in dict.fromkeys([*released, *course.assignments()]):
        seen, release = usable.get(name), release_state(course, name)
        last = max(changed.get(name, 0), changed.get("", 0))
        if seen and last <= seen.line <= now and seen.release == release:
            standings.append(seen.standing)
            is_kept = True
            continue
        standings.append(standing(request, name))
        kept.pop(name, None)
        if len(standings[-1].grades) >= LARGE_CLASS:
            kept[name] = Seen(now, release, standings[-1])
    return request.page("overview_kept.html" if is_kept else "overview.html", standings=standings)
