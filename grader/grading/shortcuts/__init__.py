"""Ways to reach the scores of a plain run from the top with less work."""
