"""A text that is given as an argument, or on standard input."""

import sys

from host.base.errors import Invalid

MAX_BYTES = 1024 * 1024
BOM_BYTES = 3


def read_text(argument: str, what: str) -> str:
    """`-` stands for standard input."""
    given = argument.encode(errors="surrogateescape")
    return decode_text(sys.stdin.buffer.read(MAX_BYTES + BOM_BYTES + 1) if argument == "-" else given, what)


def decode_text(data: bytes, what: str) -> str:
    if len(data) > MAX_BYTES + BOM_BYTES:
        raise Invalid(f"the {what} is over 1 MiB; put the bulk in a file, and name that file")
    try:
        return data.decode("utf-8-sig").replace("\r\n", "\n")
    except UnicodeDecodeError as error:
        raise Invalid(f"the {what} is not UTF-8 (byte {error.start}); save it as UTF-8") from None
