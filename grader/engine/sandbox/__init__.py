"""What confines a fork."""
