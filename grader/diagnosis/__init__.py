"""Known answers, and the names that they give to students' mistakes."""
