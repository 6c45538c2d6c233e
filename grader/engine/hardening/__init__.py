"""Defences for assert tests, which run in the same process as the student's code."""
