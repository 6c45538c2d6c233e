"""Generated cases: where their inputs come from, and how a failing one is shown."""
