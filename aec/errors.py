"""The one exception that users are meant to read."""


class AecError(ValueError):
    """Something the user can put right. The message is one line: the cause, then the remedy."""
