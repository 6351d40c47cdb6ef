"""Tokens and signed-in browsers."""

from typing import Literal

from typing_extensions import TypedDict

Scope = Literal["owner", "agent", "read"]


class TokenFacts(TypedDict):
    name: str
    scope: Scope


class Token(TokenFacts):
    created_at: float


class NewToken(TokenFacts):
    token: str


class Revoked(TypedDict):
    revoked: str


class Whoami(TypedDict):
    name: str
    scope: Scope
    worker: str | None
    host: str
    user_home: str
    now: float


class SignInCode(TypedDict):
    code: str
    expires_in_s: int


class SignedIn(TypedDict):
    secret: str


class SignedOut(TypedDict):
    signed_out: int
