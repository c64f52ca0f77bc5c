"""The one exception that users are meant to see."""


class InputError(ValueError):
    """An input was refused. The message says what is wrong, and what to do about it."""
