"""The staff's report on a class."""
