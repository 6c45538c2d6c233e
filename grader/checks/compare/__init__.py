"""The rules that compare a student's value with the reference."""
