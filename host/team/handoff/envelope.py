"""The wire format of a hand-off: one JSON object, which is the whole text of a team message."""

import json
import math
import re
import secrets
from typing import Annotated, Any, Literal, Self

from pydantic import Field, JsonValue, ValidationError, model_validator
from pydantic_core import from_json

from host.base.errors import Invalid
from host.base.inputs import Input, Slug, describe

VERSION = 1
MAX_ENVELOPE_BYTES = 32 * 1024
MAX_SEGMENT_BYTES = 256 * 1024 * 1024
MAX_ATTACHMENTS = 16
MAX_DIMENSIONS = 8
MAX_ACTIONS = 64
MAX_ERROR_CHARS = 2000
FLOAT32_BYTES = 4
REPLIES = ("welcome", "result", "error")
_OPENING = re.compile(r'\s*\{\s*"handoff"')

Kind = Literal["hello", "welcome", "request", "result", "error"]
Offer = Annotated[dict[Slug, Annotated[tuple[Slug, ...], Field(max_length=16)]], Field(max_length=MAX_ACTIONS)]


class Refusal(Invalid):
    """A hand-off that cannot be taken. Programs go by `code`, and people by the message."""

    def __init__(self, code: str, message: str) -> None:
        super().__init__(message)
        self.code = code


class Descriptor(Input):
    """Where an attachment lies in shared memory, and what it must be."""

    segment: Annotated[str, Field(max_length=200)]
    dtype: Literal["f32le", "bytes"]
    shape: Annotated[
        tuple[Annotated[int, Field(gt=0, strict=True)], ...], Field(min_length=1, max_length=MAX_DIMENSIONS)
    ]
    sha256: Annotated[str, Field(pattern=r"^[0-9a-f]{64}$")]

    @property
    def size(self) -> int:
        return math.prod(self.shape) * (FLOAT32_BYTES if self.dtype == "f32le" else 1)


class HandoffFailure(Input):
    code: Slug
    message: Annotated[str, Field(max_length=MAX_ERROR_CHARS)]


class Envelope(Input):
    kind: Kind
    id: Slug = Field(description="The correlation id, which a reply repeats")
    action: Slug | None = None
    params: dict[str, JsonValue] = Field({})
    result: JsonValue = None
    error: HandoffFailure | None = None
    capabilities: Offer = Field({}, description="Each action that the sender takes, with its aliases")
    attachments: dict[Slug, Descriptor] = Field({}, max_length=MAX_ATTACHMENTS)

    @model_validator(mode="after")
    def _complete(self) -> Self:
        if self.kind == "request" and self.action is None:
            raise ValueError("a request needs an `action`")
        if (self.kind == "error") != (self.error is not None):
            raise ValueError("`error` goes with the kind error, and with no other")
        return self


def new_id() -> str:
    return secrets.token_hex(6)


def build(**fields: Any) -> Envelope:
    try:
        return Envelope.model_validate(fields)
    except ValidationError as error:
        raise Refusal("malformed", f"the envelope is malformed: {describe(error.errors())}") from None


def encode(envelope: Envelope) -> str:
    fields = {"handoff": VERSION} | envelope.model_dump(exclude_defaults=True)
    try:
        text = json.dumps(fields, ensure_ascii=False, separators=(",", ":"), allow_nan=False)
        _check_size(text)
    except ValueError:
        raise Refusal("malformed", "the envelope holds NaN, infinity or broken Unicode, which JSON lacks") from None
    return text


def parse(text: str) -> dict[str, Any] | None:
    """The unchecked fields of a message that is meant as a hand-off, or None for any other message.

    Broken JSON that opens like a hand-off has no fields.
    """
    try:
        fields = from_json(text, allow_inf_nan=False)
    except ValueError:
        return {} if _OPENING.match(text) else None
    return fields if isinstance(fields, dict) and "handoff" in fields else None


def decode(text: str) -> Envelope:
    _check_size(text)
    fields = parse(text)
    if not fields:
        raise Refusal("malformed", f'the envelope is malformed; send one valid JSON object with "handoff": {VERSION}')
    version = fields.pop("handoff")
    if type(version) is not int or version != VERSION:
        raise Refusal(
            "unknown_version", f"hand-off version {json.dumps(version)[:40]} is unknown here; send version {VERSION}"
        )
    return build(**fields)


def _check_size(text: str) -> None:
    if (size := len(text.encode())) > MAX_ENVELOPE_BYTES:
        raise Refusal(
            "too_large",
            f"the envelope has {size:,} bytes, and the limit is {MAX_ENVELOPE_BYTES:,}; send the bulk as an attachment",
        )
