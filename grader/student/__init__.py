"""What a student does with an assignment: fetch, check, update and submit.

The panel and the terminal both call this. It runs as the student, and never sees the course.
"""
