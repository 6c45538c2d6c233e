"""Release an assignment, judge transcripts and grade a class."""
