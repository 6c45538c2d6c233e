"""The one way in. Every route passes the login, and every change the CSRF check too."""

import asyncio
import logging
import re
import secrets
import shutil
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any, BinaryIO

from tornado import web
from tornado.http1connection import HTTP1Connection
from tornado.httputil import parse_body_arguments

from grader.errors import GraderError
from grader.lms.download.archives import DOWNLOAD
from grader.record.published_guard import WouldMove, guarding
from grader.web.layout import sentence
from grader.web.request import NotFound, Request, Response, View, as_json
from grader.web.server_state import Site

POLICY = (
    "default-src 'none'; script-src 'self'; style-src 'self'; img-src data:; connect-src 'self'; "
    "form-action 'self'; base-uri 'none'; frame-ancestors 'none'"
)
LARGEST_FORM = 2**20
CHUNK = 2**20
SECONDS_KEPT = 86400
THREADS = ThreadPoolExecutor(8, "view")
log = logging.getLogger("grader.web")


@web.stream_request_body
class Guarded(web.RequestHandler):
    """Reads no body before it knows who sends it. A login is mixed in to say who that is."""

    async def staff_member(self) -> str:
        """Who is asking. If it is nobody from the staff, the login answers and raises."""
        raise NotImplementedError

    @property
    def site(self) -> Site:
        site: Site = self.settings["site"]
        return site

    def set_default_headers(self) -> None:
        self.set_header("Content-Security-Policy", POLICY)
        self.set_header("X-Content-Type-Options", "nosniff")
        self.set_header("Referrer-Policy", "same-origin")
        self.set_header("Cache-Control", "no-store")
        # Tornado hangs up after an answer that did not wait for the body, and does not say so.
        self.set_header("Connection", "close")

    def compute_etag(self) -> None:
        return None

    def decode_argument(self, value: bytes, name: str | None = None) -> str:
        return value.decode(errors="replace")

    async def prepare(self) -> None:
        self.user = await self.staff_member()
        self.body = bytearray()
        self.clear_header("Connection")

    def data_received(self, chunk: bytes) -> None:
        self.body += chunk

    def write_error(self, status_code: int, **details: Any) -> None:
        error = details.get("exc_info", [None, None])[1]
        said = getattr(error, "advice", "") or {
            403: "you are not logged in as one of this course's staff.\nReload the page.",
        }.get(status_code, f"the request failed: {self._reason}.\nThe server's log says more.")
        self.set_header("Content-Type", "text/plain; charset=utf-8")
        self.finish(said[:1].upper() + said[1:])


class ViewHandler(Guarded):
    def initialize(self, views: dict[str, View]) -> None:
        self.views = views

    async def get(self, **parts: str) -> None:
        await self.answer(parts)

    async def post(self, **parts: str) -> None:
        kind = self.request.headers.get("Content-Type", "")
        parse_body_arguments(kind, bytes(self.body), self.request.arguments, {})
        await self.answer(parts)

    async def answer(self, parts: dict[str, str]) -> None:
        method = str(self.request.method)
        if method not in self.views:
            raise web.HTTPError(405)
        arguments = self.request.arguments.items()
        fields = {key: [each.decode(errors="replace") for each in own] for key, own in arguments}
        token = self.xsrf_token.decode()
        request = Request(self.site, self.user, self.request.path, parts, fields, token)
        wants_json = method == "POST" or "json" in self.request.headers.get("Accept", "")
        response = await asyncio.get_running_loop().run_in_executor(
            THREADS, respond, self.views[method], request, wants_json
        )
        if method == "POST":
            log.info("%s %s %d", self.user, self.request.path, response.status)
        self.set_status(response.status)
        for key, value in {"Content-Type": response.kind, **response.headers}.items():
            self.set_header(key, value)
        if isinstance(response.body, bytes):
            self.write(response.body)
            return
        with response.body.open("rb") as file:
            while chunk := file.read(CHUNK):
                self.write(chunk)
                await self.flush()


def respond(view: View, request: Request, wants_json: bool) -> Response:
    """The view's answer, or else a readable one about what stopped it."""
    try:
        with guarding("confirmed" not in request.fields):
            return view(request)
    except WouldMove as change:
        return as_json({"confirm": request.html("confirm.html", change=change)}, 409)
    except (GraderError, OSError) as error:
        message, status = str(error), 404 if isinstance(error, NotFound) else 400
        # A disk or a database that fails may come back, so a save is worth trying again.
        status = 503 if isinstance(error, OSError) or _is_outage(error) else status
    except Exception as error:
        log.exception("%s failed", request.path)
        message, status = f"a fault in grader: {error!r}\nThe server's log has the traceback.", 500
    if wants_json:
        return as_json({"error": sentence(message)}, status)
    return request.page("error.html", status, message=message)


def _is_outage(error: Exception) -> bool:
    return type(error.__cause__).__name__ == "OperationalError"


class UploadHandler(Guarded):
    """Takes one file, straight to the disk, and answers with the ticket that a form sends."""

    SUPPORTED_METHODS = ("PUT",)
    file: BinaryIO | None = None

    async def prepare(self) -> None:
        await super().prepare()
        size, uploads = self.request.headers.get("Content-Length", ""), self.site.place("uploads")
        for old in uploads.iterdir():
            if time.time() - old.stat().st_mtime > SECONDS_KEPT:
                shutil.rmtree(old, ignore_errors=True)
        most = min(DOWNLOAD.size, shutil.disk_usage(uploads).free // 2)
        if not size.isdecimal() or int(size) > most:
            advice = f"the file is larger than {most / 1e9:.3g} GB.\nUpload the class in parts."
            raise Refusal(413, advice)
        assert isinstance(self.request.connection, HTTP1Connection)
        self.request.connection.set_max_body_size(most)
        name = re.sub(r"[^\w .()-]", "_", self.get_argument("name", ""))[-60:].lstrip(". ")
        self.path: Path = uploads / secrets.token_hex(16) / (name or "upload")
        self.path.parent.mkdir()
        self.file = self.path.open("wb")

    def data_received(self, chunk: bytes) -> None:
        if self.file:
            self.file.write(chunk)

    def put(self) -> None:
        assert self.file
        self.file.close()
        self.write({"ticket": self.path.parent.name})

    def on_connection_close(self) -> None:
        super().on_connection_close()
        if self.file and not self.file.closed:
            self.file.close()
            shutil.rmtree(self.path.parent, ignore_errors=True)


class Refusal(web.HTTPError):
    def __init__(self, status: int, advice: str) -> None:
        super().__init__(status)
        self.advice = advice
