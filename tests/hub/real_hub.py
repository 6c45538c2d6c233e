"""Start a real JupyterHub, set up as docs/hub.md says."""

import json
import subprocess
import sys
import time
from contextlib import contextmanager, suppress
from secrets import token_urlsafe
from urllib.request import HTTPCookieProcessor, ProxyHandler, build_opener

import psutil
from courses import BIN
from jupyterhub.utils import random_port

PASSWORD = token_urlsafe()
HUB_CONFIG = """
c.JupyterHub.bind_url = "http://127.0.0.1:{ports[0]}"
c.JupyterHub.hub_bind_url = "http://127.0.0.1:{ports[1]}"
c.ConfigurableHTTPProxy.api_url = "http://127.0.0.1:{ports[2]}"
c.Authenticator.allow_existing_users = True
c.Spawner.http_timeout = 600
c.LocalProcessSpawner.environment = {{"JUPYTER_CONFIG_PATH": "{folder}/jupyter"}}

from grader.hub.site import set_up

set_up(c, "{folder}/ml", staff={staff}, roster="roster.csv", exchange="{folder}/exchange")
"""


@contextmanager
def running(folder, staff, *students):
    """Serve the course `ml` in `folder`, and yield the hub's address."""
    logins = "".join(f"{user}:{PASSWORD}\n" for user in (*staff, *students))
    subprocess.run(["chpasswd"], input=logins, text=True, check=True)
    # The offer of Jupyter's news would cover buttons.
    quiet = {"disabledExtensions": {"@jupyterlab/apputils-extension:announcements": True}}
    (folder / "jupyter" / "labconfig").mkdir(parents=True)
    (folder / "jupyter" / "labconfig" / "page_config.json").write_text(json.dumps(quiet))
    ports = [random_port() for _ in range(3)]
    text = HUB_CONFIG.format(folder=folder, ports=ports, staff=staff)
    (folder / "jupyterhub_config.py").write_text(text)
    url = f"http://127.0.0.1:{ports[0]}"
    with (folder / "hub.log").open("w") as log:
        hub = psutil.Popen(
            [sys.executable, "-m", "jupyterhub"],
            cwd=folder,
            env={"PATH": f"{BIN}:/usr/bin:/bin", "LANG": "C.UTF-8"},
            stdout=log,
            stderr=log,
        )
    try:
        while not all(answers(f"{url}/services/{path}") for path in ("ml/", "ml-lab/api")):
            assert hub.poll() is None
            time.sleep(0.2)
        yield url
    finally:
        with suppress(psutil.NoSuchProcess):
            family = hub.children(recursive=True)
            hub.terminate()
            for process in psutil.wait_procs([hub, *family], timeout=60)[1]:
                process.kill()
        hub.communicate()
        print((folder / "hub.log").read_text()[-20_000:])


def answers(url):
    with (
        suppress(OSError),
        build_opener(ProxyHandler({}), HTTPCookieProcessor()).open(url, timeout=10),
    ):
        return True
    return False
