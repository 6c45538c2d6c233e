"""Make untrusted text safe to print, such as a student's file name, message or value."""


def printable(value: object) -> str:
    """The text with its control characters written out, so that they cannot drive a terminal."""
    return "".join(char if char.isprintable() else repr(char)[1:-1] for char in str(value))
