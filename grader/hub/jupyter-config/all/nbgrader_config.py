import os

from grader.hub import plug_in

c = get_config()  # type: ignore[name-defined]  # noqa: F821
c.Exchange.root = os.environ["GRADER_EXCHANGE"]
if "JUPYTERHUB_SERVICE_NAME" not in os.environ:
    c.Authenticator.plugin_class = "nbgrader.auth.JupyterHubAuthPlugin"
plug_in(c)
