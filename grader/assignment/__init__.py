"""An assignment as it was released, with its tests and its solution."""
