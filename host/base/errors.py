"""Failures that a person can act on. Each message names the cause and the fix; each door picks its own status."""


class AndonError(Exception):
    pass


class Invalid(AndonError):
    """The input is wrong."""


class Forbidden(AndonError):
    """The caller may not do this."""


class NotFound(AndonError):
    """The input names something that does not exist."""


class Conflict(AndonError):
    """The request is sound, but the present state rules it out."""


class Unavailable(AndonError):
    """Something that the request depends on is missing or down."""


class Busy(Unavailable):
    """The same request will do later."""

    def __init__(self, message: str, retry_after_s: int) -> None:
        super().__init__(message)
        self.retry_after_s = retry_after_s
