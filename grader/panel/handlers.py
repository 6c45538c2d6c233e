"""The panel's three routes in the student's own Jupyter server."""

import asyncio
from dataclasses import asdict
from pathlib import Path
from typing import Any

from jupyter_server.auth.decorator import authorized
from jupyter_server.base.handlers import APIHandler
from jupyter_server.utils import url_path_join
from tornado import web

from grader.panel.actions import perform
from grader.panel.cards import Cards
from grader.panel.catalogue import Catalogue
from grader.panel.jobs import Job, Jobs

WAIT_SECONDS = 0.5
"""How long a request waits for its job before it says that the job still runs."""


class PanelHandler(APIHandler):
    auth_resource = "contents"

    def initialize(self, cards: Cards) -> None:
        self.cards = cards


class ViewHandler(PanelHandler):
    @web.authenticated
    @authorized
    async def get(self) -> None:
        await self.finish(await asyncio.to_thread(self.cards.view))


class JobHandler(PanelHandler):
    @web.authenticated
    @authorized
    async def post(self, _: str) -> None:
        fields = self.get_json_body()
        if not isinstance(fields, dict) or not all(type(one) is str for one in fields.values()):
            raise web.HTTPError(400, "The body must be a JSON object of strings.")
        await self.report(perform(self.cards.catalogue, self.cards.jobs, fields))

    @web.authenticated
    @authorized
    async def get(self, job_id: str) -> None:
        if job_id not in self.cards.jobs.by_id:
            raise web.HTTPError(404, "Your server has restarted. Look at the panel, and try again.")
        await self.report(self.cards.jobs.by_id[job_id])

    async def report(self, job: Job) -> None:
        for _ in range(25):
            if not job.outcome:
                await asyncio.sleep(WAIT_SECONDS / 25)
        await self.finish({"id": job.id, "outcome": job.outcome and asdict(job.outcome)})


def add_handlers(server: Any) -> None:
    shared = {"cards": Cards(Catalogue(Path(server.root_dir)), Jobs())}
    base = url_path_join(server.base_url, "grader")
    routes = [(f"{base}/panel", ViewHandler, shared), (rf"{base}/jobs/?(\w*)", JobHandler, shared)]
    server.web_app.add_handlers(".*$", routes)
