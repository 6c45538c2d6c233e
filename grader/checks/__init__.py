"""Checks observe values where the notebook runs; `comparing` judges them somewhere else."""

from grader.checks.declaring import check, expect

__all__ = ["check", "expect"]
