"""Pages that explain grades: feedback for each student, and a report on the class."""
