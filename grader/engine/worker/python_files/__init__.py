"""The part of a fork that runs modules, programs and pytest files."""
