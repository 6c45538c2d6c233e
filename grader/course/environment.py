"""Digests of what a run depends on besides its notebook and its data."""

import hashlib
import os
import sys
from contextlib import suppress

from grader.course.config import Course
from grader.course.nbgrader_settings import EXECUTE
from grader.course.settings import Grader


def libraries_digest() -> str:
    """Of Python and the installed libraries, whose folders are named by version."""
    installed = set()
    # Importing setuptools adds its own copies of some libraries to the path.
    for entry in (entry for entry in sys.path if not entry.endswith("_vendor")):
        with suppress(OSError):
            installed |= {each for each in os.listdir(entry) if each.endswith("-info")}  # noqa: PTH208
    return hashlib.sha256(repr((sys.version_info[:3], sorted(installed))).encode()).hexdigest()


def environment_digest(course: Course, name: str, *, is_confined: bool = True) -> str:
    """Of the libraries, and the settings that can change a score of the assignment."""
    settings = course.settings(Grader).trait_values(config=True)
    del settings["reveal_hidden"], settings["seed"]  # The seed counts once it is released.
    timeout = course.option("timeout", "", *EXECUTE)
    kept = course.option("exclude_overwriting", {}, "Autograde").get(name)
    parts = libraries_digest(), settings, timeout, kept, is_confined
    return hashlib.sha256(repr(parts).encode()).hexdigest()
