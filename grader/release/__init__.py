"""Turn a source into a release, and refuse one that is faulty or leaks."""
