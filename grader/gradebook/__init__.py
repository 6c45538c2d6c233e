"""The database: nbgrader's tables and ours. No other package speaks SQL."""
