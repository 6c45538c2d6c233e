import os
from pathlib import Path

# Debian makes home folders that classmates can read.
home = Path.home().stat()
if home.st_uid == os.getuid() and home.st_mode & 0o077:
    Path.home().chmod(0o700)
