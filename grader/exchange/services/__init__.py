"""What students can ask of the course: results, regrades and partners."""
