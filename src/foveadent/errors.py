"""The exceptions that users are meant to see."""


class InputError(ValueError):
    """An input was refused. The message says what is wrong, and what to do about it."""


class NotFoundError(InputError):
    """The user named something that is not there."""


class UnreachableError(InputError):
    """An archive did not answer, or refused. The message holds no patient data."""


class RefusedError(UnreachableError):
    """An archive understood and said no, so asking again will not help."""


class WrongViewError(InputError):
    """The image is readable, but does not show what this job needs."""
