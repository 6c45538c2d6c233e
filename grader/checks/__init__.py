"""Checks observe values where the notebook runs; `compare` and `verdict` judge them elsewhere."""

from grader.checks.api import call, check, expect
from grader.checks.namespace import shadowed_names

__all__ = ["call", "check", "expect"]

shadowed_names.attach()
