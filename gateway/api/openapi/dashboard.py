from typing import Literal

from gateway.api.openapi.shapes import Shape, Text, alike, page, shape
from gateway.nodes.faces import Control
from host.nodes import Kind
from host.timeline import Timeline
from host.tokens import Scope

Face = shape(
    "Face",
    id=str,
    kind=Kind,
    state=Literal["online", "offline"],
    since=float,
    **alike(bool, "emulated has_screen"),
    pixel_count=int,
    presence=bool | None,
    source=Literal["emulator", "frame"] | None,
    **alike(list[str], "lights lines"),
    inverse=list[int],
    **alike(Text, "dots shown"),
    controls=list[Control],
)

OPERATIONS: dict[str, tuple[str, Shape]] = {
    "POST /v1/sign-ins": ("Make a code that signs one browser in", shape("SignInCode", code=str, expires_in_s=int)),
    "DELETE /v1/sign-ins": ("Sign every browser out", shape("SignedOut", signed_out=int)),
    "GET /v1/whoami": (
        "Tell who the caller is, and the gateway's host, home folder and time",
        shape("Whoami", name=str, scope=Scope, host=str, user_home=str, now=float),
    ),
    "GET /v1/timeline": ("Tell each session's states over the last hours", shape("Timeline", Timeline)),
    "GET /v1/faces": ("Tell what each node's lights and screen show", page(Face, version=str)),
    "POST /v1/faces/{node_id}/touch": (
        "Work a button or the sensor of an emulated node",
        shape("Touched", id=str, control=Control),
    ),
}
