"""Checks observe values where the notebook runs; `comparing` judges them somewhere else."""

from grader.checks.api import check, expect
from grader.checks.namespace import lender

__all__ = ["check", "expect"]

lender.attach()
