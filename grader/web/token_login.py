"""The login without a hub: whoever has the printed address is the person who started the server."""

from secrets import compare_digest
from urllib.parse import urlencode

from tornado import web

from grader.record.transactions import this_user
from grader.web.handler import Refusal

DAYS = 7


class TokenLogin(web.RequestHandler):
    async def staff_member(self) -> str:
        # Cookies are shared by all ports of a host, and so by the servers of other courses.
        cookie = f"grader-{self.request.host.rpartition(':')[2]}"
        if self.request.method == "GET" and self._accepts(self.get_query_argument("token", "")):
            self.set_signed_cookie(cookie, this_user(), DAYS, httponly=True, samesite="Lax")
            rest = {key: own for key, own in self.request.query_arguments.items() if key != "token"}
            query = f"?{urlencode(rest, doseq=True)}" if rest else ""
            self.redirect("/" + self.request.path.lstrip("/\\") + query)
            raise web.Finish
        if user := self.get_signed_cookie(cookie, max_age_days=DAYS):
            return user.decode()
        raise Refusal(403, "you are not logged in.\nOpen the address that `grader web` printed.")

    def _accepts(self, given: str) -> bool:
        tokens: dict[str, bool] = self.settings["tokens"]
        for token, is_lasting in tokens.items():
            if compare_digest(token.encode(), given.encode()):
                if not is_lasting:
                    del tokens[token]
                return True
        return False
