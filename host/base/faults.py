"""Tells a fault that passes by itself from one that stays. A job's runner imports this, so it keeps to the basics."""

import errno

# No room on the disk, or no file descriptor, process or memory to be had just now.
PASSING = frozenset(
    {errno.ENOSPC, errno.EDQUOT, errno.EFBIG, errno.EMFILE, errno.ENFILE, errno.EAGAIN, errno.ENOMEM, errno.ENOLCK}
)


def is_passing(error: BaseException | None) -> bool:
    """Whether the error, or one that it was raised from, says nothing about the work that met it."""
    while error:
        if isinstance(error, MemoryError) or (isinstance(error, OSError) and error.errno in PASSING):
            return True
        # Python gives this one no type of its own.
        if isinstance(error, RuntimeError) and str(error) == "can't start new thread":
            return True
        error = error.__cause__
    return False


def raise_if_passing(error: BaseException) -> None:
    """For a handler that would else take the error for a fact about the work."""
    if is_passing(error):
        raise error
