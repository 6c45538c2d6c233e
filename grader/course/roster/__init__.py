"""Students: who is who, and the sheets that list them."""
