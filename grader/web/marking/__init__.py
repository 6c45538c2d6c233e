"""What the marking screen shows, and in which order."""
