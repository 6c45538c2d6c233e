"""A student leaves: export all that is held about them, and delete it."""
