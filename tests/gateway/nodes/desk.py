"""Sessions, asks and nodes as plain values, for tests that need no gateway."""

from dataclasses import replace
from datetime import time

from gateway.nodes.frames import Scene
from host.desk.asks.records import Ask
from host.desk.nodes import Node
from host.desk.sessions.records import Session
from host.desk.sessions.states import State


def a_session(slot=0, state="waiting", **fields):
    defaults = {"agent": "claude", "project": "shop", "since": 0, "state": State(state), "light": State(state)}
    return Session(id=f"s{slot}", host="desk", session=f"s{slot}", seen_at=0, slot=slot, **defaults | fields)


def an_ask(text="make test", risk="L3", tool="Bash", kind="permission", detail="", **fields):
    ask = Ask("0123456789abcdef", "s0", "desk", "claude", "s0", "shop", kind, tool, text, detail, risk, None, 0, 600)
    return replace(ask, **fields)


def a_node(kind="node01", **fields):
    defaults = {"has_screen": kind == "node01", "pixel_count": 8 if kind == "node01" else 1}
    return Node(id=kind, kind=kind, since=0, emulated=True, key="", mqtt_hash="", **defaults | fields)


def a_scene(sessions=(), clock="12:00", do_not_disturb=False, dispatch_paused=False):
    return Scene(list(sessions), None, do_not_disturb, dispatch_paused, time.fromisoformat(clock))
