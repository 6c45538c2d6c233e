"""Watch a job, cancel it, and fetch the files that it made."""

from urllib.parse import quote

from grader.web.jobs import job_process
from grader.web.jobs.job_process import Job
from grader.web.request import NotFound, Request, Response, as_json
from grader.web.views.assignment import standing


def _job(request: Request) -> Job:
    if found := job_process.find(request.site, request.parts["job"]):
        return found
    raise NotFound(f"there is no such job.\nOnly the last {job_process.MOST_KEPT} are kept.")


def history(request: Request) -> Response:
    return request.page("jobs.html", jobs=job_process.recent(request.site), job=None)


def show(request: Request) -> Response:
    found = _job(request)
    is_over = found.assignment and found.state != "running"
    now = standing(request, found.assignment) if is_over else None
    return request.page("jobs.html", job=found, now=now)


def state(request: Request) -> Response:
    found = _job(request)
    onward = request.url(*found.location) if found.location else ""
    return as_json(
        {key: getattr(found, key) for key in ("state", "doing", "done", "total")}
        | {"location": onward}
    )


def cancel(request: Request) -> Response:
    job_process.cancel(request.site, _job(request))
    return request.done()


def download(request: Request) -> Response:
    found, name = _job(request), request.parts["file"]
    if name not in found.files:
        raise NotFound("this job made no such file.\nStart it again.")
    headers = {"Content-Disposition": f"attachment; filename*=UTF-8''{quote(name, safe='')}"}
    path = request.site.place("jobs") / found.id / "files" / name
    return Response(path, "application/octet-stream", headers=headers)
