"""Errors whose message is written for the user."""


class FundusError(Exception):
    """Something that the user can put right. The message says what, and names no photograph.

    Examples
    --------
    >>> try:
    ...     read_eye(b"")
    ... except FundusError as error:
    ...     print(type(error).__name__, error)
    UnreadableFile The file is empty.
    """


class UnreadableFile(FundusError):
    """The file does not hold a photograph, outline or table that can be read."""


class NotApplicable(FundusError):
    """The method needs something that this model lacks."""


class FundusWarning(UserWarning):
    """Something that the user should check. The work goes on."""


class Refused(FundusError):
    """The picture can be read, but the models cannot judge it."""
