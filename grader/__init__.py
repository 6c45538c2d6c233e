"""Fast, confined and fair grading of Jupyter notebooks. Notebooks need only these two names."""

from grader.checks import check, expect

__all__ = ["check", "expect"]
