"""Errors whose messages are written for the user, and shown without a traceback."""


class IrmLabError(Exception):
    """Something the user can put right."""


class InputError(IrmLabError, ValueError):
    """A value that is not allowed. The message names it and says what is."""


class ChoiceNeeded(InputError):
    """Nothing is wrong yet, so a page asks for it without alarm."""


def describe(error: BaseException) -> str:
    """The cause of a failure, on one line."""
    return str(error) if isinstance(error, IrmLabError) else f"{type(error).__name__}: {error}"
