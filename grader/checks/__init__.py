"""Checks observe values where the notebook runs; `compare` and `verdict` judge them elsewhere."""

from grader.checks.api import call, check, expect
from grader.checks.namespace import shadowed_names
from grader.checks.open_tasks import open_tasks
from grader.checks.program import run_program

__all__ = ["call", "check", "expect", "run_program"]

shadowed_names.attach()
open_tasks.attach()
