"""Answer the hub's first look at a service, and then become that service.

JupyterHub 5.0 exits if a service has not answered in ten seconds, which a slow disk or a busy
machine can take for imports alone. So this file is run by its path, and imports next to nothing.
"""

import os
import sys
import time
from http.server import BaseHTTPRequestHandler
from socketserver import TCPServer
from urllib.parse import urlsplit

TOO_EARLY = 425
SECONDS = 5.0
"""A hub that restarts a service does not look at it."""


class Listener(TCPServer):
    allow_reuse_address, timeout, is_seen = True, 0.2, False


class Starting(BaseHTTPRequestHandler):
    server: Listener
    timeout = 1

    def do_GET(self) -> None:
        text = b"The course is starting."
        self.send_response(TOO_EARLY)
        self.send_header("Content-Type", "text/plain")
        self.send_header("Content-Length", str(len(text)))
        self.send_header("Refresh", "10")
        self.end_headers()
        self.wfile.write(text)
        self.server.is_seen |= "Mozilla" not in self.headers.get("User-Agent", "")

    do_POST = do_PUT = do_GET

    def log_message(self, *_: object) -> None:
        pass


if __name__ == "__main__":
    address, until = urlsplit(os.environ["JUPYTERHUB_SERVICE_URL"]), time.monotonic() + SECONDS
    with Listener((address.hostname or "", address.port or 80), Starting) as listener:
        while not listener.is_seen and time.monotonic() < until:
            listener.handle_request()
    os.execv(sys.argv[1], sys.argv[1:])
