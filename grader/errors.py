"""The one error that commands show without a traceback."""


class GraderError(Exception):
    """Something the user can mend. The message names the cause and then what to do."""
