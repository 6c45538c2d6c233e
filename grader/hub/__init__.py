"""The set-up of a JupyterHub, and the switch that sends nbgrader's commands through grader.

`plug_in` is the call for nbgrader_config.py, and `site.set_up` the one for jupyterhub_config.py.
"""

import sys

from traitlets.config import Config


def plug_in(c: Config) -> None:
    """Send nbgrader's commands and buttons through our release, grading, feedback and exchange."""
    c.GraderHub.plugged_in = True  # For `grader doctor`.
    if "timezone" in c.Deadlines:
        c.NbGraderAPI.setdefault("timezone", c.Deadlines.timezone)
    # Every grader command reads the configuration too, and must not wait for nbgrader's import.
    if "nbgrader" in sys.modules:
        from grader.nbgrader_plugin import patches

        patches.install()
