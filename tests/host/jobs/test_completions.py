"""A completion is an event, a stored notification and a signed callback."""

import json
import signal
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest
from standardwebhooks import Webhook

from gateway.client import Invalid
from hil.bench.waiting import until
from host.auth.identity import receipts

pytestmark = pytest.mark.slow


class Receiver(BaseHTTPRequestHandler):
    def do_POST(self):
        status = self.server.status
        self.server.posts.append((dict(self.headers), self.rfile.read(int(self.headers["Content-Length"]))))
        self.send_response(status)
        self.end_headers()

    def log_message(self, *_):
        pass


@pytest.fixture
def receiver():
    with ThreadingHTTPServer(("127.0.0.1", 0), Receiver) as server:
        server.posts, server.status, server.url = [], 204, f"http://127.0.0.1:{server.server_port}/ended"
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield server
        server.shutdown()


def delivered(gateway, job):
    return (gateway.client.get_job(job["id"])["callback"] or {}).get("state") == "delivered"


@pytest.mark.gateway_process
def test_callback_is_signed_and_repeated_until_accepted_across_a_kill(shell, receiver):
    receiver.status = 503
    job = shell.client.run("echo 完成", callback=receiver.url)
    until(lambda: receiver.posts, "a first try")
    shell.stop(signal.SIGKILL)
    receiver.status = 204
    shell.start()
    until(lambda: delivered(shell, job), "the callback to be accepted", 90)

    checker = Webhook(shell.home.callback_secret.read_text().strip())
    messages = [checker.verify(body, headers) for headers, body in receiver.posts]
    assert len(messages) > 1 and len({headers["webhook-id"] for headers, _ in receiver.posts}) == 1
    assert {(message["type"], message["data"]["result"]) for message in messages} == {("job.ended", "完成\n")}
    assert receipts.verify(messages[-1], shell.client.agents()[0]["did"]).job["id"] == job["id"]
    with pytest.raises(Invalid, match="callback"):
        shell.client.submit("echo", callback="file:///ended")


@pytest.mark.gateway_process
def test_five_results_are_stored_and_delivered_while_their_parents_model_hangs(start_gateway, scripted, receiver, gate):
    parent = scripted("parent", {"sh": gate.hold})
    gateway = start_gateway(f'{parent.config}[agents.child]\ndriver = "command"\ncommand = ["cat"]')
    gateway.client.submit("delegate five parts", agent="parent")
    gate.reached()
    parts = [f"part {number}" for number in range(5)]
    children = [gateway.client.submit(part, agent="child", callback=receiver.url, context=False) for part in parts]
    until(lambda: all(delivered(gateway, child) for child in children), "five callbacks", 90)
    gateway.stop(signal.SIGKILL)
    gateway.start()

    assert sorted(json.loads(body)["data"]["result"] for _, body in receiver.posts) == parts
    assert sorted(notice["summary"] for notice in gateway.client.notifications()) == parts
    assert (len(parent.calls), len(gate.alive())) == (1, 1)
    assert gateway.run("notifications", "--ack").stdout.count("done") == 5
    assert (gateway.client.notifications(), len(gateway.client.notifications(acknowledged=True))) == ([], 5)
