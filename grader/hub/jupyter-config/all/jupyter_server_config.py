import os
from pathlib import Path

import grader.panel

# Debian makes home folders that classmates can read.
home = Path.home().stat()
if home.st_uid == os.getuid() and home.st_mode & 0o077:
    Path.home().chmod(0o700)

# The panel of the grader that runs, whatever an earlier install has left in Jupyter's folders.
c = get_config()  # type: ignore[name-defined]  # noqa: F821
bundles = str(Path(grader.panel.__file__).with_name("labextensions"))
c.LabServerApp.extra_labextensions_path.append(bundles)
