"""Start the web app, with the process that grades on arrival beside it."""

import asyncio
import errno
import logging
import os
import re
import secrets
import signal
import socket
import threading
import webbrowser
from collections.abc import Callable, Sequence
from contextlib import suppress
from typing import Any

from tornado import httpserver, netutil, web

from grader.errors import GraderError
from grader.web import routes
from grader.web.handler import LARGEST_FORM, UploadHandler, ViewHandler
from grader.web.jobs import arrivals, job_process
from grader.web.server_state import Site
from grader.web.token_login import TokenLogin

LOOPBACK = "127.0.0.1"
USUAL_PORT = 8700


def application(site: Site, login: type, first: Sequence[Any] = (), **more: Any) -> web.Application:
    """`login` is mixed into every handler. `first` are the login's own routes."""
    view, upload = (type(k.__name__, (login, k), {}) for k in (ViewHandler, UploadHandler))
    prefix = re.escape(site.prefix)
    rules = [
        (prefix + re.sub(r"\{(\w+)\}", r"(?P<\1>[^/]+)", path) + "/?", view, {"views": views})
        for path, views in routes.ROUTES.items()
    ]
    return web.Application(
        [*first, (f"{prefix}uploads", upload), *rules, (".*", view, {"views": routes.ELSEWHERE})],
        site=site,
        cookie_secret=site.cookie_secret(),
        xsrf_cookies=True,
        log_function=lambda handler: None,  # An address can hold the token.
        **more,
    )


def listen(port: int | None) -> list[socket.socket]:
    """Without a port, the usual one or else any that is free."""
    try:
        return netutil.bind_sockets(USUAL_PORT if port is None else port, LOOPBACK)
    except OSError as error:
        if port is None and error.errno == errno.EADDRINUSE:
            return listen(0)
        raise GraderError(
            f"port {port} cannot be used: {os.strerror(error.errno or 0)}.\n"
            "Choose another with --port."
        ) from error


def serve_locally(site: Site, port: int | None, browse: bool, say: Callable[[str], None]) -> None:
    sockets = listen(port)
    address = f"http://{LOOPBACK}:{sockets[0].getsockname()[1]}/?token="
    # Other accounts can read a browser's command line, so its token works only once.
    lasting, once = secrets.token_hex(24), secrets.token_hex(24)
    app = application(site, TokenLogin, tokens={lasting: True, once: False})
    say(f"The course is at {address}{lasting}\nCtrl+C stops the server.")
    if browse:
        threading.Thread(target=webbrowser.open, args=[address + once], daemon=True).start()
    serve(site, app, sockets)


def serve(site: Site, app: web.Application, sockets: list[socket.socket]) -> None:
    """Until the process is told to stop."""
    logging.basicConfig(format="%(asctime)s %(message)s", datefmt="%Y-%m-%d %H:%M:%S")
    logging.getLogger("grader.web").setLevel(logging.INFO)

    async def run() -> None:
        httpserver.HTTPServer(app, max_body_size=LARGEST_FORM).add_sockets(sockets)
        with arrivals.Watch(site) as watch:
            while True:
                watch.keep_alive()
                await asyncio.sleep(5)

    signal.signal(signal.SIGTERM, signal.default_int_handler)
    with suppress(KeyboardInterrupt):
        asyncio.run(run())
    job_process.cancel_ours(site)
