"""The part of the engine that runs in the warm process and its forks."""
