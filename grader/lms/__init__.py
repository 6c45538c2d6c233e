"""Work comes in from Moodle, Canvas or ILIAS, and grades go back."""
