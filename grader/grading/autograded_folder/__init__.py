"""What is written to `autograded/`, for nbgrader's tools and for markers."""
