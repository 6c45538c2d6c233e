"""Fast, confined and fair grading of Jupyter notebooks. Notebooks need only these names."""

from grader.checks import call, check, expect

__all__ = ["call", "check", "expect"]
