"""The part of the engine that runs in the command's own process."""
