"""What a piece of code names and calls, for `forbid` and `satisfies`."""
