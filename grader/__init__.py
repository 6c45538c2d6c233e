"""Fast, confined and fair grading of Jupyter notebooks. Notebooks need only these names."""

from grader.checks import call, check, expect, run_program

__all__ = ["call", "check", "expect", "run_program"]
