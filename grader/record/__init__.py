"""The one record of a grade: results, marks, holds and the log."""
