"""Every address of the web app.

To add a page, write `def view(request) -> Response` in `views/`, return `request.page(template)`
and list it here. To add a form, use the `form` macro of `parts.html` and list its view under POST.
That view returns `request.done(notice)`, or `request.start(title, task)` if the work runs a
notebook or takes an assignment's lock. The login, the CSRF check, showing a GraderError and asking
before a published grade changes need no code in the view.
"""

from grader.web.request import View
from grader.web.views import (
    assignment,
    course,
    differences,
    groups,
    job_pages,
    marking,
    mistakes,
    regrades,
    steps,
    student,
    term,
)

ROUTES: dict[str, dict[str, View]] = {
    "": {"GET": course.overview},
    "static/{file}": {"GET": course.static},
    "roster": {"GET": course.roster, "POST": course.enrol},
    "roster/{student}": {"GET": term.student, "POST": term.accommodate},
    "roster/{student}/excuse": {"POST": term.excuse},
    "roster/{student}/minutes": {"POST": term.set_time_limit},
    "roster/{student}/export": {"POST": term.export_student},
    "roster/{student}/delete": {"POST": term.delete_student},
    "term": {"GET": term.settings, "POST": term.save_settings},
    "term/next": {"POST": term.next_term},
    "final": {"GET": term.final_grades, "POST": term.export_final},
    "final/scores": {"POST": term.import_scores},
    "log": {"GET": course.log},
    "export": {"POST": course.export},
    "jobs": {"GET": job_pages.history},
    "jobs/{job}": {"GET": job_pages.show},
    "jobs/{job}/state": {"GET": job_pages.state},
    "jobs/{job}/cancel": {"POST": job_pages.cancel},
    "jobs/{job}/files/{file}": {"GET": job_pages.download},
    "a/{name}": {"GET": assignment.show},
    "a/{name}/due": {"POST": assignment.set_due},
    "a/{name}/times": {"POST": term.save_times},
    "a/{name}/regrades": {"GET": regrades.show, "POST": regrades.set_window},
    "a/{name}/regrades/{number}": {"POST": regrades.answer},
    "a/{name}/tries": {"POST": regrades.set_tries},
    "a/{name}/audit": {"POST": steps.audit},
    "a/{name}/release": {"POST": steps.release},
    "a/{name}/collect": {"POST": steps.collect},
    "a/{name}/grade": {"POST": steps.grade},
    "a/{name}/settle": {"POST": steps.settle},
    "a/{name}/publish": {"POST": steps.publish},
    "a/{name}/export": {"POST": steps.export},
    "a/{name}/report": {"GET": assignment.report, "POST": steps.report},
    "a/{name}/groups": {"GET": groups.show, "POST": groups.form_group},
    "a/{name}/groups/leave": {"POST": groups.take_out},
    "a/{name}/groups/copy": {"POST": groups.copy},
    "a/{name}/groups/roster": {"POST": groups.from_roster},
    "a/{name}/groups/size": {"POST": groups.set_size},
    "a/{name}/adjust": {"POST": groups.adjust},
    "a/{name}/students": {"GET": assignment.class_list},
    "a/{name}/students/{student}": {"GET": student.show},
    "a/{name}/students/{student}/feedback/{notebook}": {"GET": student.feedback},
    "a/{name}/students/{student}/extend": {"POST": student.extend},
    "a/{name}/students/{student}/total": {"POST": student.give_total},
    "a/{name}/students/{student}/extra": {"POST": student.give_extra},
    "a/{name}/mark": {"GET": marking.start},
    "a/{name}/mark/{notebook}/{cell}": {"GET": marking.screen},
    "a/{name}/mark/{notebook}/{cell}/answer": {"GET": marking.answer},
    "a/{name}/mark/{notebook}/{cell}/pulse": {"GET": marking.pulse},
    "a/{name}/mark/{notebook}/{cell}/notebook": {"GET": marking.notebook},
    "a/{name}/mark/{notebook}/{cell}/differences": {"GET": differences.show},
    "a/{name}/mark/{notebook}/{cell}/outputs": {"POST": marking.make_outputs},
    "a/{name}/mark/{notebook}/{cell}/save": {"POST": marking.save},
    "a/{name}/mark/{notebook}/{cell}/rubric": {"POST": marking.change_rubric},
    "a/{name}/mark/{notebook}/{cell}/reword": {"POST": marking.reword},
    "a/{name}/mistakes": {"GET": mistakes.show},
    "a/{name}/mistakes/{notebook}/{cell}": {"GET": mistakes.show, "POST": mistakes.save},
}
ELSEWHERE: dict[str, View] = {"GET": course.nothing_here, "POST": course.nothing_here}
