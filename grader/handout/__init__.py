"""A hand-out whose visible checks run without grader being installed."""
