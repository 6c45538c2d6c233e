"""Checks observe values where the notebook runs; `comparing` judges them somewhere else."""

from grader.checks.declaring import check, expect
from grader.checks.lending import lender

__all__ = ["check", "expect"]

lender.attach()
