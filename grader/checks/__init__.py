"""Checks observe values where the notebook runs; `compare` and `verdict` judge them elsewhere."""

from grader.checks.api import check, expect
from grader.checks.namespace import shadowed_names

__all__ = ["check", "expect"]

shadowed_names.attach()
