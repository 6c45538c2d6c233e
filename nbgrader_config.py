"""The course's settings. Both `grader` and `nbgrader` read this file."""

from grader.hub import plug_in

c = get_config()  # noqa: F821

# Names the course in the exchange and on the hub.
c.CourseDirectory.course_id = "ml"

# Due dates are typed and shown in this time zone, such as "Europe/Berlin".
c.Deadlines.timezone = "UTC"

# Seconds that one cell or check may run.
# c.ExecutePreprocessor.timeout = 30

# Sends nbgrader's commands and buttons through grader. Keep it last.
plug_in(c)
