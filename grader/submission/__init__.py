"""Find, read and repair a student's notebooks."""
