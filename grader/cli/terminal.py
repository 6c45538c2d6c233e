"""Students choose file names and messages, and could put terminal commands in them."""


def printable(value: object) -> str:
    return "".join(char if char.isprintable() else "?" for char in str(value))
