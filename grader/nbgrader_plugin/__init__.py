"""What nbgrader's own commands do in a course that calls `plug_in`."""
