"""Final grades: from the assignments' grades and from scores that were imported."""
