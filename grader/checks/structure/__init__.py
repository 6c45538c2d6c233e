"""How an answer is written, read from its source without running it."""
