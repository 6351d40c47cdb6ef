"""A session in words."""

import os
from pathlib import PurePath
from typing import TYPE_CHECKING

from gateway.text.written import phrase
from host.base.escaping import visible
from host.desk.asks.display import from_home

if TYPE_CHECKING:
    from host.replies.desk import Session


def folder(session: "Session") -> str:
    """Its own, and where it has gone if that is outside it."""
    root, cwd = session["project_root"] or session["cwd"], session["cwd"]
    if not root:
        return ""
    has_left = cwd and not PurePath(os.path.realpath(cwd)).is_relative_to(os.path.realpath(root))
    return from_home(root) + (f", now in {from_home(cwd)}" if cwd and has_left else "")


def detail_of(session: "Session") -> str:
    """While it waits, its detail is what it asks for."""
    return (visible if session["state"] == "waiting" else phrase)(session["detail"])
