"""Vary the inputs that the tests pass, to tell work with full marks from the solution."""
