"""The exceptions that users are meant to see."""

from collections.abc import Iterator
from contextlib import contextmanager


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


@contextmanager
def about(subject: object) -> Iterator[None]:
    """Puts the name of a file, or of a place in one, before any refusal."""
    try:
        yield
    except InputError as error:
        raise InputError(f"{subject}: {error}") from None
