"""A stand-in for Codex's daemon, for the faults that the real one cannot be made to have.

It follows the schema of Codex 0.177.3, and what that daemon was seen to do: a status goes to every client, a request
only to subscribers and again at each `thread/resume`, the first reply resolves it, and ids start at 0 in each run.
"""

import json
import tempfile
import threading
from contextlib import suppress
from itertools import count
from pathlib import Path

from websockets.exceptions import ConnectionClosed
from websockets.sync.server import unix_serve

from tests.gateway.agents.clis.codex.samples import CWD, THREAD


class StandInDaemon:
    def __init__(self, home):
        self.transcript = str(home / "sessions/2026/12/31/rollout.jsonl")
        self._folder = tempfile.TemporaryDirectory()  # a socket's path must be short
        self._socket = Path(self._folder.name, "socket")
        (home / "app-server-control").mkdir(parents=True)
        (home / "app-server-control/app-server-control.sock").symlink_to(self._socket)
        self.calls, self.replies = [], []  # each a method with its params, and a request's params with its result
        self.overrides = {}  # by method: the rest of its response, or None for none at all
        self._lock = threading.RLock()

    def __enter__(self):
        self.start()
        return self

    def __exit__(self, *_):
        self.stop()
        self._folder.cleanup()

    def start(self):
        self.clients, self.subscribers, self.pending, self._ids = set(), set(), {}, count()
        self.turn = {"id": "turn-1", "status": "inProgress", "items": []}
        self._socket.unlink(missing_ok=True)
        self._server = unix_serve(self._serve, str(self._socket))
        threading.Thread(target=self._server.serve_forever, daemon=True).start()

    def stop(self):
        """As after kill -9, its socket's file stays."""
        self._server.shutdown()
        for client in [*self.clients]:
            client.close()

    def called(self, method):
        return [params for name, params in self.calls if name == method]

    @property
    def status(self):
        if self.turn["status"] != "inProgress":
            return {"type": "systemError" if self.turn["status"] == "failed" else "idle"}
        return {"type": "active", "activeFlags": ["waitingOnApproval"] if self.pending else []}

    def request(self, method, params):
        with self._lock:
            request = {"id": next(self._ids), "method": method, "params": params}
            self.pending[request["id"]] = request
            self._tell_status()
            self.send(request, self.subscribers)
        return request["id"]

    def resolve(self, request_id):
        with self._lock:
            del self.pending[request_id]
            params = {"threadId": THREAD, "requestId": request_id}
            self.send({"method": "serverRequest/resolved", "params": params}, self.subscribers)
            self._tell_status()

    def end_turn(self, status="completed", **fields):
        with self._lock:
            self.turn = self.turn | {"status": status, **fields}
            self._tell_status()

    def send(self, message, to=None):
        for client in [*(self.clients if to is None else to)]:
            with suppress(ConnectionClosed):
                client.send(message if isinstance(message, str | bytes) else json.dumps(message))

    def _tell_status(self):
        self.send({"method": "thread/status/changed", "params": {"threadId": THREAD, "status": self.status}})

    def _serve(self, client):
        with suppress(ConnectionClosed):
            for message in map(json.loads, client):
                with self._lock:
                    if "method" not in message:
                        self._take_reply(message)
                    elif "id" in message:
                        self._take_call(client, message["id"], message["method"], message["params"])
        self.clients.discard(client)
        self.subscribers.discard(client)

    def _take_reply(self, reply):
        request = self.pending.get(reply["id"])
        self.replies.append((request and request["params"], reply.get("result")))
        if request:
            self.resolve(reply["id"])

    def _take_call(self, client, call_id, method, params):
        self.calls.append((method, params))
        if method in self.overrides:
            if response := self.overrides[method]:
                self.send({"id": call_id, **response}, [client])
            return
        thread = {"id": THREAD, "sessionId": THREAD, "cwd": CWD, "ephemeral": False, "status": self.status}
        results = {
            "initialize": {"userAgent": "codex-tui/0.177.3 (Linux)", "codexHome": "/home/user/.codex"},
            "thread/loaded/list": {"data": [THREAD]},
            "thread/read": {"thread": thread},
            "thread/resume": {"thread": thread},
            "thread/unsubscribe": {"status": "unsubscribed"},
            "thread/turns/list": {"data": [self.turn]},
            "thread/items/list": {"data": [{"item": item} for item in reversed(self.turn["items"])]},
            "mcpServerStatus/list": {"data": []},
            "config/read": {"config": {}},
            "turn/start": {"turn": self.turn},
            "turn/steer": {"turnId": self.turn["id"]},
        }
        self.send({"id": call_id, "result": results[method]}, [client])
        if method == "initialize":
            self.clients.add(client)
        elif method == "thread/unsubscribe":
            self.subscribers.discard(client)
        elif method == "thread/resume":
            self.subscribers.add(client)
            for request in self.pending.values():
                self.send(request, [client])
        elif method == "turn/start":
            self.turn = {"id": f"{self.turn['id']}+", "status": "inProgress", "items": []}
            self._tell_status()
