"""The staff's web app as a service of the hub, behind the hub's login."""

import os
import re
from pathlib import Path
from urllib.parse import urlsplit

from jupyterhub.services.auth import HubOAuthCallbackHandler, HubOAuthenticated
from tornado import netutil, web

from grader.hub.roles import lab_name
from grader.web import server
from grader.web.handler import Refusal
from grader.web.server_state import Site


class HubLogin(HubOAuthenticated, web.RequestHandler):  # type: ignore[misc]
    """The hub says who is asking, and whether they may use this service."""

    async def staff_member(self) -> str:
        # The answer is kept on the handler, so that `current_user` need not block on the hub.
        known = await self.hub_auth.get_user(self, sync=False)
        if self.hub_scopes and self.current_user:
            return str(self.current_user["name"])
        if known:
            raise Refusal(403, "this is for the course's staff.\nAsk your instructor for access.")
        if self.request.method != "GET" or "json" in self.request.headers.get("Accept", ""):
            raise web.HTTPError(403)
        self.redirect(self.get_login_url())
        raise web.Finish


def main() -> None:
    name, prefix = os.environ["JUPYTERHUB_SERVICE_NAME"], os.environ["JUPYTERHUB_SERVICE_PREFIX"]
    address = urlsplit(os.environ["JUPYTERHUB_SERVICE_URL"])
    site = Site(Path.cwd(), prefix, f"{prefix.removesuffix(f'{name}/')}{lab_name(name)}/")
    own = [
        (f"{re.escape(prefix)}oauth_callback", HubOAuthCallbackHandler),
        # nbgrader's Course List links here.
        (f"{re.escape(prefix)}lab", web.RedirectHandler, {"url": prefix, "permanent": False}),
    ]
    app = server.application(site, HubLogin, own)
    server.serve(site, app, netutil.bind_sockets(address.port or 80, address.hostname))


if __name__ == "__main__":
    main()
